"""Rendering a variant at the bit depth of its image. This runs in the workers, as all decoding does."""

import io
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from dl_split.annotations.geometry import Warp
from dl_split.core.errors import UsageError
from dl_split.export.augment.variants import Variant
from dl_split.scan.decode import open_image, orientation_of, upright

Pixels = NDArray[Any]

_SAVING: dict[str, dict[str, Any]] = {"JPEG": {"quality": 95, "subsampling": 0}, "WEBP": {"lossless": True}}
_STRIP_PIXELS = 4_000_000
_ONE_PLANE_PER_BAND = 2


def render(data: bytes, variant: Variant, extension: str, bits: int) -> bytes:
    """The bytes of a variant's file. Of several frames, the first is used."""
    with open_image(data) as opened:
        if bits > 8 and len(opened.getbands()) > 1 and not variant.is_mask:
            return _render_deep_colour(data, variant, opened)
        # Coordinates describe the upright picture. Without a warp, pixels and orientation both stay.
        image = upright(opened) if variant.warp else opened
        if variant.is_mask and variant.warp:
            mask = _warped_mask(image, variant.warp)
            mask.info = {key: value for key, value in mask.info.items() if key == "transparency"}  # It is upright now.
            return _encoded(mask, opened, extension)
        image = _with_true_values(image)
        pixels = np.asarray(image)
        # Pillow keeps 16 bits as 32 in some formats, and cannot interpolate in the other byte order.
        pixels = pixels.astype(np.uint16 if bits == 16 else pixels.dtype.newbyteorder("="), copy=False)
        changed = _changed(pixels, variant, has_alpha=image.mode in ("LA", "RGBA"))
        is_plain = changed.ndim == 2
        result = Image.fromarray(changed) if is_plain else Image.frombytes(image.mode, image.size, changed.tobytes())
        if not variant.warp and opened.format != "TIFF":
            result.getexif()[ExifTags.Base.Orientation] = orientation_of(opened)
        return _encoded(result, opened, extension)


def _with_true_values(image: Image.Image) -> Image.Image:
    if image.mode in ("P", "PA"):
        return image.convert("RGBA" if image.has_transparency_data else "RGB")
    return image.convert("L") if image.mode == "1" else image


def _warped_mask(mask: Image.Image, warp: Warp) -> Image.Image:
    """Each pixel takes its nearest neighbour's value, since a blend of two classes would be a third."""
    if mask.mode.startswith("I;16"):
        return Image.fromarray(np.asarray(_warped_mask(mask.convert("I"), warp)).astype(np.uint16))
    return mask.transform(mask.size, Image.Transform.AFFINE, warp.inverse())


def _changed(pixels: Pixels, variant: Variant, has_alpha: bool) -> Pixels:
    planes = pixels.reshape(*pixels.shape[:2], -1)
    lit = planes.shape[2] - has_alpha
    step = 1 + max(pixels.shape[:2]) // 512
    sample = np.nan_to_num(planes[::step, ::step].astype(np.float64), posinf=0, neginf=0)
    low, high = _value_range(planes[..., :lit])
    mean, white = float(sample[..., :lit].mean()), high if np.isfinite(high) else float(np.abs(sample).max())
    random = np.random.RandomState(variant.noise_seed)  # The one generator whose stream NumPy has frozen.
    result = np.empty_like(planes)
    rows = 1 + _STRIP_PIXELS // planes.shape[1]
    for band in range(planes.shape[2]):
        plane = _warped(planes[..., band], variant.warp, float(np.median(sample[..., band])))
        for top in range(0, len(plane), rows):
            strip: Pixels = plane[top : top + rows].astype(np.float32)
            if band < lit:
                strip = (mean + (strip - mean) * variant.contrast) * variant.brightness
                if variant.noise:
                    strip += random.normal(0, variant.noise * white, strip.shape)
                strip = strip.clip(low, high)
            result[top : top + rows, :, band] = strip if pixels.dtype.kind == "f" else np.rint(strip)
    return result.reshape(pixels.shape)


def _value_range(pixels: Pixels) -> tuple[float, float]:
    """Cameras fill 10 or 12 bits of 16, and a variant should stay within those."""
    if pixels.dtype.kind == "f":
        return (0, 1) if 0 <= pixels.min() <= pixels.max() <= 1 else (-np.inf, np.inf)
    bits = max(8, int(pixels.max()).bit_length())
    highest = min(2 ** (bits + bits % 2) - 1, np.iinfo(pixels.dtype).max, 2**31 - 128)
    return (0 if pixels.min() >= 0 else -(2**31)), highest


def _warped(plane: Pixels, warp: Warp | None, fill: float) -> Pixels:
    """The border takes the image's typical value, so that it does not look like an edge or a defect."""
    if warp is None:
        return plane
    is_small = plane.dtype == np.uint8
    image = Image.fromarray(plane if is_small else plane.astype(np.float32))
    affine, smooth = Image.Transform.AFFINE, Image.Resampling.BILINEAR
    return np.asarray(
        image.transform(image.size, affine, warp.inverse(), smooth, fillcolor=int(fill) if is_small else fill)
    )


def _encoded(image: Image.Image, original: Image.Image, extension: str) -> bytes:
    file_format = Image.registered_extensions()[extension.lower()]
    options = dict(_SAVING.get(file_format, {}))
    if profile := original.info.get("icc_profile"):
        options["icc_profile"] = profile
    if image.getexif().get(ExifTags.Base.Orientation, 1) != 1:
        options["exif"] = image.getexif()
    stream = io.BytesIO()
    image.save(stream, file_format, **options)
    return stream.getvalue()


def _render_deep_colour(data: bytes, variant: Variant, opened: Image.Image) -> bytes:
    codecs, is_png = deep_colour_codecs(), opened.format == "PNG"
    pixels = codecs.png_decode(data) if is_png else codecs.tiff_decode(data, index=0)
    if opened.getexif().get(ExifTags.Base.PlanarConfiguration) == _ONE_PLANE_PER_BAND:
        pixels = np.moveaxis(pixels, 0, -1)
    changed = _changed(pixels, variant, has_alpha=pixels.shape[2] in (2, 4))
    return bytes(codecs.png_encode(changed) if is_png else codecs.tiff_encode(changed, photometric="rgb"))


def deep_colour_codecs() -> Any:
    try:
        return import_module("imagecodecs")
    except ImportError:
        raise UsageError(
            "Some train images have colour of 16 bits, which Pillow would cut to 8 in their variants.",
            "Install the extra: dl-split[deep].",
        ) from None
