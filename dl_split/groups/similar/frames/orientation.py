"""The eight ways to flip and turn a square, numbered 0 to 7.

The number's bits are three steps, taken in this order: transpose, mirror left to right, mirror top to bottom.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from dl_split.scan.signature import FREQUENCIES

ORIENTATIONS = 8
MIRROR_COLUMNS, MIRROR_ROWS, TRANSPOSE = 1, 2, 4


def orient[Value: np.generic](picture: NDArray[Value], orientation: int) -> NDArray[Value]:
    """Flip and turn the first two axes."""
    if orientation & TRANSPOSE:
        picture = picture.swapaxes(0, 1)
    if orientation & MIRROR_COLUMNS:
        picture = picture[:, ::-1]
    return picture[::-1] if orientation & MIRROR_ROWS else picture


def orient_vectors[Value: np.generic](vectors: NDArray[Value], orientation: int) -> NDArray[Value]:
    """Rows of cosine coefficients, as they would be had their pictures been oriented."""
    order, signs = _effect_on_coefficients(orientation)
    return np.asarray(np.multiply(vectors.take(order, axis=1), signs), vectors.dtype)


def orient_each(vectors: NDArray[np.int8], orientations: NDArray[np.int8]) -> NDArray[np.int8]:
    """Like `orient_vectors`, with an orientation for each row, and in place."""
    transposed = np.flatnonzero(orientations & TRANSPOSE)
    vectors[transposed] = orient_vectors(vectors[transposed], TRANSPOSE)
    vectors *= np.array([_effect_on_coefficients(each)[1] for each in range(ORIENTATIONS)]).take(orientations, axis=0)
    return vectors


@cache
def _effect_on_coefficients(orientation: int) -> tuple[NDArray[np.intp], NDArray[np.int8]]:
    order = orient(np.arange(FREQUENCIES**2).reshape(FREQUENCIES, -1), orientation & TRANSPOSE)
    signs = np.ones(order.shape, np.int8)
    if orientation & MIRROR_COLUMNS:
        signs[:, 1::2] *= -1
    if orientation & MIRROR_ROWS:
        signs[1::2] *= -1
    return order.ravel(), signs.ravel()


def _between() -> NDArray[np.int8]:
    sample = np.arange(4).reshape(2, 2)
    every = range(ORIENTATIONS)
    number = {orient(sample, each).tobytes(): each for each in every}
    table = np.empty((ORIENTATIONS, ORIENTATIONS), np.int8)
    for first in every:
        for between in every:
            table[first, number[orient(orient(sample, between), first).tobytes()]] = between
    return table


BETWEEN = _between()
"""If `orient(a, i)` matches `orient(b, j)`, then `a` matches `orient(b, BETWEEN[i, j])`."""

INVERSE = BETWEEN[:, 0]


def _warp(orientation: int) -> NDArray[np.float64]:
    mirror = np.eye(2, 3) * [[-1 if orientation & axis else 1] for axis in (MIRROR_COLUMNS, MIRROR_ROWS)]
    return mirror[::-1] if orientation & TRANSPOSE else mirror


WARPS = np.array([_warp(each) for each in range(ORIENTATIONS)], np.float32)
"""From a point of the oriented picture to the picture as it is."""
