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

from dl_split.core.columns import Bools, Ints
from dl_split.groups.similar import matches
from dl_split.groups.similar.matches import NO_MATCH, Matches, Neighbours
from dl_split.groups.similar.orientation import BETWEEN, INVERSE, ORIENTATIONS, orient_vectors
from dl_split.groups.similar.workers import in_threads, slices

FULL_SEARCH_PAIRS = 1500**2
"""Up to this many pairs, comparing them all is as quick as dividing them."""

LEAF = 256
"""A cell with no more queries than this is searched in full."""

CELLS_JOINED = (5, 3, 1, 1)
"""How many cells a vector joins at each level. More find more neighbours, and take longer."""

MOST_PIVOTS = 128
MOST_MEMBERS = 2**16
"""A column number has to fit in 16 bits."""

BLOCK = 2**18
"""Products computed at once: few enough to stay in the processor's cache."""


@dataclass(frozen=True, slots=True)
class Cell:
    """Some rows and their vectors, each in a known orientation."""

    rows: Ints
    orientations: NDArray[np.int8]
    vectors: NDArray[np.float32]
    half_squares: NDArray[np.int32]
    """Rounding leaves lengths unequal, by enough to misrank near vectors if products alone were used."""

    @classmethod
    def of(cls, vectors: NDArray[np.int8], rows: Ints, orientations: NDArray[np.int8] | None = None) -> "Cell":
        oriented = vectors[rows]
        if orientations is None:
            orientations = np.zeros(len(rows), np.int8)
        else:
            for each in range(1, ORIENTATIONS):
                oriented[orientations == each] = orient_vectors(oriented[orientations == each], each)
        floats = oriented.astype(np.float32)
        return cls(rows, orientations, floats, (np.einsum("ij,ij->i", floats, floats) / 2).astype(np.int32))

    @classmethod
    def in_every_orientation(cls, vectors: NDArray[np.int8], rows: Ints) -> "Cell":
        orientations = np.repeat(np.arange(ORIENTATIONS, dtype=np.int8), len(rows))
        return cls.of(vectors, np.tile(rows, ORIENTATIONS), orientations)

    def part(self, members: Ints) -> "Cell":
        vectors = self.vectors.take(members, axis=0)
        return Cell(self.rows[members], self.orientations[members], vectors, self.half_squares[members])


def nearest(vectors: NDArray[np.int8], is_query: Bools, count: int, jobs: int) -> Neighbours:
    """Find about the `count` nearest other rows of each query."""
    queries = np.flatnonzero(is_query)
    if len(queries) <= LEAF or len(queries) * len(vectors) <= FULL_SEARCH_PAIRS:
        found = _search_all(vectors, queries, count, jobs)
    else:
        found = _search_cells(vectors, is_query, count, jobs)
    line_of = np.cumsum(is_query) - 1
    best = np.full((len(queries), count), NO_MATCH, np.int64)
    for rows, more in found:
        best[line_of[rows]] = matches.best(np.hstack([best[line_of[rows]], more]), count)
    return Neighbours.of(best)


def _search_all(vectors: NDArray[np.int8], queries: Ints, count: int, jobs: int) -> Iterator[tuple[Ints, Matches]]:
    def search(task: tuple[Ints, Ints]) -> tuple[Ints, Matches]:
        asking, others = Cell.in_every_orientation(vectors, task[0]), Cell.of(vectors, task[1])
        lines = np.arange(len(task[0]))
        products = (asking.vectors @ others.vectors.T).reshape(ORIENTATIONS, len(lines), -1)
        columns, scores = _closest(products.max(axis=0), others.half_squares, count + 1)
        orientations = INVERSE[products[:, lines[:, None], columns].argmax(axis=0)]
        return task[0], _matches(asking, lines, scores, others.rows[columns], orientations)

    blocks = _pieces(np.arange(len(vectors)), 2048)
    return in_threads(search, ((asking, others) for asking in _pieces(queries, 64) for others in blocks), jobs)


