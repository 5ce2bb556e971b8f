"""Measure pairs of rows: load their thumbnails, work in batches, and measure no pair twice."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dl_split.core.columns import Bools, Ints
from dl_split.groups.similar.bands import SMALLEST_SIDE
from dl_split.groups.similar.measures import Measures, measure, unrelated
from dl_split.groups.similar.orientation import INVERSE, ORIENTATIONS, orient
from dl_split.groups.similar.workers import in_threads, slices
from dl_split.scan.thumbnail import Thumbnail, thumbnail_side

LoadThumbnails = Callable[[Ints], list[Thumbnail]]
Keys = Ints
"""A pair of rows, the lower first, and the orientation that makes the second look like the first."""

ROW_BITS = 29

BATCH_PIXELS = 2**18
"""Enough that threads seldom wait for the GIL, and few enough to stay in the processor's cache."""


def pair_keys(row: NDArray[np.integer], other: NDArray[np.integer], orientation: NDArray[np.int8]) -> Keys:
    first, second = np.minimum(row, other).astype(np.int64), np.maximum(row, other).astype(np.int64)
    return np.asarray(
        (first << ROW_BITS | second) * ORIENTATIONS + np.where(row < other, orientation, INVERSE[orientation])
    )


def split_keys(keys: Keys) -> tuple[Ints, Ints, Ints]:
    pairs, orientation = np.divmod(keys, ORIENTATIONS)
    return pairs >> ROW_BITS, pairs & (2**ROW_BITS - 1), orientation


def is_among(keys: Keys, sorted_keys: Keys) -> Bools:
    return np.asarray(np.searchsorted(sorted_keys, keys, "left") < np.searchsorted(sorted_keys, keys, "right"))


@dataclass(frozen=True, slots=True)
class Batch:
    """Pairs to compare at one size."""

    positions: Ints
    side: int


class Comparer:
    """Remembers what it has measured, since one image's rival is often another's neighbour."""

    def __init__(self, sizes: NDArray[np.integer], load_thumbnails: LoadThumbnails, jobs: int) -> None:
        self._sizes = sizes
        self._load_thumbnails = load_thumbnails
        self._jobs = jobs
        self._keys: Keys = np.empty(0, np.int64)
        self._measures = unrelated(0)

    def measures(self, keys: Keys) -> Measures:
        missing = np.unique(keys[~is_among(keys, self._keys)])
        if len(missing):
            places = np.searchsorted(self._keys, missing)
            self._measures = np.insert(self._measures, places, self._measure(missing))
            self._keys = np.insert(self._keys, places, missing)
        return self._measures[np.searchsorted(self._keys, keys)]

    def _measure(self, keys: Keys) -> Measures:
        first, second, orientation = split_keys(keys)

        def work(batch: Batch) -> Measures:
            fixed, moving = (self._load_thumbnails(rows[batch.positions]) for rows in (first, second))
            oriented = [
                Thumbnail(orient(each.grey, turn), orient(each.colour, turn))
                for each, turn in zip(moving, orientation[batch.positions].tolist(), strict=True)
            ]
            return measure(fixed, oriented, batch.side)

        measures = unrelated(len(keys))
        batches = self._batches(first, second)
        for batch, measured in zip(batches, in_threads(work, batches, self._jobs), strict=True):
            measures[batch.positions] = measured
        return measures

    def _batches(self, first: Ints, second: Ints) -> list[Batch]:
        """A pair is compared at the size of its smaller thumbnail, rounded so that batches are full."""
        sides = np.minimum(thumbnail_side(self._sizes[first]), thumbnail_side(self._sizes[second]))
        sides = np.maximum(sides // 4 * 4, SMALLEST_SIDE)
        batches = []
        for side in np.unique(sides).tolist():
            positions = np.flatnonzero(sides == side)
            batches += [Batch(positions[part], side) for part in slices(len(positions), BATCH_PIXELS // side**2)]
        return batches
