"""Telling a mask from a photo by its pixels."""

import numpy as np
from PIL import Image

_FEW_VALUES = 8
_MOST_VALUES = 256
_FLAT_SHARE = 0.8
_JPEG_RINGING = 48


def mask_values(image: Image.Image, file_format: str) -> tuple[int, ...]:
    """A mask's distinct values (palette indices, grey levels or `0xRRGGBB`), or nothing for a photo.

    A mask is painted: it has a handful of values or, with soft edges, wide areas of exactly one value.
    """
    if len(image.getbands()) == 1:
        pixels = np.asarray(image.convert("L") if image.mode == "1" else image)
    else:
        colour = image.convert("RGB")
        if colour.getcolors(_MOST_VALUES) is None:
            return ()
        red, green, blue = (np.asarray(band) for band in colour.split())
        is_grey = np.array_equal(red, green) and np.array_equal(red, blue)
        pixels = red if is_grey else red.astype(np.uint32) << 16 | green.astype(np.uint32) << 8 | blue
    changes = pixels[:, 1:] != pixels[:, :-1]
    values = np.unique(np.concatenate([pixels[:, 0], pixels[:, 1:][changes]]))
    if file_format == "JPEG":
        # Compression blurs a mask, but leaves it black and white.
        extreme = float(np.mean((pixels <= _JPEG_RINGING) | (pixels >= 255 - _JPEG_RINGING)))
        is_mask = extreme >= _FLAT_SHARE and (values[0] == 0 or len(values) == 1)
    else:
        is_mask = len(values) <= _FEW_VALUES or (len(values) <= _MOST_VALUES and 1 - changes.mean() >= _FLAT_SHARE)
    return tuple(np.nan_to_num(values).astype(np.int64).tolist()) if is_mask else ()
