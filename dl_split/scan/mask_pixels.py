"""Telling a mask from a photo by its pixels."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

_FEW_VALUES = 8
_MOST_VALUES = 256
_FLAT_SHARE = 0.8
_SAMPLED_ROWS = 8
_FLAT_SHARE_OF_ROWS = 0.6
_JPEG_RINGING = 48


def mask_values(image: Image.Image, file_format: str) -> tuple[int, ...]:
    """A mask's distinct values (palette indices, grey levels or `0xRRGGBB`), or nothing for a photo.

    A mask is painted: it has a handful of values or, with soft edges, wide areas of exactly one value.
    """
    # A few rows rule out nearly every photo, at next to no cost.
    rows = image.resize((image.width, _SAMPLED_ROWS), Image.Resampling.NEAREST)
    if (file_format == "JPEG" and _is_mostly_grey(rows)) or not _painted(rows, file_format, _FLAT_SHARE_OF_ROWS):
        return ()
    values = _painted(image, file_format, _FLAT_SHARE)
    return () if file_format == "JPEG" and len(values) > 1 and values[0] else values


def painted_pixels(image: Image.Image) -> NDArray[Any]:
    """A value for each pixel: its index, its grey level or `0xRRGGBB`."""
    if image.mode in ("LA", "RGBA") and _is_painted_in_alpha(image):
        image = image.getchannel("A")
    if len(image.getbands()) == 1:
        pixels = np.asarray(image.convert("L") if image.mode == "1" else image)
    else:
        red, green, blue = np.asarray(image.convert("RGB")).transpose(2, 0, 1).copy()
        is_grey = np.array_equal(red, green) and np.array_equal(red, blue)
        pixels = red if is_grey else red.astype(np.uint32) << 16 | green.astype(np.uint32) << 8 | blue
    return pixels


def _painted(image: Image.Image, file_format: str, flat_share: float) -> tuple[int, ...]:
    if len(image.getbands()) > 1 and image.convert("RGB").getcolors(_MOST_VALUES) is None:
        return ()
    pixels = painted_pixels(image)
    changes = pixels[:, 1:] != pixels[:, :-1]
    if file_format == "JPEG":
        # Compression blurs a mask, but leaves it black and white.
        extreme = np.count_nonzero((pixels <= _JPEG_RINGING) | (pixels >= 255 - _JPEG_RINGING))
        return _values(pixels, changes) if extreme >= flat_share * pixels.size else ()
    values = _values(pixels, changes)
    is_flat = len(values) <= _MOST_VALUES and np.count_nonzero(changes) <= (1 - flat_share) * changes.size
    return values if is_flat or len(values) <= _FEW_VALUES else ()


def _is_mostly_grey(image: Image.Image) -> bool:
    between = sum(image.convert("L").histogram()[_JPEG_RINGING + 1 : 255 - _JPEG_RINGING])
    return between > image.width * image.height / 2


def _values(pixels: NDArray[Any], changes: NDArray[np.bool_]) -> tuple[int, ...]:
    starts = np.concatenate([pixels[:, 0], pixels[:, 1:][changes]])
    if starts.dtype == np.uint8:
        return tuple(np.flatnonzero(np.bincount(starts)).tolist())
    return tuple(np.nan_to_num(np.unique(starts)[: _MOST_VALUES + 1], posinf=0, neginf=0).astype(np.int64).tolist())


def _is_painted_in_alpha(image: Image.Image) -> bool:
    """One colour throughout, so that only the transparency can show anything."""
    return image.convert("RGB").getcolors(1) is not None and image.getchannel("A").getextrema() != (255, 255)
