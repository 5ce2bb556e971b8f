"""Any picture that the scan reads, in a form that a browser shows."""

import io
from pathlib import Path

import numpy as np
from PIL import Image

from dl_split.scan.decode import open_image, upright, viewable
from dl_split.scan.mask_pixels import painted_pixels

_SHOWN_AS_THEY_ARE = {b"JPEG": "image/jpeg", b"PNG": "image/png", b"WEBP": "image/webp"}
_COLOURS = np.array(
    [[230, 159, 0], [86, 180, 233], [0, 158, 115], [240, 228, 66], [213, 94, 0], [204, 121, 167]], np.uint8
)


def for_browser(file: Path, measured: np.void, side: int) -> tuple[bytes, str]:
    """The bytes and their type. With a `side`, the picture may be shrunk to it."""
    data, is_small = file.read_bytes(), not side or max(measured["width"], measured["height"]) <= side
    is_plain = measured["bits"] == 8 and measured["orientation"] == 1 and measured["mode"] in (b"L", b"RGB")
    if is_small and is_plain and measured["frames"] == 1 and measured["format"] in _SHOWN_AS_THEY_ARE:
        return data, _SHOWN_AS_THEY_ARE[measured["format"]]
    return _encoded(viewable(data, side), "PNG" if is_small else "JPEG")


def mask_overlay(file: Path) -> tuple[bytes, str]:
    """A colour for each value, and nothing for the background."""
    with open_image(file.read_bytes()) as image:
        values = painted_pixels(upright(image)).astype(np.int64)
        values = values * (values > 127) if image.format == "JPEG" else values
    is_soft = len(np.unique(values[:: 1 + len(values) // 64])) > 32
    colours = _COLOURS[np.zeros_like(values) if is_soft else values % 251 % len(_COLOURS)]
    return _encoded(Image.fromarray(np.dstack([colours, (values > 0).astype(np.uint8) * 110])), "PNG")


def _encoded(image: Image.Image, file_format: str) -> tuple[bytes, str]:
    image.info = {}  # It is upright now.
    image.save(stream := io.BytesIO(), file_format, quality=90, compress_level=1)
    return stream.getvalue(), f"image/{file_format.lower()}"
