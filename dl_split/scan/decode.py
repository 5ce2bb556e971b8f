"""From a file's bytes to what is known about its picture."""

import io
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import cache, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageStat, UnidentifiedImageError
from PIL.ImageFile import ImageFile

from dl_split.scan.fast_png import decode_plain_png
from dl_split.scan.mask_pixels import mask_values
from dl_split.scan.measured import too_many_pixels
from dl_split.scan.thumbnail import DECODE_SIDE, Thumbnail, make_thumbnail
from dl_split.scan.walk import picture_formats

_COMMON_FORMATS = ("JPEG", "PNG", "BMP")
_SENSOR_RANGES = (1, 255, 1023, 4095, 16383, 65535)
_MOST_STRETCH = 16
# For each EXIF orientation: whether to swap the axes, then the step along each.
_UPRIGHT = {
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}


class UnreadableError(Exception):
    """Why a file is not a usable picture."""


class TooManyPixelsError(UnreadableError):
    """The picture is larger than the caller allows."""


@dataclass(frozen=True, slots=True)
class Picture:
    """A decoded image, upright."""

    width: int
    height: int
    format: str
    mode: str
    bits: int
    """Per channel."""
    frames: int
    orientation: int
    thumbnail: Thumbnail
    black: float
    white: float
    """What 0 and 255 in the thumbnail stand for, as parts of the full range of the image's type."""
    mask_values: tuple[int, ...]
    """The pixel values, where the picture looks like a mask, or else none."""
    captured: str = ""


def decode(data: bytes, max_pixels: int) -> Picture:
    """Decode a whole file, so that a truncated one is noticed. Of several frames, the first counts."""
    if not data:
        raise UnreadableError("the file is empty")
    if plain := decode_plain_png(data, max_pixels):
        return Picture(*plain.size, "PNG", plain.mode, 8, 1, 1, make_thumbnail(plain), 0, 1, mask_values(plain, "PNG"))
    with _opened(data) as image:
        if image.width * image.height > max_pixels:
            raise TooManyPixelsError(too_many_pixels(image.width * image.height))
        return _picture(image, data)


def full_grey(data: bytes, side: int = 0) -> Image.Image:
    """A picture that was decoded before, upright, at its full size or any that leaves both sides this long."""
    if plain := decode_plain_png(data, 2**40):
        return plain.convert("L")
    with _opened(data) as image:
        image.draft("L", (side, side) if side else None)
        image.load()
        return upright(_to_eight_bits(image, data, shrink=False)[0].convert("L"), orientation_of(image))


def viewable(data: bytes, side: int = 0) -> Image.Image:
    """A picture in 8 bits and upright, at its full size or shrunk to fit a square."""
    with _opened(data) as image:
        image.draft(None, (side, side) if side else None)
        image.load()
        shown = upright(_to_eight_bits(image, data, shrink=False)[0], orientation_of(image)).copy()
    if side:
        shown.thumbnail((side, side))
    return shown


@contextmanager
def _opened(data: bytes) -> Iterator[Image.Image]:
    try:
        with warnings.catch_warnings(action="ignore"), open_image(data) as image:
            yield image
    except UnreadableError:
        raise
    except UnidentifiedImageError:
        raise UnreadableError(_why_unknown(data)) from None
    except Exception as error:  # Pillow's many decoders fail with almost every type of exception.
        raise UnreadableError(str(error) or type(error).__name__) from None


def open_image(data: bytes) -> ImageFile:
    """Open a picture in any supported format. The caller limits its size.

    This lifts Pillow's own limit for the whole process, so only workers call it.
    """
    Image.MAX_IMAGE_PIXELS = None
    try:
        return Image.open(io.BytesIO(data), formats=_COMMON_FORMATS)
    except UnidentifiedImageError:
        # Loading every plugin takes longer than decoding a hundred small files, so it waits until now.
        return Image.open(io.BytesIO(data), formats=_all_formats())


@cache
def _all_formats() -> tuple[str, ...]:
    try:
        from pillow_heif import register_heif_opener
    except ImportError:
        return tuple(picture_formats())
    register_heif_opener()
    return (*picture_formats(), "HEIF")


def _why_unknown(data: bytes) -> str:
    if data[4:8] == b"ftyp" and "HEIF" not in _all_formats():
        return "HEIC needs the extra: install dl-split[heic]"
    if data.startswith(b"version https://git-lfs"):
        return "a Git LFS pointer: run `git lfs pull`"
    return "not a picture that Pillow can open"


def _picture(image: Image.Image, data: bytes) -> Picture:
    # `draft` changes the size and the mode, and Pillow turns a TIFF upright by itself.
    (width, height), mode, file_format = image.size, image.mode, image.format or ""
    bits, frames = _bits(image, data), getattr(image, "n_frames", 1)
    image.draft(None, (DECODE_SIDE, DECODE_SIDE))
    image.load()
    orientation = orientation_of(image)
    eight_bit, black, white = _to_eight_bits(image, data, shrink=True)
    thumbnail = make_thumbnail(eight_bit)
    if orientation != 1:
        width, height = (height, width) if _UPRIGHT[orientation][0] else (width, height)
        thumbnail = Thumbnail(_upright(thumbnail.grey, orientation), _upright(thumbnail.colour, orientation))
    values = mask_values(image, file_format)
    return Picture(
        width, height, file_format, mode, bits, frames, orientation, thumbnail, black, white, values, _captured(image)
    )


