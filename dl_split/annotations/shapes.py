"""The one model that every format is converted through: an object's geometry in the pixels of its upright image."""

import math
from collections.abc import Callable, Mapping, Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from dl_split.annotations.geometry import Box, Point, Warp, bounds

_ELLIPSE_POINTS = 32


class Form(StrEnum):
    BOX = "box"
    ORIENTED = "oriented box"
    POLYGON = "polygon"
    MASK = "mask"
    LINE = "line"
    POINTS = "point"
    TAG = "tag"
    """A class of the whole image."""


class Keypoint(NamedTuple):
    name: str
    x: float
    y: float
    is_visible: bool = True


class Bitmap(NamedTuple):
    """A mask, and where its first pixel lies."""

    pixels: Any
    left: float = 0
    top: float = 0


class Shape(NamedTuple):
    """A pixel is a unit square, and (0, 0) is the image's top left corner."""

    label: str
    form: Form
    box: Box = (0, 0, 0, 0)
    parts: Sequence[Sequence[float]] = ()
    """Of an oriented box, a polygon or a line: x, y, x, y and so on."""
    bitmap: Callable[[], Bitmap] | None = None
    """Decoded only when it is needed."""
    keypoints: Sequence[Keypoint] = ()
    attributes: Mapping[str, Any] | None = None
    """Whatever else is said of it, such as `iscrowd`, `difficult` or `confidence`."""


def outlined(label: str, form: Form, parts: Sequence[Sequence[float]], **more: Any) -> Shape:
    return Shape(label, form, bounds([value for part in parts for value in part]), parts, **more)


def turned_box(label: str, box: Box, degrees: float, pivot: Point | None = None, **more: Any) -> Shape:
    """Turned clockwise about a point, or about its centre."""
    if not degrees % 360:
        return Shape(label, Form.BOX, box, **more)
    pivot = pivot or ((box[0] + box[2]) / 2, (box[1] + box[3]) / 2)
    return outlined(label, Form.ORIENTED, [_turning(degrees, pivot).points(corners(box))], **more)


def ellipse(label: str, centre: Point, radii: Point, degrees: float = 0, **more: Any) -> Shape:
    angles = (2 * math.pi * step / _ELLIPSE_POINTS for step in range(_ELLIPSE_POINTS))
    flat = [v for a in angles for v in (centre[0] + radii[0] * math.cos(a), centre[1] + radii[1] * math.sin(a))]
    return outlined(label, Form.POLYGON, [_turning(degrees, centre).points(flat)], **more)


def pointed(label: str, keypoints: Sequence[Keypoint], **more: Any) -> Shape:
    box = bounds([value for point in keypoints for value in point[1:3]] or [0, 0])
    return Shape(label, Form.POINTS, box, keypoints=keypoints, **more)


def corners(box: Box) -> list[float]:
    left, top, right, bottom = box
    return [left, top, right, top, right, bottom, left, bottom]


def _turning(degrees: float, pivot: Point) -> Warp:
    (x, y), cos, sin = pivot, math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return Warp(cos, -sin, x - cos * x + sin * y, sin, cos, y - sin * x - cos * y)


def moved(shape: Shape, warp: Warp) -> Shape:
    """A mask must have been traced first."""
    parts = [warp.points(part) for part in shape.parts]
    keypoints = [Keypoint(one.name, *warp.point(one.x, one.y), one.is_visible) for one in shape.keypoints]
    is_turned = bool((warp.a or warp.e) and (warp.b or warp.d))
    box = bounds([value for part in parts for value in part]) if parts and is_turned else warp.box(*shape.box)
    return shape._replace(box=box, parts=parts, keypoints=keypoints, bitmap=None)
