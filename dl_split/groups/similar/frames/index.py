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
from dl_split.core.threads import in_threads
from dl_split.groups.similar.frames import matches
from dl_split.groups.similar.frames.matches import NO_MATCH, Matches, Neighbours
from dl_split.groups.similar.frames.orientation import BETWEEN, INVERSE, ORIENTATIONS, orient_each
from dl_split.groups.similar.frames.products import Parts, Products, parts_of, turnable_parts_of
from dl_split.groups.similar.tasks import slices

FULL_SEARCH_PAIRS = 1500**2
"""Up to this many pairs, comparing them all is as quick as dividing them."""

LEAF = 256
"""A cell with no more queries than this is searched in full."""

CELLS_JOINED = (4, 3, 1, 1)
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

    def part(self, members: Ints) -> Cell:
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
    half_squares = _half_squares(vectors)

    def search(task: tuple[Ints, Ints]) -> tuple[Ints, Matches]:
        asking, others = task
        turnable = turnable_parts_of(vectors[others])
        found = [
            _nearest_turned(vectors[batch], turnable, half_squares[others], count + 1)
            for batch in _pieces(asking, BLOCK // (ORIENTATIONS * len(others)))
        ]
        columns, scores, orientations = map(np.concatenate, zip(*found, strict=True))
        return asking, _matches(asking, half_squares[asking], scores, others[columns], orientations)

    blocks = _pieces(np.arange(len(vectors)), 1024)
    return in_threads(search, ((asking, others) for asking in _pieces(queries, LEAF) for others in blocks), jobs)


def _search_cells(vectors: NDArray[np.int8], is_query: Bools, count: int, jobs: int) -> Iterator[tuple[Ints, Matches]]:
    half_squares = _half_squares(vectors)
    pivots = _sample(len(vectors), isqrt(len(vectors)) // 2)
    turnable = turnable_parts_of(vectors[pivots])

    def assign(batch: slice) -> tuple[NDArray[np.int16], NDArray[np.int8]]:
        columns, _, orientations = _nearest_turned(vectors[batch], turnable, half_squares[pivots], CELLS_JOINED[0])
        return columns.astype(np.int16), INVERSE[orientations]

    assigned = in_threads(assign, slices(len(vectors), BLOCK // (ORIENTATIONS * len(pivots))), jobs)
    chosen, orientations = map(np.concatenate, zip(*assigned, strict=True))

    def search(joins: Ints) -> tuple[Ints, Matches]:
        rows, turns = joins // chosen.shape[1], orientations.ravel()[joins]
        cell = Cell(rows, turns, orient_each(vectors.take(rows, axis=0), turns).astype(np.float32), half_squares[rows])
        return _search_cell(cell, is_query[rows], count)

    cells = (piece for joins in _members(chosen) for piece in _pieces(joins, MOST_MEMBERS))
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
        products = vectors.compress(is_query[leaf], axis=0) @ vectors.T
        lines, width = slice(start, start + len(products)), min(count + 1, len(leaf))
        columns, scores[lines, :width] = _closest(products, cell.half_squares[leaf], width)
        members[lines, :width] = leaf[columns]
        start = lines.stop
    orientations = BETWEEN[cell.orientations[asking, None], cell.orientations[members]]
    found = _matches(cell.rows[asking], cell.half_squares[asking], scores, cell.rows[members], orientations)
    return matches.best_by_row(cell.rows[asking], found, count)


def _leaves(cell: Cell, members: Ints, is_query: Bools, level: int) -> Iterator[Ints]:
    queries = np.count_nonzero(is_query[members])
    if queries > LEAF and level < len(CELLS_JOINED):
        joined = CELLS_JOINED[level]
        pivots = cell.part(members[_sample(len(members), 3 * joined * len(members) // LEAF)])
        chosen = _nearest_pivots(cell.vectors[members], pivots, joined)
        for joins in _members(chosen):
            yield from _leaves(cell, members[joins // chosen.shape[1]], is_query, level + 1)
    elif queries > LEAF:
        # No pivot tells these apart, so any few of them are as good as the nearest.
        yield from _pieces(members, LEAF)
    elif queries:
        yield members


def _nearest_pivots(vectors: NDArray[np.float32], pivots: Cell, count: int) -> NDArray[np.int16]:
    products = (vectors[batch] @ pivots.vectors.T for batch in slices(len(vectors), BLOCK // len(pivots.rows)))
    return np.concatenate([_closest(each, pivots.half_squares, count)[0].astype(np.int16) for each in products])


def _nearest_turned(
    vectors: NDArray[np.int8], turnable: Parts, half_squares: NDArray[np.int32], count: int
) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.int8]]:
    """Like `_closest`, in any orientation, which is returned too."""
    products = Products(parts_of(vectors), turnable)
    columns, scores = _closest(products.best(), half_squares, count)
    return columns, scores, products.orientations(columns)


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
    asking: Ints, half_squares: NDArray[np.int32], scores: NDArray[np.int32], rows: Ints, orientations: NDArray[np.int8]
) -> Matches:
    found = matches.pack(np.maximum(half_squares[:, None] - scores, 0), rows, orientations)
    found[rows == asking[:, None]] = NO_MATCH
    return found


def _half_squares(vectors: NDArray[np.int8]) -> NDArray[np.int32]:
    return np.asarray(np.einsum("ij,ij->i", vectors, vectors, dtype=np.int32) // 2)


def _sample(size: int, count: int) -> Ints:
    # Rows are in the order of their hashes, so any of them are a random sample.
    return np.linspace(0, size - 1, min(count, MOST_PIVOTS)).astype(np.int64)


def _members(chosen: NDArray[np.int16]) -> list[Ints]:
    """For each pivot, where it occurs in the flattened table."""
    return np.split(np.argsort(chosen.ravel(), kind="stable"), np.cumsum(np.bincount(chosen.ravel()))[:-1])


def _pieces(members: Ints, size: int) -> list[Ints]:
    """Equal pieces of at most `size`, so that none is left with too few to have neighbours."""
    return np.array_split(members, max(1, -(-len(members) // size)))
