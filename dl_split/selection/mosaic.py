"""The one large picture that overlapping tiles, or the frames of a pan, form when their links place them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from dl_split.core.columns import Floats, Ints
from dl_split.groups.components import walk

SLIVER = 1 / 8
"""Images that share less of their width or height may be in two splits. It is half of what is sure to be linked."""


@dataclass(frozen=True, slots=True)
class Mosaic:
    """The images in order along the longer side. Every other number is a position in that order."""

    order: Ints
    low: Floats
    high: Floats
    """Two corners of each image without its sliver: along the longer side, and across."""

    @classmethod
    def of(cls, count: int, first: Ints, second: Ints, warps: Floats) -> Self | None:
        """None if the images all overlap, as they do before a camera that stands still."""
        steps = np.tile(np.eye(3), (len(warps), 1, 1))
        steps[:, :2] = np.nan_to_num(warps)
        # Most tiles are only shifted. Rounding keeps the small errors of many links from adding up.
        linear = steps[:, :2, :2]
        is_whole = (abs(linear - linear.round()) < 0.015).all(axis=(1, 2))
        linear[is_whole] = linear[is_whole].round()
        steps, frames = np.concatenate([np.linalg.pinv(steps), steps]), np.tile(np.eye(3), (count, 1, 1))
        for image, source, link in walk(count, first, second, 0):
            frames[image] = frames[source] @ steps[link]

        middle, radius = frames[:, :2, 2], (1 - SLIVER) * abs(frames[:, :2, :2]).sum(axis=2)
        room = ((middle - radius).max(axis=0) - (middle + radius).min(axis=0)) / np.median(radius, axis=0).clip(1e-9)
        if not room.max() > 0:
            return None
        axes = np.argsort(-room, kind="stable")
        along = np.argsort(middle[:, axes[0]], kind="stable")
        # Tiles that stand in one line across the mosaic keep their order in it, so that a cut has few corners.
        line = np.cumsum(np.diff(middle[along, axes[0]], prepend=0) > 0.005)
        order = along[np.lexsort((middle[along, axes[1]], line))]
        return cls(order, (middle - radius)[order][:, axes], (middle + radius)[order][:, axes])

    def farthest_overlaps(self) -> tuple[Ints, Ints]:
        """Each image with the first and the last that a straight cut across the mosaic cannot part it from."""
        low, high = self.low[:, 0], self.high[:, 0]
        earliest = np.searchsorted(np.maximum.accumulate(high), low)
        latest = np.searchsorted(np.minimum.accumulate(low[::-1])[::-1], high, "right") - 1
        return np.tile(np.arange(len(low)), 2), np.append(earliest, latest)

    def overlaps(self) -> Iterator[Ints]:
        """All pairs that share more than a sliver, as two rows, a part at a time."""
        for step in range(1, abs(np.subtract(*self.farthest_overlaps())).max() + 1):
            meet = (self.low[step:] < self.high[:-step]) & (self.low[:-step] < self.high[step:])
            yield np.flatnonzero(meet.all(axis=1)) + np.array([[0], [step]])
