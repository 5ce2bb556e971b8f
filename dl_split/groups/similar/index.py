"""Nearest neighbours in any orientation, without comparing all pairs.

Some of the vectors serve as pivots. Every vector joins the cells of its few nearest pivots, oriented to
match each, and cells are divided again until they are small enough to search in full. Near vectors almost
always meet in at least one cell.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from math import isqrt

import numpy as np
from numpy.typing import NDArray

from dl_split.groups.similar.orientation import BETWEEN, INVERSE, ORIENTATIONS, orient_vectors
from dl_split.groups.similar.vectors import LENGTH
from dl_split.groups.similar.workers import in_threads, slices

FULL_SEARCH_PAIRS = 1200**2
"""Up to this many pairs, comparing them all is as quick as dividing them."""

LEAF = 256
"""A cell with no more queries than this is searched in full."""

CELLS_JOINED = (5, 3, 1, 1)
"""How many cells a vector joins at each level. More find more neighbours, and take longer."""

MOST_PIVOTS = 256
BLOCK = 2**18
"""Products computed at once: few enough to stay in the processor's cache."""

Matches = NDArray[np.int64]
"""A closeness, a row and an orientation packed into one number, so that a plain sort ranks them."""
NO_MATCH = 0
IDENTICAL = 2**16 - 1
"""The closeness of equal vectors. Others have less, by half their squared distance."""


@dataclass(frozen=True, slots=True)
class Neighbours:
    """A line for each query, nearest first. Where there are too few, `row` is -1."""

    row: NDArray[np.int32]
    orientation: NDArray[np.int8]
    """What makes the neighbour look like the query."""
    distance: NDArray[np.float32]
    """One minus the cosine."""


@dataclass(frozen=True, slots=True)
class Cell:
    rows: NDArray[np.int64]
    orientations: NDArray[np.int8]
    is_query: NDArray[np.bool_]
    vectors: NDArray[np.float32]

    def part(self, members: NDArray[np.int64] | slice) -> "Cell":
        return Cell(
            self.rows[members], self.orientations[members], self.is_query[members], self.vectors[members]
        )


def nearest(vectors: NDArray[np.int8], is_query: NDArray[np.bool_], count: int, jobs: int) -> Neighbours:
    """Find about the `count` nearest other rows of each query."""
    queries = np.flatnonzero(is_query)
    if len(queries) <= LEAF or len(queries) * len(vectors) <= FULL_SEARCH_PAIRS:
        best = _search_all(vectors, queries, count, jobs)
    else:
        best = _search_cells(vectors, is_query, count, jobs)
    closeness, row, orientation = _unpack(best)
    return Neighbours(
        np.where(best == NO_MATCH, -1, row).astype(np.int32),
        orientation.astype(np.int8),
        ((IDENTICAL - closeness) / LENGTH**2).astype(np.float32),
    )


def _search_all(vectors: NDArray[np.int8], queries: NDArray[np.int64], count: int, jobs: int) -> Matches:
    def search(task: tuple[slice, slice]) -> Matches:
        asking, others = queries[task[0]], vectors[task[1]].astype(np.float32)
        products = (_every_orientation(vectors[asking]) @ others.T).reshape(ORIENTATIONS, len(asking), -1)
        columns, top = _closest(products.max(axis=0), others, count + 1)
        orientation = products[:, np.arange(len(asking))[:, None], columns].argmax(axis=0)
        return _matches(asking, vectors[asking], top, columns + task[1].start, INVERSE[orientation])

    best = np.full((len(queries), count), NO_MATCH, np.int64)
    tasks = [(asking, others) for asking in slices(len(queries), 64) for others in slices(len(vectors), 2048)]
    for (asking, _), matches in zip(tasks, in_threads(search, tasks, jobs), strict=True):
        best[asking] = _best(np.hstack([best[asking], matches]), count)
    return best


