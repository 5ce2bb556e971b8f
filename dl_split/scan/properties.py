"""What an image looks like, in a few numbers that are measured on its thumbnail.

Pictures are measured in stacks for speed. Every sum is of whole numbers and so exact, which keeps a
picture's values the same whatever else is in its stack.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from dl_split.core.columns import Floats, ints, rows_by_code
from dl_split.scan.decode import Picture
from dl_split.scan.measured import PROPERTIES

Stack = NDArray[np.uint8]

_STACK_PIXELS = 150_000
"""Few enough to stay in the processor's cache."""
_WHITE = 250
_OUTLINE_SIDE = 32
_LEAST_STEP = 16
"""The grey levels by which a part must differ from its background."""
_LEAST_ELONGATION = 1.3
"""A rounder part has no direction."""


def measure(pictures: Sequence[Picture]) -> dict[str, Floats]:
    """A column for each name in `measured.PROPERTIES`."""
    columns = {name: np.full(len(pictures), np.nan) for name in PROPERTIES}
    greys = [picture.thumbnail.grey for picture in pictures]
    aspect = np.array([picture.width / picture.height for picture in pictures])
    for alike in rows_by_code(ints(map(len, greys))):
        at_once = max(1, _STACK_PIXELS // greys[alike[0]].size)
        for start in range(0, len(alike), at_once):
            rows = alike[start : start + at_once]
            stack = np.array([greys[row] for row in rows.tolist()])
            for name, values in (_tones(stack) | _part(stack, aspect[rows])).items():
                columns[name][rows] = values
    columns |= _colours(np.array([picture.thumbnail.colour for picture in pictures]))
    black = np.array([picture.black for picture in pictures])
    level = (np.array([picture.white for picture in pictures]) - black) / 255
    for name in ("brightness", "background_level"):
        columns[name] = black + level * columns[name]
    columns["contrast"] *= level
    return columns


def _total(stack: NDArray[np.integer] | NDArray[np.bool_]) -> NDArray[np.int32]:
    total: NDArray[np.int32] = stack.reshape(len(stack), -1).sum(axis=1, dtype=np.int32)
    return total


def _tones(stack: Stack) -> dict[str, Floats]:
    pixels = stack[0].size
    mean = _total(stack) / pixels
    deviation = np.sqrt(np.maximum(_total(np.square(stack, dtype=np.uint16)) / pixels - mean**2, 0))
    return {
        "brightness": mean,
        "contrast": deviation,
        # Relative to the contrast, so that a dim picture does not pass for a blurred one.
        "sharpness": _fine_detail(stack) / np.where(deviation >= 1, deviation, np.nan),
        "blown_out": _total(stack >= _WHITE) / pixels,
    }


def _fine_detail(stack: Stack) -> Floats:
    """The root mean square of how far a pixel is from the mean of its four neighbours."""
    side = stack.shape[1]
    if side < 3:
        return np.full(len(stack), np.nan)
    above, middle, below = (stack[:, at : side - 2 + at : 2] for at in range(3))
    # In place and in narrow types, since fresh memory costs more than the arithmetic.
    laplacian = np.multiply(middle[:, :, 1:-1], 4, dtype=np.int16)
    for neighbour in (above[:, :, 1:-1], below[:, :, 1:-1], middle[:, :, :-2], middle[:, :, 2:]):
        laplacian -= neighbour
    squares = np.square(laplacian, dtype=np.int32).reshape(len(stack), -1)
    detail: Floats = np.sqrt(squares.sum(axis=1, dtype=np.int64) / squares.shape[1]) / 4
    return detail


def _colours(stack: Stack) -> dict[str, Floats]:
    red, green, blue = (stack[..., channel].astype(np.int16) for channel in range(3))
    chroma = np.maximum(np.maximum(red, green), blue) - np.minimum(np.minimum(red, green), blue)
    full = 255 * red[0].size
    return {
        "saturation": _total(chroma) / full,
        "warmth": _total(red - blue) / full,
        "tint": _total(2 * green - red - blue) / (2 * full),
    }


def _part(stack: Stack, aspect: Floats) -> dict[str, Floats]:
    """The level of the border and, where that is plain, the size and direction of what stands out from it."""
    step = -(-stack.shape[1] // _OUTLINE_SIDE)
    coarse = stack[:, step // 2 :: step, step // 2 :: step]
    edges = (coarse[:, 0], coarse[:, -1], coarse[:, :, 0], coarse[:, :, -1])
    border = np.sort(np.concatenate(edges, axis=1, dtype=np.int16), axis=1)
    low, background, high = (border[:, border.shape[1] * tenths // 10] for tenths in (1, 5, 9))
    scale, rotation = np.full((2, len(stack)), np.nan)

    away = np.abs(coarse.astype(np.int16) - background[:, None, None])
    # A share of the largest step, so that the outline does not change with the exposure.
    threshold = away.reshape(len(stack), -1).max(axis=1) // 3
    if len(rows := np.flatnonzero(threshold >= np.maximum(_LEAST_STEP, high - low))):
        scale[rows], rotation[rows] = _outline(away[rows] > threshold[rows, None, None], aspect[rows])
    return {"background_level": background.astype(np.float64), "part_scale": scale, "part_rotation": rotation}


def _outline(masks: NDArray[np.bool_], aspect: Floats) -> tuple[Floats, Floats]:
    """The root of the share of the frame that each mask fills, and the degrees of its long axis from level."""
    side = masks.shape[1]
    down, across = np.indices((side, side), np.float32).reshape(2, -1)
    powers = np.array([np.ones_like(down), across, down, across**2, down**2, across * down])
    sums = (powers @ masks.reshape(len(masks), -1).astype(np.float32).T).astype(np.float64)
    area, (x, y, xx, yy, xy) = sums[0], sums[1:] / sums[0]
    # The thumbnail is squeezed into a square, which would bend the angle.
    xx, yy, xy = (xx - x * x + 1 / 12) * aspect**2, yy - y * y + 1 / 12, (xy - x * y) * aspect
    # Specks that are scattered over the frame fill little of the ellipse around them.
    is_part = (area >= max(4, side**2 / 100)) & (area * aspect >= np.pi * np.sqrt(xx * yy - xy**2))
    skew = np.hypot(xx - yy, 2 * xy)
    is_long = xx + yy + skew >= _LEAST_ELONGATION**2 * (xx + yy - skew)
    degrees = np.degrees(np.arctan2(-2 * xy, xx - yy) / 2)
    return np.where(is_part, np.sqrt(area) / side, np.nan), np.where(is_part & is_long, degrees, np.nan)