def upright(image: Image.Image, orientation: int | None = None) -> Image.Image:
    """An image as the scan sees it: turned by this orientation, or by its own."""
    image.load()
    swap, down, across = _UPRIGHT.get(orientation or orientation_of(image), (False, 1, 1))
    steps = {
        Image.Transpose.TRANSPOSE: swap,
        Image.Transpose.FLIP_TOP_BOTTOM: down < 0,
        Image.Transpose.FLIP_LEFT_RIGHT: across < 0,
    }
    return reduce(Image.Image.transpose, (step for step, is_needed in steps.items() if is_needed), image)


def _upright(pixels: NDArray[np.uint8], orientation: int) -> NDArray[np.uint8]:
    swap, down, across = _UPRIGHT[orientation]
    return (pixels.swapaxes(0, 1) if swap else pixels)[::down, ::across]


def orientation_of(image: Image.Image) -> int:
    """By EXIF alone. Pillow would also follow XMP, which browsers and OpenCV do not."""
    if "exif" not in image.info or image.format == "TIFF":
        return 1
    try:
        (exif := Image.Exif()).load(image.info["exif"])
        orientation = exif.get(ExifTags.Base.Orientation)
    except Exception:  # Broken EXIF is no reason to lose a good picture.
        return 1
    return int(orientation) if orientation in _UPRIGHT else 1


def _captured(image: Image.Image) -> str:
    """When the camera says that it took the picture, spelled so that it sorts."""
    if "exif" not in image.info and image.format != "TIFF":
        return ""
    try:
        written = image.getexif().get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal]
        return datetime(*map(int, re.findall(r"\d+", written)[:6])).isoformat(" ")  # type: ignore[arg-type]
    except Exception:  # Missing, blank or broken.
        return ""


def _bits(image: Image.Image, data: bytes) -> int:
    """The depth in the file, which for colour may be more than the 8 bits that Pillow hands over."""
    if image.format == "PNG":
        return max(data[24], 8)
    if image.format == "TIFF":
        return int(np.max(image.getexif().get(ExifTags.Base.BitsPerSample, 8), initial=8))
    return 32 if image.mode == "F" else 16 if image.mode.startswith("I") else 8


def _to_eight_bits(image: Image.Image, data: bytes, shrink: bool) -> tuple[Image.Image, float, float]:
    """An `L` or `RGB` image, and the levels that its 0 and 255 stand for."""
    if image.mode == "F" or image.mode.startswith("I"):
        step = [max(1, side // (4 * DECODE_SIDE)) if shrink else 1 for side in image.size]
        return _rescale(np.asarray(image.convert("F").reduce((step[0], step[1]))), 1 if image.mode == "F" else 65535)
    if (deep := _deep_colour(image, data)) is not None:
        return _rescale(deep, 65535)
    if image.mode == "LAB":
        return image.getchannel("L"), 0.0, 1.0
    if image.has_transparency_data:
        return _flattened(image.convert("RGBA")), 0.0, 1.0
    return image if image.mode in ("L", "RGB") else image.convert("L" if image.mode == "1" else "RGB"), 0.0, 1.0


def _flattened(image: Image.Image) -> Image.Image:
    """What lies under transparent pixels is not the picture. The ground is black, unless the picture is dark."""
    shown = image.getchannel("A").point([0] + [255] * 255)
    if shown.getextrema() != (0, 255):
        return image.convert("RGB")
    is_dark = ImageStat.Stat(image.convert("L"), shown).mean[0] < 64
    return Image.composite(image.convert("RGB"), Image.new("RGB", image.size, "white" if is_dark else "black"), shown)


def _deep_colour(image: Image.Image, data: bytes) -> NDArray[np.uint16] | None:
    """All 16 bits of a colour image whose high bytes, which are all that Pillow hands over, are nearly black."""
    if image.mode not in ("RGB", "RGBA") or image.format not in ("PNG", "TIFF") or _bits(image, data) != 16:
        return None
    if (high := np.asarray(image)[..., :3]).max() >= 64:
        return None
    with open_image(data) as again:
        # Told that the bytes are in the other order, Pillow hands over the low ones.
        again.tile = [tile._replace(args=_other_byte_order(tile.args)) for tile in again.tile]
        return np.asarray(high.astype(np.uint16) << 8 | np.asarray(again)[..., :3])


def _other_byte_order(arguments: Any) -> Any:
    if not isinstance(arguments, str):
        return (_other_byte_order(arguments[0]), *arguments[1:])
    is_big = arguments.endswith("B") or (arguments.endswith("N") and sys.byteorder == "big")
    return arguments[:-1] + ("L" if is_big else "B")


def _rescale(deep: NDArray[Any], type_range: int) -> tuple[Image.Image, float, float]:
    """Pillow clips deep pixels on the way to 8 bits, and cameras fill only 10 or 12 bits of 16."""
    pixels = np.nan_to_num(deep, nan=0, posinf=0, neginf=0).astype(np.float32)
    low, high = float(pixels.min()), float(pixels.max())
    black, white = min(low, 0.0), next((top for top in _SENSOR_RANGES if high <= top), high)
    full_range = max(white, type_range)
    if high - low < (window := (white - black) / _MOST_STRETCH):
        black, white = low, low + window
    scaled = np.rint((pixels - black) * (255 / (white - black))).astype(np.uint8)
    return Image.fromarray(scaled), black / full_range, white / full_range
