"""Shapes as YOLO's lines. Ultralytics wants one kind of line in a whole data set."""

from collections.abc import Sequence

from dl_split.annotations.model import Size
from dl_split.annotations.shapes import Form, Shape, corners
from dl_split.annotations.writing.scheme import AREAS, Scheme


def is_pose(scheme: Scheme) -> bool:
    return bool(scheme.keypoints) and (scheme.keypoints != ["1"] or Form.POINTS not in scheme.forms)


def yolo_text(shapes: Sequence[Shape], size: Size, scheme: Scheme) -> bytes:
    (width, height), lines = size, []
    has_poses, has_outlines = is_pose(scheme), not scheme.forms.isdisjoint((Form.ORIENTED, Form.POLYGON))
    for shape in scheme.keeping(shapes, (*AREAS, *[Form.POINTS] * has_poses), lambda name, _: name == "iscrowd"):
        left, top, right, bottom = shape.box
        if shape.attributes and shape.attributes.get("iscrowd"):
            scheme.lost["crowds"] += 1
            continue
        if has_outlines and not has_poses:
            flat = _one_ring(shape.parts or [corners(shape.box)])
            numbers = [min(max(value / size[at % 2], 0), 1) for at, value in enumerate(flat)]
        else:
            scheme.lost["outlines, which became boxes"] += bool(shape.parts)
            numbers = [
                (left + right) / 2 / width,
                (top + bottom) / 2 / height,
                (right - left) / width,
                (bottom - top) / height,
            ]
            if min(numbers) < 0 or max(numbers) > 1:  # Ultralytics would drop the whole image.
                left, top, right, bottom = (min(max(side / size[at % 2], 0), 1) for at, side in enumerate(shape.box))
                numbers = [(left + right) / 2, (top + bottom) / 2, abs(right - left), abs(bottom - top)]
        cells = [f"{number:.6f}" for number in numbers]
        for x, y, seen in scheme.triples(shape) if has_poses else ():
            cells += (f"{min(max(x / width, 0), 1):.6f}", f"{min(max(y / height, 0), 1):.6f}", str(seen))
        lines.append(f"{scheme.index(shape.label)} {' '.join(cells)}\n")
    return "".join(lines).encode()


def _one_ring(parts: Sequence[Sequence[float]]) -> list[float]:
    """Several pieces become one, joined by lines that go there and back and so have no area."""
    if len(parts) == 1:
        return list(parts[0])
    return [value for part in parts for value in (*part, *part[:2], *parts[0][:2])]
