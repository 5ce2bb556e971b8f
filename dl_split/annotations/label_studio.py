"""Label Studio's exports: JSON, and the flat JSON-MIN and CSV. Coordinates are percentages of the image."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from dl_split.annotations.bitmaps import from_brush
from dl_split.annotations.documents import Documents, Told
from dl_split.annotations.json_files import Json, parse_json
from dl_split.annotations.model import Size, declared_size
from dl_split.annotations.shapes import Bitmap, Form, Keypoint, Shape, ellipse, outlined, pointed, turned_box
from dl_split.core.delimited import SPREADSHEET_SEPARATORS, header_name, parse_rows
from dl_split.core.shelf import taken
from dl_split.core.text_files import decode, read_bytes

_UPLOAD_PREFIX = re.compile(r"(?<=/)[0-9a-f]{8}-(?=[^/]+$)")
_OWN_KEYS = {"id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement"}
_TASK_KEYS = {"annotation_id", "annotations"}
_OBJECTS_IN_A_TASK = 10
_PICTURE = re.compile(r"\.(jpe?g|png|bmp|tiff?|webp|gif)(\?|&|$)", re.IGNORECASE)


class LabelStudio(Documents):
    format, title, extensions = "label-studio", "Label Studio", (".json", ".csv", ".tsv")

    def looks_right(self, start: str) -> bool:
        is_full = re.search(r'"(from_name|was_cancelled|file_upload|total_annotations)"\s*:', start)
        return bool(is_full or (re.search("(?i)annotation.id", start) and re.search("(?i)annotator|lead.time", start)))

    def records(self, file: Path) -> Iterator[Told]:
        if file.suffix.lower() == ".json":
            content = parse_json(
                read_bytes(file),
                self.code_page,
                lambda one: self.shelf.put(one, _OBJECTS_IN_A_TASK) if one.keys() & _TASK_KEYS else one,
            )
            tasks = content if isinstance(content, list) else [content]
        else:
            rows = parse_rows(
                decode(read_bytes(file), file, self.code_page),
                file,
                lambda cell: cell.lower() in _OWN_KEYS,
                SPREADSHEET_SEPARATORS,
            )
            start = next(at for at, row in enumerate(rows) if "annotation_id" in map(header_name, row))
            tasks = [
                dict(zip(map(header_name, rows[start]), map(_from_cell, row), strict=False))
                for row in rows[start + 1 :]
                if row != rows[start]
            ]
        answers = cache(lambda: _columns_of_answers(map(taken, tasks)))
        for task in map(taken, tasks):
            if isinstance(inner := taken(task.get("task")), dict):  # Cloud storage turns the two inside out.
                task = inner | {"annotations": [task]}
            is_full = isinstance(task.get("data"), dict)
            fields = task["data"] if is_full else task
            if url := next(
                (value for value in fields.values() if isinstance(value, str) and _PICTURE.search(value)), ""
            ):
                regions = _of_full_task(task) if is_full else _of_flat_task(task, answers())
                sized = next((one for one in regions or () if "original_width" in one), {})
                subset = next(
                    (value for key, value in fields.items() if key in ("split", "subset") and isinstance(value, str)),
                    "",
                )
                yield Told(
                    _names(url),
                    regions,
                    subset,
                    declared_size(sized.get("original_width"), sized.get("original_height")),
                )

    def shapes_in(self, content: list[Json], size: Size) -> Iterator[Shape]:
        for region in content:
            labels = [name for key, names in region.items() if key.endswith("labels") for name in names]
            for label in labels:
                yield _shape(str(label).strip(), region, size)
            chosen = [*region.get("choices", ()), *(path[-1] for path in region.get("taxonomy", ()))]
            if not labels and "x" not in region and "points" not in region:
                yield from (Shape(str(name).strip(), Form.TAG) for name in chosen)
            elif not labels:
                yield _shape(str(chosen[0]) if chosen else "", region, size)


def _names(url: str) -> list[str]:
    """An upload gains a random prefix. A local file is named in the query."""
    local = re.search(r"[?&]d=([^&]+)", url)
    path = "/" + (local[1] if local else url.partition("?")[0])
    return list(dict.fromkeys([path.lstrip("/"), _UPLOAD_PREFIX.sub("", path).lstrip("/")]))


def _of_full_task(task: Json) -> list[Json] | None:
    """The regions of the annotation that is marked as the truth, or else of the latest."""
    done = [one for one in task.get("annotations") or task.get("completions") or () if not one.get("was_cancelled")]
    if not done:
        return None
    regions: dict[Any, Json] = {}
    chosen = max(reversed(done), key=lambda one: (bool(one.get("ground_truth")), str(one.get("updated_at", ""))))
    for at, result in enumerate(chosen["result"]):
        if "value" in result:  # A region, its label and its choices may be three results with one id.
            sizes = {key: value for key, value in result.items() if key.startswith("original_")}
            regions.setdefault(result.get("id", at), {}).update(result["value"] | sizes)
    return list(regions.values())


def _columns_of_answers(tasks: Iterable[Json]) -> list[str]:
    """In a flat export, answers stand beside the task's own data. Regions are plain to see; a choice is mere text."""
    structured, values = set[str](), defaultdict[str, set[str]](set)
    for task in tasks:
        for key in task.keys() - _OWN_KEYS:
            if isinstance(task[key], list | dict):
                structured.add(key)
            elif not structured:
                values[key].add(str(task[key]))
    words = [key for key in values.keys() - {"split", "subset"} if not any(map(_PICTURE.search, values[key]))]
    words.sort(key=lambda key: (not re.search("choice|label|class", key), len(values[key]), key))
    return sorted(structured) or words[:1]


def _of_flat_task(task: Json, answers: Sequence[str]) -> list[Json] | None:
    if task.get("annotation_id") in (None, ""):
        return None
    values = [task[key] for key in answers if task.get(key) not in (None, "")]
    regions = (region for value in values for region in (value if isinstance(value, list) else [value]))
    return [region if isinstance(region, dict) else {"choices": [region]} for region in regions]


def _from_cell(cell: str) -> Any:
    return json.loads(cell) if re.match(r'\s*(\[\s*[{"\]]|\{\s*")', cell) else cell.strip()


def _shape(label: str, region: Json, size: Size) -> Shape:
    across, down = size[0] / 100, size[1] / 100
    if "rle" in region:
        return Shape(
            label, Form.MASK, (0, 0, *size), bitmap=lambda: Bitmap(from_brush(region["rle"], size[1], size[0]))
        )
    if "points" in region:
        flat = [value for x, y in region["points"] for value in (float(x) * across, float(y) * down)]
        return outlined(label, Form.POLYGON, [flat])
    x, y, degrees = float(region["x"]) * across, float(region["y"]) * down, float(region.get("rotation") or 0)
    if "radiusX" in region:
        return ellipse(label, (x, y), (float(region["radiusX"]) * across, float(region["radiusY"]) * down), degrees)
    if "height" not in region:
        return pointed(label, [Keypoint("1", x, y)])
    return turned_box(
        label, (x, y, x + float(region["width"]) * across, y + float(region["height"]) * down), degrees, (x, y)
    )
