"""Gaussian blur and resampling of stacks of small square pictures."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

Pictures = NDArray[np.float32]
"""Shape (pictures, side, side). No function here lets one picture affect another, even by rounding."""

STRIP = 24
"""Rows computed at once. Products this small skip the kernel's zeros and start no BLAS threads."""


def blur(pictures: Pictures, sigma: float, side: int | None = None) -> Pictures:
    """Blur, and resample to `side` if given. `sigma` counts pixels of the coarser of the two grids."""
    count, old_side, _ = pictures.shape
    side = side or old_side
    strips = _strips(old_side, side, sigma)
    halfway = np.empty((count, side, old_side), np.float32)
    for target, source, weights, _ in strips:
        np.matmul(weights, pictures[:, source], out=halfway[:, target])
    blurred = np.empty((count, side, side), np.float32)
    for target, source, _, transposed in strips:
        np.matmul(halfway[:, :, source], transposed, out=blurred[:, :, target])
    return blurred


def detail(pictures: Pictures, sigma: float) -> Pictures:
    """What a blur would remove."""
    return pictures - blur(pictures, sigma)


def stack(greys: Sequence[NDArray[np.uint8]], sigma: float, side: int) -> Pictures:
    """Blur squares of any sizes to one size."""
    sides = np.array([len(grey) for grey in greys])
    pictures = np.empty((len(greys), side, side), np.float32)
    for old_side in set(sides.tolist()):
        rows = np.flatnonzero(sides == old_side)
        pictures[rows] = blur(np.array([greys[row] for row in rows.tolist()], np.float32), sigma, side)
    return pictures


@cache
def _strips(old_side: int, side: int, sigma: float) -> list[tuple[slice, slice, Pictures, Pictures]]:
    """Cut the banded matrix of a blur into blocks: rows written, rows read, weights, and their transpose."""
    step = old_side / side
    centres = (np.arange(side) + 0.5) * step - 0.5
    distances = (centres[:, None] - np.arange(old_side)) / (sigma * max(step, 1))
    kernel = np.where(abs(distances) < 4, np.exp(-(distances**2) / 2), 0)
    kernel = (kernel / kernel.sum(axis=1, keepdims=True)).astype(np.float32)
    strips = []
    height = side if side <= 2 * STRIP and old_side <= 2 * STRIP else STRIP
    for start in range(0, side, height):
        target = slice(start, start + height)
        used = np.flatnonzero(kernel[target].any(axis=0))
        source = slice(used[0], used[-1] + 1)
        strips.append((target, source, kernel[target, source].copy(), kernel[target, source].T.copy()))
    return strips
