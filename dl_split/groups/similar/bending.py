"""Bending a picture onto another. No single warp fits two shots from slightly different places."""

import numpy as np

from dl_split.groups.similar.alignment import sampled, slopes
from dl_split.scan.blur import Stack, blur, detail, evened

SIDES = 32, 48, 48
CELLS = 6
"""Along a side, each with a shift of its own. So few cannot bend one surface into another."""


def bent(fixed: Stack, moved: Stack, shared: Stack) -> Stack:
    """`moved` already lies on `fixed` to within a few pixels."""
    count, length, _ = fixed.shape
    points = np.indices((length, length), np.float32)[::-1, None].repeat(count, axis=1)
    result = moved
    for side in (min(side, length) for side in SIDES):
        one, other = (evened(detail(blur(each, 0.6, side), 1.5), 0.3) for each in (fixed, result))
        (across, down), error = slopes(one + other), one - other
        weight = blur(shared, 0.5, side) ** 4 / (1 + error * error)
        products = across * across, down * down, across * down, across * error, down * error
        xx, yy, xy, x_error, y_error = (blur(each * weight, 0.8, CELLS) for each in products)
        # Damping holds still what has no detail.
        xx, yy = xx + 0.16, yy + 0.16
        gain = 5 * length / side / (xx * yy - xy * xy)
        points[0] += blur((yy * x_error - xy * y_error) * gain, 0.6, length)
        points[1] += blur((xx * y_error - xy * x_error) * gain, 0.6, length)
        result = sampled(moved, points.reshape(2, count, -1).copy()).reshape(moved.shape)
    return result
