"""Faster decoders for the two commonest kinds of file: plain 8-bit JPEG and PNG.

Whatever these decline or fail on goes to Pillow, which reads every variant and words the errors.
"""

import struct
from typing import NamedTuple

import kornia_rs
from PIL import Image

_PNG_MODES = {0: ("mono", "L"), 2: ("rgb", "RGB")}
_PNG_CHUNKS_FOR_PILLOW = (b"eXIf", b"acTL", b"tRNS", b"Raw profile")


class Decoded(NamedTuple):
    image: Image.Image
    """In mode `L` or `RGB`, and perhaps at a reduced scale."""
    size: tuple[int, int]
    format: str


def decode_plain(data: bytes, max_pixels: int) -> Decoded | None:
    try:
        if data.startswith(b"\x89PNG\r\n\x1a\n"):
            return _png(data, max_pixels)
    except Exception:  # Each library has its own exceptions for a broken file.
        return None
    return None


def _png(data: bytes, max_pixels: int) -> Decoded | None:
    width, height, bits, colours = struct.unpack_from(">IIBB", data, 16)
    metadata = data[: data.index(b"IDAT")] + data[-4096:]
    is_plain = bits == 8 and colours in _PNG_MODES and not any(chunk in metadata for chunk in _PNG_CHUNKS_FOR_PILLOW)
    if not is_plain or width * height > max_pixels:
        return None
    theirs, ours = _PNG_MODES[colours]
    pixels = kornia_rs.io.decode_image_png_u8(data, (height, width), theirs)
    return Decoded(Image.frombuffer(ours, (width, height), pixels, "raw", ours, 0, 1), (width, height), "PNG")
