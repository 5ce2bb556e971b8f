"""Shapes as LabelMe's JSON. The pieces and keypoints of one object share a group id."""

import json
from collections.abc import Mapping, Sequence

from dl_split.annotations.json_files import Json
from dl_split.annotations.model import Size
from dl_split.annotations.shapes import Form, Shape
from dl_split.annotations.writing.scheme import Scheme

_TYPES = {Form.BOX: "rectangle", Form.ORIENTED: "polygon", Form.POLYGON: "polygon", Form.LINE: "linestrip"}


def labelme_text(shapes: Sequence[Shape], name: str, size: Size, scheme: Scheme) -> bytes:
    entries, tags = [], {}
    for number, shape in enumerate(scheme.keeping(shapes, tuple(Form), lambda _, value: value is True), 1):
        if shape.form == Form.TAG:
            tags[shape.label] = True
            continue
        flags = {key: True for key, value in (shape.attributes or {}).items() if value is True}
        if shape.form == Form.POINTS and [one.name for one in shape.keypoints] == ["1"]:
            entries.append(_entry(shape.label, "point", shape.box[:2], None, flags))
            continue
        group = number if len(shape.parts) > 1 or shape.keypoints else None
        entries += (
            _entry(shape.label, _TYPES.get(shape.form, "rectangle"), part, group, flags)
            for part in shape.parts or [shape.box]
        )
        entries += (
            _entry(one.name, "point", (one.x, one.y), group, {} if one.is_visible else {"occluded": True})
            for one in shape.keypoints
        )
    content = {"version": "5.0.0", "flags": tags, "shapes": entries, "imagePath": name, "imageData": None}
    return json.dumps(content | {"imageHeight": size[1], "imageWidth": size[0]}).encode() + b"\n"


def _entry(label: str, kind: str, flat: Sequence[float], group: int | None, flags: Mapping[str, bool]) -> Json:
    points = [[round(x, 2), round(y, 2)] for x, y in zip(flat[::2], flat[1::2], strict=True)]
    return {"label": label, "points": points, "group_id": group, "shape_type": kind, "flags": flags}