def _search_cells(vectors: NDArray[np.int8], is_query: NDArray[np.bool_], count: int, jobs: int) -> Matches:
    pivots = _every_orientation(_pivots(vectors, min(isqrt(len(vectors)) // 2, MOST_PIVOTS)))
    pivot_count = len(pivots) // ORIENTATIONS
    orientations, cells = np.divmod(_nearest_pivots(vectors, pivots, CELLS_JOINED[0], jobs), pivot_count)

    def search(joins: NDArray[np.int64]) -> tuple[NDArray[np.int64], Matches]:
        rows, turned = joins // cells.shape[1], INVERSE[orientations.ravel()[joins]]
        cell = Cell(rows, turned, is_query[rows], _oriented(vectors[rows], turned))
        return _search_cell(cell, count)

    line_of = np.cumsum(is_query) - 1
    best = np.full((line_of[-1] + 1, count), NO_MATCH, np.int64)
    tasks = (piece for joins in _members(cells) for piece in _pieces(joins, 2**16))
    for rows, matches in in_threads(search, tasks, jobs):
        best[line_of[rows]] = _best(np.hstack([best[line_of[rows]], matches]), count)
    return best


def _search_cell(cell: Cell, count: int) -> tuple[NDArray[np.int64], Matches]:
    """The cell's queries, each once, and their best matches in it."""
    found = [_search_leaf(leaf, count) for leaf in _leaves(cell, level=1)]
    if not found:
        return np.empty(0, np.int64), np.empty((0, count), np.int64)
    asking, matches = (np.concatenate(column) for column in zip(*found, strict=True))
    order = np.argsort(asking)
    rows, starts, repeats = np.unique(asking[order], return_index=True, return_counts=True)
    side_by_side = np.full((len(rows), repeats.max(), count + 1), NO_MATCH, np.int64)
    lines = np.repeat(np.arange(len(rows)), repeats)
    side_by_side[lines, np.arange(len(order)) - starts[lines]] = matches[order]
    return rows, _best(side_by_side.reshape(len(rows), -1), count)


def _leaves(cell: Cell, level: int) -> Iterator[Cell]:
    queries = np.count_nonzero(cell.is_query)
    if queries > LEAF and level < len(CELLS_JOINED):
        joined = CELLS_JOINED[level]
        pivots = _pivots(cell.vectors, min(3 * joined * len(cell.rows) // LEAF, MOST_PIVOTS))
        cells = _nearest_pivots(cell.vectors, pivots, joined, jobs=1)
        for joins in _members(cells):
            yield from _leaves(cell.part(joins // cells.shape[1]), level + 1)
    elif queries > LEAF:
        # No pivot tells these apart, so any few of them are as good as the nearest.
        for members in _pieces(np.arange(len(cell.rows)), LEAF):
            yield from _leaves(cell.part(members), level)
    elif queries:
        yield cell


def _search_leaf(leaf: Cell, count: int) -> tuple[NDArray[np.int64], Matches]:
    asking = leaf.part(np.flatnonzero(leaf.is_query))
    columns, top = _closest(asking.vectors @ leaf.vectors.T, leaf.vectors, count + 1)
    orientation = BETWEEN[asking.orientations[:, None], leaf.orientations[columns]]
    matches = np.full((len(asking.rows), count + 1), NO_MATCH, np.int64)
    matches[:, : columns.shape[1]] = _matches(
        asking.rows, asking.vectors, top, leaf.rows[columns], orientation
    )
    return asking.rows, matches


def _pivots(vectors: NDArray[np.int8 | np.float32], count: int) -> NDArray[np.float32]:
    # Rows are in the order of their hashes, so any of them are a random sample.
    return vectors[np.linspace(0, len(vectors) - 1, count).astype(np.int64)].astype(np.float32)


def _nearest_pivots(
    vectors: NDArray[np.int8 | np.float32], pivots: NDArray[np.float32], count: int, jobs: int
) -> NDArray[np.int16]:
    def assign(batch: slice) -> NDArray[np.int16]:
        return _closest(vectors[batch].astype(np.float32) @ pivots.T, pivots, count)[0].astype(np.int16)

    return np.concatenate(list(in_threads(assign, slices(len(vectors), BLOCK // len(pivots)), jobs)))


def _members(cells: NDArray[np.int16]) -> list[NDArray[np.int64]]:
    """For each cell, where it occurs in the flattened table."""
    return np.split(np.argsort(cells.ravel(), kind="stable"), np.cumsum(np.bincount(cells.ravel()))[:-1])


def _pieces(members: NDArray[np.int64], size: int) -> list[NDArray[np.int64]]:
    """Equal pieces of at most `size`, so that none is left with too few to have neighbours."""
    return np.array_split(members, max(1, -(-len(members) // size)))


def _every_orientation(vectors: NDArray[np.int8 | np.float32]) -> NDArray[np.float32]:
    return np.concatenate([orient_vectors(vectors, each) for each in range(ORIENTATIONS)], dtype=np.float32)


def _oriented(vectors: NDArray[np.int8], orientations: NDArray[np.int8]) -> NDArray[np.float32]:
    oriented = np.empty(vectors.shape, np.float32)
    for each in range(ORIENTATIONS):
        oriented[orientations == each] = orient_vectors(vectors[orientations == each], each)
    return oriented


def _closest(
    products: NDArray[np.float32], others: NDArray[np.float32], count: int
) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """For each line of products with `others`, the nearest columns and their scores, in no order."""
    # With the column in the low bits there are no ties, and a partition is far quicker than an argpartition.
    keys = products.astype(np.int32)
    keys <<= 16
    keys += np.arange(len(others), dtype=np.int32) - (_half_squares(others) << 16)
    cut = max(len(others) - count, 0)
    keys.partition(cut, axis=1)
    return keys[:, cut:] & 0xFFFF, keys[:, cut:] >> 16


def _half_squares(vectors: NDArray[np.int8 | np.float32]) -> NDArray[np.int32]:
    """Rounding leaves lengths unequal, by enough to misrank near vectors if products alone were used."""
    return np.asarray(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float32) / 2, np.int32)


def _matches(
    asking: NDArray[np.int64],
    asking_vectors: NDArray[np.int8 | np.float32],
    scores: NDArray[np.int32],
    rows: NDArray[np.integer],
    orientations: NDArray[np.int8],
) -> Matches:
    closeness = IDENTICAL + np.minimum(scores - _half_squares(asking_vectors)[:, None], 0)
    matches = _pack(closeness.astype(np.int64), rows.astype(np.int64), orientations)
    return np.where(rows == asking[:, None], NO_MATCH, matches)


def _pack(closeness: NDArray[np.int64], row: NDArray[np.int64], orientation: NDArray[np.integer]) -> Matches:
    return np.asarray(closeness << 35 | row << 3 | orientation)


def _unpack(matches: Matches) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64]]:
    return matches >> 35, matches >> 3 & 0xFFFFFFFF, matches & 7


def _best(matches: Matches, count: int) -> Matches:
    """Each line's best matches, best first, with no row twice."""
    closeness, row, orientation = _unpack(matches)
    by_row = np.sort(row << 19 | closeness << 3 | orientation, axis=1)
    row = by_row >> 19
    matches = _pack(by_row >> 3 & 0xFFFF, row, by_row & 7)
    matches[:, :-1][row[:, :-1] == row[:, 1:]] = NO_MATCH
    return np.sort(matches, axis=1)[:, : -count - 1 : -1]
