"""The small picture that stands in for an image after the scan."""

from dataclasses import dataclass
from math import isqrt

import numpy as np
from numpy.typing import NDArray
from PIL import Image

GREY_SIDE = 128
"""Enough to keep the faint texture that tells one part from the next."""

COLOUR_SIDE = 8
DECODE_SIDE = GREY_SIDE
"""A decoder may shrink an image while it reads it, as long as both sides keep this many pixels."""


@dataclass(frozen=True, slots=True)
class Thumbnail:
    """An upright image squeezed into a square: its detail in grey, and its colour coarsely."""

    grey: NDArray[np.uint8]
    colour: NDArray[np.uint8]

    def to_bytes(self) -> bytes:
        return self.colour.tobytes() + self.grey.tobytes()

    @classmethod
    def from_bytes(cls, stored: bytes) -> Thumbnail:
        pixels = np.frombuffer(stored, np.uint8)
        colour, grey = pixels[: COLOUR_SIDE**2 * 3], pixels[COLOUR_SIDE**2 * 3 :]
        side = isqrt(len(grey))
        return cls(grey.reshape(side, side), colour.reshape(COLOUR_SIDE, COLOUR_SIDE, 3))


def make_thumbnail(image: Image.Image) -> Thumbnail:
    """Shrink an `L` or `RGB` image. Small images are not enlarged."""
    # Not `thumbnail_side`: NumPy's AVX-512 lowers the clock of some processors for as long as the next file decodes.
    side = min(max(image.size), GREY_SIDE)
    # Resampling is slow, and slower in colour. So average blocks first, and resample only the grey.
    across, down = (max(length // (2 * side), 1) for length in image.size)
    frame = (0, 0, image.width / across, image.height / down)
    reduced = image.reduce((across, down)) if across * down > 1 else image
    is_grey = reduced.mode == "L"
    grey = (reduced if is_grey else reduced.convert("L")).resize((side, side), Image.Resampling.BILINEAR, frame)
    source, box = (grey, None) if is_grey else (reduced, frame)
    colour = source.resize((COLOUR_SIDE,) * 2, Image.Resampling.BOX, box, reducing_gap=2)
    return Thumbnail(np.asarray(grey), np.asarray(colour.convert("RGB")))


def thumbnail_side(sizes: NDArray[np.integer]) -> NDArray[np.int64]:
    """The side of `Thumbnail.grey` for images of these widths and heights."""
    return np.asarray(np.minimum(sizes.max(axis=-1), GREY_SIDE), np.int64)
