"""The properties in which images are compared, and the words for them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dl_split.core.columns import Bools, Floats


@dataclass(frozen=True, slots=True)
class Trait:
    name: str
    title: str
    less: str
    more: str
    least_share: float = 0.05
    least_step: float = 0.0001
    """A difference matters from this step on, and from `least_share` of the usual value."""
    unit: str = ""

    def margin(self, usual: Floats) -> Floats:
        return np.maximum(self.least_step, self.least_share * np.abs(usual))

    def spell(self, value: float) -> str:
        if self.unit:
            return f"{round(value):,}{self.unit}"
        return f"{value if self.least_share else round(value, 3) + 0.0:.3g}"


TRAITS = {
    trait.name: trait
    for trait in (
        Trait("brightness", "brightness", "darker", "brighter"),
        Trait("size", "size", "smaller", "larger", unit=" px"),
        Trait("aspect", "aspect ratio", "narrower", "wider"),
        Trait("part_scale", "part scale", "smaller in the frame", "larger in the frame"),
        Trait("part_rotation", "part rotation", "turned clockwise", "turned anticlockwise", 0, 5, "°"),
        Trait("warmth", "warmth", "bluer", "redder", 0, 0.01),
        Trait("tint", "tint", "more magenta", "greener", 0, 0.01),
        Trait("saturation", "saturation", "greyer", "more colourful", 0, 0.01),
        Trait("sharpness", "sharpness", "more blurred", "sharper"),
        Trait("contrast", "contrast", "lower in contrast", "higher in contrast"),
        Trait("background_level", "background", "darker in the background", "brighter in the background", 0.05, 0.004),
    )
}
"""Causes come before their effects: a darker picture also has less contrast, and a darker background."""


def trait_values(measured: NDArray[np.void], usual: Bools) -> dict[str, Floats]:
    """Each trait of each image. Angles are spelled within a quarter turn of those of the `usual` images."""
    width, height = (np.maximum(measured[side], 1).astype(np.float64) for side in ("width", "height"))
    derived = {"size": np.sqrt(width * height), "aspect": width / height}
    values = {name: derived[name] if name in derived else measured[name].astype(np.float64) for name in TRAITS}
    degrees = values["part_rotation"]
    # An axis is the same after half a turn, so 89 and -89 degrees are neighbours.
    doubled = np.radians(2 * degrees[usual & ~np.isnan(degrees)])
    centre = round(np.degrees(np.arctan2(np.sin(doubled).sum(), np.cos(doubled).sum())) / 2)
    values["part_rotation"] = degrees - 180 * np.round((degrees - centre) / 180)
    return values
