"""What a warp amounts to in the images' own pixels, and in a few words."""

from typing import NamedTuple

import numpy as np

from dl_split.core.columns import Bools, Floats, Ints, Texts, texts
from dl_split.groups.similar.alignment import Warps, zoom_of

TILT = 4
"""Fewer degrees than these count as no turn."""
_QUARTER_TURNS = ("", "turned 90", "turned 180", "turned 270")


class Transform(NamedTuple):
    """How each second image differs from its first. Angles are anticlockwise, and a flip comes first."""

    is_flipped: Bools
    degrees: Floats
    scale: Floats
    """Of a thing's size in pixels."""
    skew: Floats
    """The stretch or shear, as a share."""

    @property
    def is_distorted(self) -> Bools:
        return np.asarray((abs(self.scale - 1) >= 0.05) | (self.skew >= 0.05))

    @property
    def is_resampled(self) -> Bools:
        """Whether it is more than a shift, a mirror and a quarter turn."""
        return np.asarray((abs((self.degrees + 45) % 90 - 45) >= TILT) | self.is_distorted)

    def could_be_reshot(self, at_any_angle: bool) -> Bools:
        """Whether a camera could have given both. It hardly turns a whole picture, but a part may lie anyhow."""
        return np.asarray(~self.is_flipped & ((abs(self.degrees) < TILT) | at_any_angle) & ~self.is_distorted)


def transform_of(warps: Warps, first_sizes: Ints, second_sizes: Ints) -> Transform:
    (xx, xy), (yx, yy) = np.moveaxis(warps[:, :, :2] * second_sizes[:, :, None] / first_sizes[:, None], 0, -1)
    determinant = xx * yy - xy * yx
    xx, yx = np.where(determinant < 0, -xx, xx), np.where(determinant < 0, -yx, yx)
    skew = np.hypot(xx - yy, xy + yx) / (np.hypot(xx + yy, xy - yx) + 1e-9)
    return Transform(determinant < 0, np.degrees(np.arctan2(xy - yx, xx + yy)), np.sqrt(abs(determinant)), 2 * skew)


def describe(warps: Warps, first_sizes: Ints, second_sizes: Ints) -> Texts:
    """For example `turned 90, tilted 3, zoomed 1.04`, or `same`."""

    def words(is_flipped: bool, degrees: float, scale: float, skew: float, zoom: float, shift: float) -> str:
        quarters = round(degrees / 90)
        tilt, turn = round(degrees - 90 * quarters), _QUARTER_TURNS[quarters % 4]
        parts = (
            *(("flipped upside down",) if is_flipped and quarters % 4 == 2 else ("flipped" * is_flipped, turn)),
            f"tilted {tilt}" if tilt else "",
            f"zoomed {zoom:.2f}" if abs(zoom - 1) >= 0.01 else "",
            f"skewed {skew:.0%}" if skew >= 0.05 else "",
            f"shifted {shift:.0%}" if shift >= 0.01 else "",
            f"resized {scale:.0%}" if abs(scale / zoom - 1) >= 0.02 and abs(scale - 1) >= 0.02 else "",
        )
        return ", ".join(filter(None, parts)) or "same"

    columns = *transform_of(warps, first_sizes, second_sizes), zoom_of(warps), np.hypot(*warps[:, :, 2].T) / 2
    return texts(map(words, *(column.tolist() for column in columns), strict=True))