def _search_cells(vectors: NDArray[np.int8], is_query: Bools, count: int, jobs: int) -> Iterator[tuple[Ints, Matches]]:
    pivot_rows = _sample(len(vectors), isqrt(len(vectors)) // 2)
    pivots = Cell.in_every_orientation(vectors, pivot_rows)
    chosen = _nearest_pivots(vectors, pivots, CELLS_JOINED[0], jobs)

    def search(joins: Ints) -> tuple[Ints, Matches]:
        cell = Cell.of(vectors, joins // chosen.shape[1], INVERSE[pivots.orientations[chosen.ravel()[joins]]])
        return _search_cell(cell, is_query[cell.rows], count)

    cells = (piece for joins in _members(chosen % len(pivot_rows)) for piece in _pieces(joins, MOST_MEMBERS))
    return in_threads(search, (joins for joins in cells if is_query[joins // chosen.shape[1]].any()), jobs)


def _search_cell(cell: Cell, is_query: Bools, count: int) -> tuple[Ints, Matches]:
    """Search leaf by leaf. Work on small arrays holds the GIL, so all that can wait is done at the end."""
    leaves = list(_leaves(cell, np.arange(len(cell.rows)), is_query, level=1))
    asking = np.concatenate([leaf[is_query[leaf]] for leaf in leaves])
    # Where a leaf is too small, a query is left matching itself, which counts as no match.
    members = np.repeat(asking[:, None], count + 1, axis=1)
    scores = np.zeros(members.shape, np.int32)
    start = 0
    for leaf in leaves:
        vectors = cell.vectors.take(leaf, axis=0)
        products = vectors[is_query[leaf]] @ vectors.T
        lines, width = slice(start, start + len(products)), min(count + 1, len(leaf))
        columns, scores[lines, :width] = _closest(products, cell.half_squares[leaf], width)
        members[lines, :width] = leaf[columns]
        start = lines.stop
    orientations = BETWEEN[cell.orientations[asking, None], cell.orientations[members]]
    found = _matches(cell, asking, scores, cell.rows[members], orientations)
    return matches.best_by_row(cell.rows[asking], found, count)


def _leaves(cell: Cell, members: Ints, is_query: Bools, level: int) -> Iterator[Ints]:
    queries = np.count_nonzero(is_query[members])
    if queries > LEAF and level < len(CELLS_JOINED):
        joined = CELLS_JOINED[level]
        pivots = cell.part(members[_sample(len(members), 3 * joined * len(members) // LEAF)])
        chosen = _nearest_pivots(cell.vectors[members], pivots, joined, jobs=1)
        for joins in _members(chosen):
            yield from _leaves(cell, members[joins // chosen.shape[1]], is_query, level + 1)
    elif queries > LEAF:
        # No pivot tells these apart, so any few of them are as good as the nearest.
        yield from _pieces(members, LEAF)
    elif queries:
        yield members


def _nearest_pivots(vectors: NDArray[np.int8 | np.float32], pivots: Cell, count: int, jobs: int) -> NDArray[np.int16]:
    def assign(batch: slice) -> NDArray[np.int16]:
        products = np.asarray(vectors[batch], np.float32) @ pivots.vectors.T
        return _closest(products, pivots.half_squares, count)[0].astype(np.int16)

    return np.concatenate(list(in_threads(assign, slices(len(vectors), BLOCK // len(pivots.rows)), jobs)))


def _closest(
    products: NDArray[np.float32], half_squares: NDArray[np.int32], count: int
) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """For each line of products, the columns of the nearest vectors and their scores, in no order."""
    # With the column in the low bits there are no ties, and a partition is far quicker than an argpartition.
    keys = products.astype(np.int32)
    keys <<= 16
    keys += np.arange(len(half_squares), dtype=np.int32) - (half_squares << 16)
    cut = max(len(half_squares) - count, 0)
    keys.partition(cut, axis=1)
    return keys[:, cut:] & 0xFFFF, keys[:, cut:] >> 16


def _matches(
    cell: Cell, asking: Ints, scores: NDArray[np.int32], rows: Ints, orientations: NDArray[np.int8]
) -> Matches:
    found = matches.pack(np.maximum(cell.half_squares[asking, None] - scores, 0), rows, orientations)
    found[rows == cell.rows[asking, None]] = NO_MATCH
    return found


def _sample(size: int, count: int) -> Ints:
    # Rows are in the order of their hashes, so any of them are a random sample.
    return np.linspace(0, size - 1, min(count, MOST_PIVOTS)).astype(np.int64)


def _members(chosen: NDArray[np.int16]) -> list[Ints]:
    """For each pivot, where it occurs in the flattened table."""
    return np.split(np.argsort(chosen.ravel(), kind="stable"), np.cumsum(np.bincount(chosen.ravel()))[:-1])


def _pieces(members: Ints, size: int) -> list[Ints]:
    """Equal pieces of at most `size`, so that none is left with too few to have neighbours."""
    return np.array_split(members, max(1, -(-len(members) // size)))
