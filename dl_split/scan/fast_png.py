"""A faster decoder for plain 8-bit PNG. What it declines or fails on goes to Pillow, which also words the errors."""

import struct

import kornia_rs
from PIL import Image

_MODES = {0: ("mono", "L"), 2: ("rgb", "RGB")}
_CHUNKS_FOR_PILLOW = (b"eXIf", b"acTL", b"tRNS", b"Raw profile")


def decode_plain_png(data: bytes, max_pixels: int) -> Image.Image | None:
    if not data.startswith(b"\x89PNG\r\n\x1a\n"):
        return None
    try:
        width, height, bits, colours = struct.unpack_from(">IIBB", data, 16)
        metadata = data[: data.index(b"IDAT")] + data[-4096:]
        if bits != 8 or width * height > max_pixels or any(chunk in metadata for chunk in _CHUNKS_FOR_PILLOW):
            return None
        theirs, ours = _MODES[colours]
        pixels = kornia_rs.io.decode_image_png_u8(data, (height, width), theirs)
    except Exception:  # An unusual or a broken file.
        return None
    return Image.frombuffer(ours, (width, height), pixels, "raw", ours, 0, 1)
