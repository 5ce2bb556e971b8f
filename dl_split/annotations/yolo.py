"""YOLO: a text file for each image, with a line for each box, polygon or pose."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from dl_split.annotations.geometry import Warp
from dl_split.annotations.model import (
    BrokenError,
    Drawn,
    Edit,
    Objects,
    Size,
    is_odd_box,
    is_plain,
    merge_classes,
    text_of,
)
from dl_split.annotations.pairing import ImageIndex
from dl_split.annotations.shapes import Form, Keypoint, Shape, outlined
from dl_split.annotations.sidecars import Sidecars
from dl_split.annotations.yolo_classes import MOST_CLASSES, ClassList, ClassLists
from dl_split.core.paths import folder_of, without_extension
from dl_split.core.text import as_number
from dl_split.core.text_files import CodePage

_OVERHANG = 0.01
"""How far outside 0 to 1 Ultralytics lets a coordinate be."""
_COMMAS_AS_SEPARATORS = re.compile(r"^[^\s;]*,|\.\d*\s*,|,\s")


class _Line(NamedTuple):
    number: int
    index_of_class: int
    values: list[float]
    written: list[str]
    confidence: float | None = None


class Yolo(Sidecars):
    format, title, extension, is_upright = "yolo", "YOLO", ".txt", True

    def __init__(self, root: Path, images: ImageIndex, files: Sequence[str], code_page: CodePage) -> None:
        super().__init__(root, images, files, code_page)
        lists = ClassLists(root, files, code_page)
        self._list_of = {
            folder: lists.for_folder(folder) for folder in sorted(set(map(folder_of, self.file_of.values())))
        }
        self.class_lists = list(dict.fromkeys(filter(None, self._list_of.values())))
        self.companions |= {classes.file for classes in self.class_lists}
        if not self.class_lists:
            self.remark = ", with classes by number since no data.yaml or classes.txt names them"
        self.declared_classes = [name for classes in self.class_lists for name in classes.names]
        self.keypoint_names = self.class_lists[0].keypoint_names if self.class_lists else []
        self.companions |= {file for file in files if file.lower().endswith(".data") and self.file_of}
        self.confidences = 0
        """How many `rewritten` has left out."""
        self._places: dict[ClassList | None, list[int]] = {}

    def looks_right(self, start: str) -> bool:
        return any(len(cells) >= 5 and None not in map(as_number, cells) for _, cells in _cells(start[:5000]))

    def usual_file(self, image: str) -> str:
        """Ultralytics' rule: the last `images` of the path becomes `labels`."""
        above, found, below = f"/{image}".rpartition("/images/")
        return without_extension(f"{above}/labels/{below}"[1:] if found else image) + self.extension

    def shapes(self, row: int, size: Size) -> Drawn:
        classes, shapes = self._list_of[folder_of(self.file_of[row])], []
        points = classes.keypoint_shape[0] if classes else 0
        for line in _parse(self.read(self.file_of[row]), classes):
            label, values = classes.names[line.index_of_class] if classes else str(line.index_of_class), line.values
            attributes = None if line.confidence is None else {"confidence": line.confidence}
            if len(values) > 4 and not points:
                shapes.append(
                    outlined(
                        label,
                        Form.POLYGON,
                        [[value * size[at % 2] for at, value in enumerate(values)]],
                        attributes=attributes,
                    )
                )
                continue
            left, top, right, bottom = _box(values)
            box = (left * size[0], top * size[1], right * size[0], bottom * size[1])
            keypoints = _keypoints(values, size, classes) if classes and points else []
            shapes.append(Shape(label, Form.BOX, box, (), None, keypoints, attributes))
        return Drawn(shapes)

    def objects(self, row: int) -> Objects:
        classes = self._list_of[folder_of(self.file_of[row])]
        lines = _parse(self.read(self.file_of[row]), classes)
        return Objects(
            [classes.names[line.index_of_class] if classes else str(line.index_of_class) for line in lines],
            [f"line {line.number}" for line in lines if len(line.values) == 4 and is_odd_box(*_box(line.values), 1, 1)],
            bool(classes and classes.keypoint_shape[0]),
            repeats=len(lines) - len({(line.index_of_class, *line.values) for line in lines}),
        )

    def number_classes(self, renaming: Mapping[str, str]) -> list[str]:
        """Settle the class indices that `rewritten` uses, and return the classes in their order."""
        lists: Sequence[ClassList | None] = self.class_lists or (None,)
        names, places = merge_classes((one.names if one else self._numbers_in_use() for one in lists), renaming)
        self._places = dict(zip(lists, places, strict=True))
        return names

    def rewritten(self, row: int, edit: Edit) -> bytes:
        if row not in self.file_of:
            return b""
        classes, data = self._list_of[folder_of(self.file_of[row])], self.read(self.file_of[row])
        written = []
        for line in _parse(data, classes):
            if (index := self._places[classes][line.index_of_class]) >= 0:
                cells = _warped(line.values, edit.warp.normalised(edit.size), classes) if edit.warp else line.written
                self.confidences += line.confidence is not None
                written.append([str(index), *cells])
        if is_plain(data) and written == [line.split() for line in data.decode().strip().splitlines()]:
            return data
        return "".join(" ".join(cells) + "\n" for cells in written).encode()

    def _numbers_in_use(self) -> list[str]:
        highest = 0
        for row in self.file_of:
            with suppress(BrokenError):
                highest = max([highest, *map(int, self.objects(row).classes)])
        return list(map(str, range(highest + 1)))


