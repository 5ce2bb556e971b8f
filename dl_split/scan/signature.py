"""The few bytes per image that the search for similar images holds in memory.

A signature is two views of a thumbnail. The *outline* view suits photos and drawings. The *texture* view
mutes edges, so that parts which share an outline are told apart by their faint surface.

Each view is a square of the lowest cosine-transform coefficients. Those survive a small crop or tilt, and
flipping or turning the image only changes their signs and order.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from dl_split.scan.blur import Stack, blur, detail, stack
from dl_split.scan.thumbnail import Thumbnail

FREQUENCIES = 12
VIEWS = 2
OUTLINE, TEXTURE = range(VIEWS)
SIGNATURE_BYTES = VIEWS * FREQUENCIES**2

OUTLINE_SIDE = 32
TEXTURE_SIDE = 64
BATCH = 32
"""Thumbnails described at once: few enough to stay in the processor's cache."""

ROUNDING = 0.02
"""Detail below this, in grey levels, is rounding error. A picture with no other has a signature of zeros."""

FAINT = 4
"""A range of grey levels that nobody can see."""


def signatures(thumbnails: Sequence[Thumbnail]) -> NDArray[np.uint8]:
    """Describe each thumbnail in `SIGNATURE_BYTES` bytes that depend on that thumbnail alone."""
    described = np.empty((len(thumbnails), SIGNATURE_BYTES), np.uint8)
    is_tiny = np.array([len(thumbnail.grey) <= OUTLINE_SIDE for thumbnail in thumbnails], bool)
    for side, rows in ((OUTLINE_SIDE, np.flatnonzero(is_tiny)), (TEXTURE_SIDE, np.flatnonzero(~is_tiny))):
        for start in range(0, len(rows), BATCH):
            batch = rows[start : start + BATCH]
            pictures = stack([thumbnails[row].grey for row in batch.tolist()], 0.5, side)
            views(described)[batch] = _describe(pictures)
    return described


def views(signatures: NDArray[np.uint8]) -> NDArray[np.int8]:
    """The same memory, indexed by image, view, vertical frequency and horizontal frequency."""
    return signatures.view(np.int8).reshape(-1, VIEWS, FREQUENCIES, FREQUENCIES)


def _describe(pictures: Stack) -> NDArray[np.int8]:
    fine, energy = _detail_and_energy(pictures)
    # Dividing by the contrast evens it out. Dividing by its square makes an edge fainter than a surface.
    # The constants keep rounding errors and noise from being magnified.
    texture = fine / (energy + 0.25)
    if pictures.shape[1] > OUTLINE_SIDE:
        fine, energy = _detail_and_energy(blur(pictures, 0.45, OUTLINE_SIDE))
    outline = fine / np.sqrt(energy + 4)
    has_detail = _has_detail(pictures, fine)
    return np.stack([_coefficients(view) * has_detail for view in (outline, texture)], axis=1)


def _has_detail(pictures: Stack, fine: Stack) -> NDArray[np.bool_]:
    """Not so for a flat frame, even if compression has left a few faint blocks on it, the same in any shade."""
    covered = (abs(fine) > ROUNDING).mean(axis=(1, 2), keepdims=True)
    is_faint = np.ptp(pictures, axis=(1, 2), keepdims=True) <= FAINT
    return np.asarray(covered > np.where(is_faint, 0.5, 0))


def _detail_and_energy(pictures: Stack) -> tuple[Stack, Stack]:
    fine = detail(pictures, 1.0)
    return fine, blur(fine * fine, 1.0)


def _coefficients(pictures: NDArray[np.floating]) -> NDArray[np.int8]:
    cosines, emphasis = _transform(pictures.shape[1])
    coefficients = cosines @ pictures @ cosines.T * emphasis
    largest = abs(coefficients).max(axis=(1, 2), keepdims=True)
    return np.asarray(np.rint(coefficients * (127 / np.maximum(largest, 1e-9))), np.int8)


@cache
def _transform(side: int) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Cosines that fade towards the border, and weights that favour the slower ones.

    A crop or tilt moves the border most, and disturbs a fast wave more than a slow one.
    """
    angles = np.pi * (np.arange(side) + 0.5) / side
    frequencies = np.arange(FREQUENCIES)
    cosines = np.cos(frequencies[:, None] * angles) * np.sin(angles) ** 1.5
    emphasis = (1 + np.hypot(frequencies[:, None], frequencies)) ** -0.5
    return cosines.astype(np.float32), emphasis.astype(np.float32)
