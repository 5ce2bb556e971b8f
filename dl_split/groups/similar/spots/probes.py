"""More spots for an image that may be a heavily edited copy: those that it has without its bars, and when stretched.

A spot survives a turn, but only a little shear. One of the stretches undoes most of whatever the copy was given.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from dl_split.core.columns import Bools, Ints
from dl_split.groups.similar.alignment import IDENTITY, Warps, chained, warp
from dl_split.groups.similar.images import Images
from dl_split.groups.similar.tasks import Spread, slices
from dl_split.scan.close_up import kept_in, without_backdrop
from dl_split.scan.paint import with_bars
from dl_split.scan.spots import LEVEL_STEP, SPOT, Spots, aspect_of, find_spots

BY_LEVEL = 64, 64, 64, 48, 32
"""Far more of the large spots than usual, since in a crop they are the original's small ones."""
STRETCH = 1.28
_DIRECTIONS = 0, 45, 90, 135
_AT_ONCE = 2


@dataclass(frozen=True, slots=True)
class Probes:
    """The spots of each image lie in the frame of what it shows between its bars."""

    spots: Spots
    image: NDArray[np.int32]
    rows: Ints
    frames: Warps
    """For each of the `rows`, from that frame into the image."""
    aspects: NDArray[np.float32]

    @classmethod
    def of(cls, images: Images, rows: Ints, spread: Spread) -> Self:
        tasks = ((images.take(rows[part]),) for part in slices(len(rows), _AT_ONCE))
        spots, frames, aspects = zip(*(one for some in spread(_probes_of, tasks) for one in some), strict=True)
        image = np.repeat(rows.astype(np.int32), list(map(len, spots)))
        return cls(np.concatenate(spots, dtype=SPOT), image, rows, np.array(frames), np.array(aspects, np.float32))


def _probes_of(images: Images) -> list[tuple[Spots, Warps, float]]:
    found = []
    for row, grey in enumerate(images.greys()):
        if images.regions is not None:
            grey = without_backdrop(grey, kept_in(images.regions[[row]], len(grey))[0])
        frame = _between_bars(grey)
        aspect = float(aspect_of(images.sizes[row] * frame.diagonal()))
        stretches = _stretches(aspect)
        views = warp(grey[None].astype(np.float32), chained(frame, stretches), len(grey), np.zeros(len(stretches), int))
        spots, _ = find_spots(list(np.rint(views[0]).astype(np.uint8)), [aspect] * len(stretches), BY_LEVEL)
        found.append((np.concatenate(list(map(_put_back, spots, stretches, strict=True))), frame, aspect))
    return found


def _between_bars(grey: NDArray[np.uint8]) -> Warps:
    frame, is_shown = IDENTITY.copy(), ~with_bars(np.zeros((1, *grey.shape), bool), grey[None])[0]
    for axis in (0, 1):
        if len(shown := np.flatnonzero(is_shown.any(axis=axis))) > len(grey) / 3:
            start, end = shown[0] / len(grey), (shown[-1] + 1) / len(grey)
            frame[axis, axis], frame[axis, 2] = end - start, start + end - 1
    return frame


def _stretches(aspect: float) -> Warps:
    """From each view into the frame. None turns the picture, so a spot keeps its direction."""
    twice, half = 2 * np.radians(_DIRECTIONS), np.log(STRETCH) / 2
    along = np.array([[np.cos(twice), np.sin(twice) / aspect], [np.sin(twice) * aspect, -np.cos(twice)]])
    stretches = np.tile(IDENTITY, (1 + len(twice), 1, 1))
    stretches[1:, :, :2] = np.cosh(half) * np.eye(2) + np.sinh(half) * along.transpose(2, 0, 1)
    # Each is also enlarged by half a level, for a copy whose scale falls between two.
    return np.concatenate([stretches, stretches / LEVEL_STEP**0.5])


def _put_back(spots: Spots, stretch: Warps) -> Spots:
    spots["x"], spots["y"] = places = stretch[:, :2] @ np.array([spots["x"], spots["y"]], np.float32)
    is_inside: Bools = abs(places).max(axis=0, initial=0) < 1
    return spots.compress(is_inside)
