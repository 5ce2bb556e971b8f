"""Drawing the random choices of each augmented variant."""

import hashlib
import math
import struct
from typing import Any, NamedTuple

from dl_split.annotations.geometry import Warp
from dl_split.core.errors import UsageError, suggest
from dl_split.export.options import FLIPS, Augmentation

_MOST_VARIANTS = 1000
_LIMITS = {"rotate": 180, "shrink": 0.9, "brightness": 1, "contrast": 1, "noise": 1}


class Variant(NamedTuple):
    """Everything that turns an image into one of its variants."""

    warp: Warp | None
    brightness: float = 1
    contrast: float = 1
    noise: float = 0
    noise_seed: int = 0
    is_mask: bool = False

    def for_mask(self) -> Variant | None:
        return self.warp and Variant(self.warp, is_mask=True)


def augmentation_of(variants: int, given: tuple[Any, ...]) -> Augmentation:
    """`given` has each limit in order, or None for its default."""
    named = {name: value for name, value in zip(Augmentation._fields, given, strict=True) if value is not None}
    if not 0 <= variants <= _MOST_VARIANTS:
        raise UsageError(
            f"--augment {variants} is out of range.",
            f"Give the number of variants of each image, up to {_MOST_VARIANTS:,}.",
        )
    if named and not variants:
        raise UsageError(f"--{next(iter(named))} shapes variants, and none were asked for.", "Add --augment N.")
    limits = Augmentation(**named)
    if limits.flip not in FLIPS:
        raise UsageError(f"--flip {limits.flip} is unknown.", suggest(str(limits.flip), FLIPS))
    for name, most in _LIMITS.items():
        if not 0 <= (value := getattr(limits, name)) <= most:
            raise UsageError(f"--{name} {value:g} is out of range.", f"Give a number from 0 to {most}.")
    if limits == Augmentation("none", 0, 0, 0, 0, 0):
        raise UsageError("These settings would make every variant the same as its image.", "Allow some change.")
    return limits


def draw_variant(limits: Augmentation, size: tuple[int, int], identity: str) -> Variant:
    """The choices follow from a hash of `identity`, so other images and library versions cannot change them."""
    *numbers, noise_seed = struct.unpack("<9iI", hashlib.blake2b(identity.encode(), digest_size=40).digest())
    across, down, turn, scale, x, y, brightness, contrast, noise = (number / 2**31 for number in numbers)
    mirror = (
        math.copysign(1, across) if limits.flip in ("horizontal", "both") else 1,
        math.copysign(1, down) if limits.flip in ("vertical", "both") else 1,
    )
    warp = None
    if mirror != (1, 1) or limits.rotate or limits.shrink:
        # A long strip would have to shrink to a sliver to fit its frame at the full angle.
        degrees = turn * limits.rotate * min(1, 2 * min(size) / max(size))
        warp = Warp.within(size, mirror, degrees, 1 - abs(scale) * limits.shrink, (x, y))
    light = 1 + brightness * limits.brightness, 1 + contrast * limits.contrast
    return Variant(warp, *light, abs(noise) * limits.noise, noise_seed)
