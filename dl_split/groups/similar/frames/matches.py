"""Tables of nearest neighbours, a line for each query."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dl_split.core.columns import Ints
from dl_split.groups.similar.frames.vectors import LENGTH

Matches = NDArray[np.int64]
"""Half a squared distance (16 bits), a row (32) and an orientation (3), packed so that a sort ranks them."""

NO_MATCH = 2**51 - 1
_NO_ROW = 2**32 - 1


@dataclass(frozen=True, slots=True)
class Neighbours:
    """Nearest first. Where there are too few, `row` is -1."""

    row: NDArray[np.int32]
    orientation: NDArray[np.int8]
    """What makes the neighbour look like the query."""
    distance: NDArray[np.float32]
    """One minus the cosine."""

    @classmethod
    def of(cls, matches: Matches) -> Neighbours:
        distance, row, orientation = _unpack(matches)
        row[row == _NO_ROW] = -1
        return cls(row.astype(np.int32), orientation.astype(np.int8), (distance / LENGTH**2).astype(np.float32))


def pack(distance: NDArray[np.integer], row: Ints, orientation: NDArray[np.integer]) -> Matches:
    return np.asarray(distance.astype(np.int64) << 35 | row << 3 | orientation)


def best(matches: Matches, count: int) -> Matches:
    """Each line's best matches, with no row twice, even in another orientation."""
    distance, row, orientation = _unpack(matches)
    by_row = np.sort(row << 19 | distance << 3 | orientation, axis=1)
    row = by_row >> 19
    return _first_of_each(pack(by_row >> 3 & 0xFFFF, row, by_row & 7), row, count)


def best_by_row(rows: Ints, matches: Matches, count: int) -> tuple[Ints, Matches]:
    """Merge the lines that belong to the same query."""
    order = np.argsort(rows)
    distinct, starts, repeats = np.unique(rows[order], return_index=True, return_counts=True)
    lines = np.repeat(np.arange(len(distinct)), repeats)
    side_by_side = np.full((len(distinct), repeats.max(), matches.shape[1]), NO_MATCH, np.int64)
    side_by_side[lines, np.arange(len(order)) - starts[lines]] = matches[order]
    merged = np.sort(side_by_side.reshape(len(distinct), -1), axis=1)
    return distinct, _first_of_each(merged, merged, count)


def _first_of_each(matches: Matches, sorted_keys: Ints, count: int) -> Matches:
    matches[:, 1:][sorted_keys[:, 1:] == sorted_keys[:, :-1]] = NO_MATCH
    matches.sort(axis=1)
    return matches[:, :count]


def _unpack(matches: Matches) -> tuple[Ints, Ints, Ints]:
    return matches >> 35, matches >> 3 & _NO_ROW, matches & 7
