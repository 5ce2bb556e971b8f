"""LabelMe: a JSON file for each image, with shapes, or with flags that classify it."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Iterator

from dl_split.annotations.bitmaps import from_png
from dl_split.annotations.geometry import Warp, bounds
from dl_split.annotations.json_files import Json, is_numbers, name_in, parse_json, with_numbers
from dl_split.annotations.model import MALFORMED, BrokenError, Drawn, Edit, Objects, Size, declared_size, is_plain
from dl_split.annotations.shapes import Bitmap, Form, Keypoint, Shape, corners, ellipse, outlined, pointed
from dl_split.annotations.sidecars import Sidecars
from dl_split.core.errors import UsageError
from dl_split.core.text_files import CodePage

_POINTS = ("point", "points")


class LabelMe(Sidecars):
    format, title, extension, is_upright = "labelme", "LabelMe", ".json", True

    def looks_right(self, start: str) -> bool:
        return bool(re.search(r'"(shapes|imageData)"\s*:', start))

    def objects(self, row: int) -> Objects:
        content = _parse(self.read(self.file_of[row]), self.code_page)
        objects = _grouped(content["shapes"])
        has_points = any(shape.get("shape_type") in _POINTS for shape in content["shapes"])
        repeats = len(objects) - len({(label, str([one["points"] for one in parts])) for label, parts, _ in objects})
        return Objects(
            sorted(label for label, _, _ in objects) or _flags(content), (), has_points, _size(content), repeats
        )

    def shapes(self, row: int, size: Size) -> Drawn:
        content = _parse(self.read(self.file_of[row]), self.code_page)
        try:
            shapes = [shape for one in _grouped(content["shapes"]) for shape in _shapes(*one)]
        except MALFORMED:
            raise BrokenError("a shape has too few points") from None
        return Drawn(shapes + [Shape(name, Form.TAG) for name in _flags(content)], _size(content))

    def rewritten(self, row: int, edit: Edit) -> bytes:
        data = self.read(self.file_of[row]) if row in self.file_of else _without_shapes(edit.size)
        content = _parse(data, self.code_page)
        new: Json = content | {"imagePath": edit.image_name, "shapes": []}
        # LabelMe prefers an embedded picture to the file beside it.
        new["imageData"] = None if edit.has_new_pixels else content.get("imageData")
        for shape in content["shapes"]:
            if name := edit.renaming.get(name_in(shape, "label"), shape["label"]):
                points = _warped(shape, edit.warp, self.file_of[row]) if edit.warp else shape["points"]
                new["shapes"].append(shape | {"label": name, "points": points})
        if flags := content.get("flags"):
            set_last = sorted(flags.items(), key=lambda flag: bool(flag[1])) if edit.renaming else flags.items()
            new["flags"] = {name: value for old, value in set_last if (name := edit.renaming.get(old, old))}
        return data if new == content and is_plain(data) else json.dumps(new, indent=2).encode() + b"\n"


def _parse(data: bytes, code_page: CodePage) -> Json:
    content = parse_json(data, code_page)
    if not isinstance(content, dict) or not isinstance(content.get("shapes"), list):
        raise BrokenError("it has no list of shapes")
    if not isinstance(content.get("flags") or {}, dict):
        raise BrokenError("its flags are not names with true or false")
    for number, shape in enumerate(content["shapes"], 1):
        if not name_in(shape, "label"):
            raise BrokenError("it has no label", f"shape {number}")
        points = shape["points"] = with_numbers(shape.get("points"))
        if not isinstance(points, list) or not all(is_numbers(point) and len(point) == 2 for point in points):
            raise BrokenError("its points are not pairs of numbers", f"shape {number}")
    return content


def _flags(content: Json) -> list[str]:
    return [name.strip() for name, is_set in (content.get("flags") or {}).items() if is_set and name.strip()]


def _size(content: Json) -> Size | None:
    return declared_size(content.get("imageWidth"), content.get("imageHeight"))


def _grouped(shapes: list[Json]) -> list[tuple[str, list[Json], list[Json]]]:
    """Each object's label, parts and keypoints. Shapes with one group id are parts, and points beside them
    keypoints."""
    owner = {
        name_in(one, "group_id"): name_in(one, "label")
        for one in reversed(shapes)
        if one.get("shape_type") not in _POINTS
    }
    objects: dict[tuple[str, str | int], tuple[list[Json], list[Json]]] = defaultdict(lambda: ([], []))
    for at, shape in enumerate(shapes):
        group = name_in(shape, "group_id")
        is_keypoint = bool(group) and group in owner and shape.get("shape_type") in _POINTS
        objects[owner[group] if is_keypoint else name_in(shape, "label"), group or at][is_keypoint].append(shape)
    return [(label, *members) for (label, _), members in objects.items()]


def _shapes(label: str, parts: list[Json], points: list[Json]) -> Iterator[Shape]:
    keypoints = [
        Keypoint(
            name_in(one, "label"),
            one["points"][0][0],
            one["points"][0][1],
            not (one.get("flags") or {}).get("occluded"),
        )
        for one in points
    ]
    drawn = [_shape(label, part) for part in parts]
    if len(drawn) > 1 and all(one.form in (Form.BOX, Form.POLYGON) for one in drawn):
        drawn = [
            outlined(
                label,
                Form.POLYGON,
                [part for one in drawn for part in one.parts or [corners(one.box)]],
                attributes=drawn[0].attributes,
            )
        ]
    yield drawn[0]._replace(keypoints=keypoints) if keypoints else drawn[0]
    yield from drawn[1:]


def _shape(label: str, shape: Json) -> Shape:
    flat, kind = [value for point in shape["points"] for value in point], shape.get("shape_type") or "polygon"
    attributes = {name: True for name, is_set in (shape.get("flags") or {}).items() if is_set}
    if kind == "rectangle":
        return Shape(label, Form.BOX, bounds(flat), attributes=attributes)
    if kind == "circle":
        radius = math.dist(flat[:2], flat[2:4])
        return ellipse(label, (flat[0], flat[1]), (radius, radius), attributes=attributes)
    if kind in _POINTS:
        return pointed(
            label, [Keypoint(str(at), x, y) for at, (x, y) in enumerate(shape["points"], 1)], attributes=attributes
        )
    if kind == "mask":
        left, top, *_ = box = bounds(flat)
        return Shape(label, Form.MASK, box, (), lambda: Bitmap(from_png(shape["mask"]), left, top), (), attributes)
    form = (
        Form.LINE
        if kind in ("line", "linestrip") or len(flat) < 6
        else Form.POLYGON
        if kind == "polygon"
        else Form.ORIENTED
    )
    return outlined(label, form, [flat], attributes=attributes)


def _warped(shape: Json, warp: Warp, file: str) -> list[list[float]]:
    kind, flat = shape.get("shape_type"), [value for point in shape["points"] for value in point]
    if kind == "mask":
        raise UsageError(
            f"{file} has a shape of the type mask, which cannot follow a change of geometry.",
            "Add --flip none --rotate 0 --shrink 0.",
        )
    if kind == "rectangle" and flat:
        left, top, right, bottom = warp.box(*bounds(flat))
        flat = [left, top, right, bottom] if len(flat) == 4 else [left, top, right, top, right, bottom, left, bottom]
    else:
        flat = warp.points(flat)
    return [[round(x, 2), round(y, 2)] for x, y in zip(flat[::2], flat[1::2], strict=True)]


def _without_shapes(size: tuple[int, int]) -> bytes:
    return json.dumps(
        {"version": "5.0.0", "flags": {}, "shapes": [], "imageWidth": size[0], "imageHeight": size[1]}
    ).encode()
