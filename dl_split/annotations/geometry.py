"""Moving coordinates as the pixels of an augmented image move."""

import math
from collections.abc import Sequence
from typing import NamedTuple

Point = tuple[float, float]
Box = tuple[float, float, float, float]
"""Left, top, right and bottom."""


class Warp(NamedTuple):
    """Mirrors, turns, shrinks and shifts an image within its frame: `(x, y)` goes to `(ax + by + c, dx + ey + f)`.

    Nothing ever leaves the frame, so no object is cut and no label becomes wrong.
    """

    a: float
    b: float
    c: float
    d: float
    e: float
    f: float

    @classmethod
    def within(cls, size: tuple[int, int], mirror: Point, degrees: float, scale: float, place: Point) -> Warp:
        """`mirror` is 1 or -1 for each axis. `place` runs from -1 to 1 over the room that shrinking leaves."""
        (width, height), cos, sin = size, math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
        across, down = width * abs(cos) + height * abs(sin), width * abs(sin) + height * abs(cos)
        scale *= min(width / across, height / down)
        a, b, d, e = (scale * value for value in (cos * mirror[0], -sin * mirror[1], sin * mirror[0], cos * mirror[1]))
        centre_x = (width + place[0] * (width - scale * across)) / 2
        centre_y = (height + place[1] * (height - scale * down)) / 2
        return cls(a, b, centre_x - (a * width + b * height) / 2, d, e, centre_y - (d * width + e * height) / 2)

    @property
    def area_factor(self) -> float:
        return abs(self.a * self.e - self.b * self.d)

    def inverse(self) -> Warp:
        a, b, c, d, e, f = self
        det = a * e - b * d
        return Warp(e / det, -b / det, (b * f - c * e) / det, -d / det, a / det, (c * d - a * f) / det)

    def normalised(self, size: tuple[int, int]) -> Warp:
        """The same warp for coordinates that run from 0 to 1."""
        (width, height), (a, b, c, d, e, f) = size, self
        return Warp(a, b * height / width, c / width, d * width / height, e, f / height)

    def point(self, x: float, y: float) -> Point:
        return self.a * x + self.b * y + self.c, self.d * x + self.e * y + self.f

    def points(self, flat: Sequence[float]) -> list[float]:
        """Coordinates that are listed as x, y, x, y and so on."""
        return [value for x, y in zip(flat[::2], flat[1::2], strict=False) for value in self.point(x, y)]

    def box(self, left: float, top: float, right: float, bottom: float) -> Box:
        """The upright box around a box that was turned."""
        return bounds(self.points([left, top, right, top, right, bottom, left, bottom]))


def bounds(flat: Sequence[float]) -> Box:
    return min(flat[::2]), min(flat[1::2]), max(flat[::2]), max(flat[1::2])
