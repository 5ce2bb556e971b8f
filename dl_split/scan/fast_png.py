"""A faster decoder for plain 8-bit PNG. What it declines or fails on goes to Pillow, which also words the errors."""

import struct
import zlib

import kornia_rs
from PIL import Image

_MODES = {0: ("mono", "L"), 2: ("rgb", "RGB")}
_LENGTHS = {b"IHDR": 13, b"pHYs": 9, b"gAMA": 4, b"sRGB": 1, b"cHRM": 32, b"tIME": 7, b"IEND": 0}
_SHORT_CHUNKS = (b"tEXt", b"bKGD", b"sBIT", b"vpAg")


def decode_plain_png(data: bytes, max_pixels: int) -> Image.Image | None:
    if not data.startswith(b"\x89PNG\r\n\x1a\n"):
        return None
    try:
        width, height, bits, colours = struct.unpack_from(">IIBB", data, 16)
        if bits != 8 or width * height > max_pixels or not _has_only_plain_chunks(data):
            return None
        theirs, ours = _MODES[colours]
        pixels = kornia_rs.io.decode_image_png_u8(data, (height, width), theirs)
    except Exception:  # An unusual or a broken file.
        return None
    return Image.frombuffer(ours, (width, height), pixels, "raw", ours, 0, 1)


def _has_only_plain_chunks(data: bytes) -> bool:
    """Trainers read with Pillow, so no file may pass here that it would refuse or read otherwise."""
    at, kind = 8, b""
    while kind != b"IEND":
        length, kind = struct.unpack_from(">I4s", data, at)
        if kind != b"IDAT":
            is_known = _LENGTHS.get(kind) == length or (kind in _SHORT_CHUNKS and length < 256)
            if (
                not is_known
                or zlib.crc32(data[at + 4 : at + 8 + length]) != struct.unpack_from(">I", data, at + 8 + length)[0]
            ):
                return False
        at += 12 + length
    return True
