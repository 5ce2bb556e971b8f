"""Gaussian blur and resampling of stacks of small pictures."""

from collections.abc import Sequence
from functools import lru_cache
from math import ceil
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Stack = NDArray[np.float32]
"""Shape (pictures, height, width). No function here lets one picture affect another, even by rounding."""

ROWS, COLUMNS = 8, 32
"""Computed at once. Products this small skip the kernel's zeros and start no BLAS threads."""
REACH = 3.2
"""Of a kernel, in sigmas."""


def blur(pictures: Stack, sigma: float, size: int | tuple[int, int] | None = None) -> Stack:
    """Blur, and resample to a side or a shape if given. `sigma` counts pixels of the coarser of the two grids."""
    _, old_height, old_width = pictures.shape
    height, width = size if isinstance(size, tuple) else (size or old_height, size or old_width)
    # The pass across takes twice as long, so it gets the fewer rows.
    if height > old_height:
        return _down(_across(pictures, sigma, width), sigma, height)
    return _across(_down(pictures, sigma, height), sigma, width)


def detail(pictures: Stack, sigma: float) -> Stack:
    """What a blur would remove."""
    blurred = blur(pictures, sigma)
    return np.subtract(pictures, blurred, out=blurred)


def evened(band: Stack, floor: float) -> Stack:
    """Detail divided by its local contrast, so that a faint texture counts as much as an edge.

    Contrast below `floor` grey levels is taken for rounding, and stays faint.
    """
    _, height, width = band.shape
    energy = blur(band * band, 0.85, (max(height // 4, 1), max(width // 4, 1)))
    energy += floor**2
    gain = blur(np.reciprocal(np.sqrt(energy)), 0.55, (height, width))
    gain *= band
    return gain


def stack(greys: Sequence[NDArray[np.uint8]], sigma: float, side: int) -> Stack:
    """Blur squares of any sizes to one size."""
    sides = np.array([len(grey) for grey in greys])
    pictures = np.empty((len(greys), side, side), np.float32)
    for old_side in set(sides.tolist()):
        rows = np.flatnonzero(sides == old_side)
        pictures[rows] = blur(np.array([greys[row] for row in rows.tolist()], np.float32), sigma, side)
    return pictures


def _down(pictures: Stack, sigma: float, height: int) -> Stack:
    count, old_height, width = pictures.shape
    blurred = np.empty((count, height, width), np.float32)
    for target, source, weights in _strips(old_height, height, sigma, ROWS if width > COLUMNS else COLUMNS, "C"):
        np.matmul(weights, pictures[:, source], out=blurred[:, target])
    return blurred


def _across(pictures: Stack, sigma: float, width: int) -> Stack:
    count, height, old_width = pictures.shape
    blurred = np.empty((count, height, width), np.float32)
    for target, source, weights in _strips(old_width, width, sigma, COLUMNS, "F"):
        np.matmul(pictures[:, :, source], weights.T, out=blurred[:, :, target])
    return blurred


@lru_cache(4096)
def _strips(
    old_side: int, side: int, sigma: float, length: int, order: Literal["C", "F"]
) -> list[tuple[slice, slice, Stack]]:
    """Cut the banded matrix of a blur into blocks: rows written, rows read, and weights."""
    step = old_side / side
    reach = REACH * sigma * max(step, 1)
    kernel, height = _kernel(old_side, side, sigma), side if min(side, old_side) <= 1.5 * length else length
    strips = []
    for start in range(0, side, height):
        end = min(start + height, side)
        first, last = (start + 0.5) * step - 0.5 - reach, (end - 0.5) * step - 0.5 + reach
        target, source = slice(start, end), slice(max(ceil(first), 0), int(last) + 1)
        strips.append((target, source, kernel[target, source].copy(order)))
    return strips


@lru_cache(64)
def _kernel(old_side: int, side: int, sigma: float) -> NDArray[np.float32]:
    step = old_side / side
    centres = (np.arange(side, dtype=np.float32) + 0.5) * step - 0.5
    squares = np.square(np.subtract.outer(centres, np.arange(old_side, dtype=np.float32)) / (sigma * max(step, 1)))
    weights = np.exp(squares / -2, where=squares < REACH**2, out=np.zeros_like(squares))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def keep_freed_memory() -> None:
    """Stop glibc from handing every batch's arrays back to the system, only to fault them in again.

    It keeps twice the largest block that has been freed. This one is never touched, so it costs nothing.
    """
    np.empty(30 * 2**20, np.uint8)
