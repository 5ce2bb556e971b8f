"""The record that the scan keeps for each picture."""

COUNTED = {"width": "<u4", "height": "<u4", "frames": "<u4", "bits": "u1", "orientation": "u1"}
PROPERTIES = (
    *("brightness", "contrast", "sharpness", "blown_out", "saturation", "warmth", "tint"),
    *("background_level", "part_scale", "part_rotation"),
)
"""What `properties.measure` measures. Levels are parts of the full range, from 0 to 1. NaN is undefined."""

_SHOWN = [
    *COUNTED.items(),
    ("format", "S8"),
    ("mode", "S6"),
    ("captured", "S19"),
    *((name, "<f4") for name in PROPERTIES),
]
MEASURED = [*_SHOWN, ("is_painted", "?")]
"""The record's names and NumPy types."""
MEASURES = tuple(name for name, _ in _SHOWN)
"""Those that users can ask for."""


def too_many_pixels(pixels: int) -> str:
    return f"{pixels:,} pixels are more than --max-pixels allows"