def _cells(text: str) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(text.splitlines(), 1):
        line = line.partition("#")[0].strip()
        if "," in line or ";" in line:
            # Labelling tools write decimal commas where that is the custom.
            line = line.replace(",", " " if _COMMAS_AS_SEPARATORS.search(line) else ".").replace(";", " ")
        if cells := line.split():
            yield number, cells


def _parse(data: bytes, classes: ClassList | None) -> list[_Line]:
    points, per_point = classes.keypoint_shape if classes else (0, 2)
    known = len(classes.names) if classes else MOST_CLASSES
    lines = []
    for number, cells in _cells(text_of(data, CodePage())):
        where = f"line {number}"
        try:
            index, *values = map(float, cells)
        except ValueError:
            raise BrokenError(f"'{' '.join(cells)[:60]}' is not a class index followed by numbers", where) from None
        # A model's own output has its confidence last.
        has_confidence = len(values) == 5 + points * per_point if points else len(values) >= 5 and len(values) % 2 == 1
        confidence = values.pop() if has_confidence and 0 <= values[-1] <= 1 else None
        is_shape = len(values) == 4 + points * per_point if points else len(values) >= 4 and len(values) % 2 == 0
        if not is_shape:
            kind = f"a box with {points} keypoints" if points else "a box (4) or a polygon (6, 8, ...)"
            raise BrokenError(f"{len(values)} numbers after the class are not {kind}", where)
        if not (index.is_integer() and 0 <= index < known):
            limit = f"{classes.file} names 0 to {known - 1}" if classes else "classes are numbered from 0"
            raise BrokenError(f"the class is {cells[0]}, but {limit}", where)
        coordinates = values[:4] if points else values
        if not math.isfinite(sum(values)) or min(coordinates) < -_OVERHANG or max(coordinates) > 1 + _OVERHANG:
            raise BrokenError("the coordinates are not between 0 and 1", where)
        lines.append(_Line(number, int(index), values, cells[1 : 1 + len(values)], confidence))
    return lines


def _keypoints(values: Sequence[float], size: Size, classes: ClassList) -> list[Keypoint]:
    per_point = classes.keypoint_shape[1]
    return [
        Keypoint(name, values[at] * size[0], values[at + 1] * size[1], per_point == 2 or values[at + 2] != 1)
        for name, at in zip(classes.keypoint_names, range(4, len(values), per_point), strict=False)
        if (values[at + 2] if per_point == 3 else max(values[at : at + 2]) > 0)
    ]


def _box(values: Sequence[float]) -> tuple[float, float, float, float]:
    x, y, width, height = values[:4]
    return x - width / 2, y - height / 2, x + width / 2, y + height / 2


def _warped(values: list[float], warp: Warp, classes: ClassList | None) -> list[str]:
    def cells(coordinates: Sequence[float]) -> list[str]:
        return [f"{min(max(value, 0), 1):.6f}" for value in coordinates]

    points, per_point = classes.keypoint_shape if classes else (0, 2)
    if len(values) > 4 and not points:
        return cells(warp.points(values))
    left, top, right, bottom = (min(max(side, 0), 1) for side in warp.box(*_box(values)))
    written = cells([(left + right) / 2, (top + bottom) / 2, right - left, bottom - top])
    for start in range(4, len(values), per_point):
        x, y, *visibility = values[start : start + per_point]
        is_marked = visibility != [0] and (x > 0 or y > 0)
        written += (*cells(warp.point(x, y) if is_marked else (x, y)), *(f"{value:g}" for value in visibility))
    return written
