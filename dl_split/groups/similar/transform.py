"""Say in a few words how the second image of a link differs from the first."""

from math import atan2, degrees, hypot, sqrt

from dl_split.groups.similar.orientation import TRANSPOSE

ORIENTATION_WORDS = (
    "",
    "flipped",
    "flipped upside down",
    "turned 180",
    "flipped, turned 90",
    "turned 90",
    "turned 270",
    "flipped, turned 270",
)
"""Angles are anticlockwise, and a flip is left to right and comes first."""


def describe(orientation: int, warp: list[list[float]], first_size: list[int], second_size: list[int]) -> str:
    """For example `turned 90, tilted 3, zoomed 1.04`, or `same`."""
    (xx, xy, shift_x), (yx, yy, shift_y) = warp
    width, height = first_size
    other_width, other_height = second_size[::-1] if orientation & TRANSPOSE else second_size
    # Thumbnails are squeezed into squares, which distorts angles.
    tilt = round(degrees(atan2(xy * width / height - yx * height / width, xx + yy)))
    is_mirrored = orientation.bit_count() % 2
    zoom = sqrt(abs(xx * yy - xy * yx))
    shift = hypot(shift_x, shift_y) / 2
    resize = sqrt(other_width * other_height / (width * height)) * zoom
    words = (
        ORIENTATION_WORDS[orientation],
        f"tilted {-tilt if is_mirrored else tilt}" if tilt else "",
        f"zoomed {zoom:.2f}" if abs(zoom - 1) >= 0.01 else "",
        f"shifted {shift:.0%}" if shift >= 0.01 else "",
        f"resized {resize:.0%}" if abs(resize / zoom - 1) >= 0.02 and abs(resize - 1) >= 0.02 else "",
    )
    return ", ".join(word for word in words if word) or "same"
