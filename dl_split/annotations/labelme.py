"""LabelMe: a JSON file for each image, with shapes, or with flags that classify it."""

import json
import re

from dl_split.annotations.geometry import Warp, bounds
from dl_split.annotations.json_files import Json, is_numbers, name_in, parse_json
from dl_split.annotations.model import BrokenError, Edit, Objects, is_plain
from dl_split.annotations.sidecars import Sidecars
from dl_split.core.errors import UsageError
from dl_split.core.text_files import CodePage


class LabelMe(Sidecars):
    format, title, extension, is_upright = "labelme", "LabelMe", ".json", True

    def looks_right(self, start: str) -> bool:
        return bool(re.search(r'"(shapes|imageData)"\s*:', start))

    def objects(self, row: int) -> Objects:
        content = _parse(self.read(self.file_of[row]), self.code_page)
        shapes = content["shapes"]
        # Shapes with one group id are the parts of one object.
        parts = {(name_in(shape, "label"), name_in(shape, "group_id") or at) for at, shape in enumerate(shapes)}
        flags = [name.strip() for name, is_set in (content.get("flags") or {}).items() if is_set and name.strip()]
        has_points = any(shape.get("shape_type") in ("point", "points") for shape in shapes)
        return Objects(sorted(name for name, _ in parts) or flags, has_keypoints=has_points)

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
        points = shape.get("points")
        if not isinstance(points, list) or not all(is_numbers(point) and len(point) == 2 for point in points):
            raise BrokenError("its points are not pairs of numbers", f"shape {number}")
    return content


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
