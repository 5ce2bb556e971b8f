"""Pascal VOC: an XML file for each image."""

import math
import re
from collections.abc import Iterable
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from dl_split.annotations.geometry import Warp
from dl_split.annotations.model import (
    BrokenError,
    Drawn,
    Edit,
    Objects,
    Size,
    declared_size,
    is_odd_box,
    is_plain,
)
from dl_split.annotations.shapes import Form, Shape, outlined, turned_box
from dl_split.annotations.sidecars import Sidecars
from dl_split.annotations.xml_files import parse_xml
from dl_split.core.errors import UsageError
from dl_split.core.text_files import CodePage

FIRST_PIXEL = 1
"""VOC counts pixels from 1, and a box holds both its first pixel and its last."""
_SIDES = ("xmin", "ymin", "xmax", "ymax")


class Voc(Sidecars):
    format, title, extension = "voc", "Pascal VOC", ".xml"

    def looks_right(self, start: str) -> bool:
        return bool(re.search(r"<annotation[\s>/]|<!DOCTYPE annotation\b", start, re.IGNORECASE))

    def objects(self, row: int) -> Objects:
        data = self.read(self.file_of[row])
        return _objects(_parse(data, self.code_page), data)

    def shapes(self, row: int, size: Size) -> Drawn:
        data = self.read(self.file_of[row])
        objects = _objects(top := _parse(data, self.code_page), data)
        return Drawn(list(map(_shape, objects.classes, _children(top, "object"), strict=True)), objects.size)

    def rewritten(self, row: int, edit: Edit) -> bytes:
        data = self.read(self.file_of[row]) if row in self.file_of else _without_objects(edit.size)
        top = _parse(data, self.code_page)
        names = _objects(top, data).classes
        is_renamed = any(edit.renaming.get(name, name) != name for name in names)
        named_image = _first(top, "filename")
        if is_plain(data) and not (is_renamed or edit.warp) and _text(named_image) == edit.image_name:
            return data
        (SubElement(top, "filename") if named_image is None else named_image).text = edit.image_name
        for element, name in zip(_children(top, "object"), names, strict=True):
            if new_name := edit.renaming.get(name, name):
                _children(element, "name")[0].text = new_name
            else:
                top.remove(element)
        if edit.warp:
            _warp(top, edit.warp, self.file_of.get(row, ""))
        return ElementTree.tostring(top, "unicode").encode("utf-8", "xmlcharrefreplace") + b"\n"


def _parse(data: bytes, code_page: CodePage) -> Element:
    if _tag(top := parse_xml(data, code_page)) != "annotation":
        raise BrokenError(f"it holds <{top.tag}>, not <annotation>")
    return top


def _objects(top: Element, data: bytes) -> Objects:
    def where(position: int) -> str:
        text = re.sub(r"(?s)<!--.*?-->", lambda comment: "\n" * comment[0].count("\n"), data.decode("latin-1"))
        text = text.replace("\0", "")
        starts = [tag.start() for tag in re.finditer(r"(?i)<(\w+:)?object[\s>/]", text)]
        return f"line {1 + text.count(chr(10), 0, starts[position])}"

    size = _first(top, "size")
    width, height = (_number(size, side) or 0 for side in ("width", "height"))
    names, odd, boxes = [], [], []
    for position, element in enumerate(_children(top, "object")):
        if not (name := _text(_first(element, "name"))):
            raise BrokenError("an object has no name", where(position))
        names.append(name)
        if (box := _first(element, "bndbox")) is not None:
            left, upper, right, lower = (_number(box, side) for side in _SIDES)
            if left is None or upper is None or right is None or lower is None:
                raise BrokenError(f"the box of '{name}' needs a number in each of {', '.join(_SIDES)}", where(position))
            boxes.append((name, left, upper, right, lower))
            if is_odd_box(left, upper, right, lower, width, height):
                odd.append(where(position))
    return Objects(names, odd, False, declared_size(width, height), len(boxes) - len(set(boxes)))


def _shape(label: str, element: Element) -> Shape:
    def numbers(parent: Element | None, tags: Iterable[str]) -> list[float]:
        return [(_number(parent, tag) or 0) - FIRST_PIXEL for tag in tags]

    attributes = {
        flag: True for flag in ("truncated", "difficult", "occluded") if element.findtext(flag, "").strip() == "1"
    }
    attributes |= {"part": True} if element.find("part") is not None else {}
    if (turned := _first(element, "robndbox")) is not None:
        (x, y), (width, height, angle) = (
            numbers(turned, ("cx", "cy")),
            (_number(turned, tag) or 0 for tag in ("w", "h", "angle")),
        )
        return turned_box(
            label,
            (x - width / 2, y - height / 2, x + width / 2, y + height / 2),
            math.degrees(angle),
            attributes=attributes,
        )
    parts = [
        numbers(one, (f"{axis}{at + 1}" for at in range(len(one) // 2) for axis in "xy"))
        for one in _children(element, "polygon")
        if _first(one, "x3") is not None
    ]
    shape = (
        outlined(label, Form.POLYGON, parts, attributes=attributes)
        if parts
        else Shape(label, Form.TAG, attributes=attributes)
    )
    if (box := _first(element, "bndbox")) is None:
        return shape
    (left, upper), (right, lower) = numbers(box, _SIDES[:2]), (_number(box, side) or 0 for side in _SIDES[2:])
    return shape._replace(form=Form.POLYGON if parts else Form.BOX, box=(left, upper, right, lower))


def _warp(top: Element, warp: Warp, file: str) -> None:
    for element in top.iter():
        if _tag(element) == "robndbox":
            raise UsageError(
                f"{file} has rotated boxes, which cannot follow a change of geometry.",
                "Add --flip none --rotate 0 --shrink 0.",
            )
        # Beside boxes, tools add points as <x> and <y>, and polygons as <x1>, <y1>, <x2> and so on.
        points = [(tag, "y" + tag[1:]) for tag in map(_tag, element) if re.fullmatch(r"x\d*", tag)]
        for tags in [_SIDES] if _tag(element) == "bndbox" else points:
            values = [value for tag in tags if (value := _number(element, tag)) is not None]
            if len(values) == len(tags):
                moved = warp.box(*values) if tags == _SIDES else warp.points(values)
                for tag, value in zip(tags, moved, strict=True):
                    _children(element, tag)[0].text = str(round(value))


def _without_objects(size: tuple[int, int]) -> bytes:
    sides = f"<width>{size[0]}</width><height>{size[1]}</height>"
    return f"<annotation>\n\t<filename/>\n\t<size>{sides}</size>\n</annotation>".encode()


def _tag(element: Element) -> str:
    """In lower case and without a namespace. A comment has none."""
    return element.tag.rpartition("}")[2].lower() if isinstance(element.tag, str) else ""


def _children(parent: Element | None, tag: str) -> list[Element]:
    return [] if parent is None else [child for child in parent if _tag(child) == tag]


def _first(parent: Element | None, tag: str) -> Element | None:
    exact = None if parent is None else parent.find(tag)
    return next(iter(_children(parent, tag)), None) if exact is None else exact


def _text(element: Element | None) -> str:
    return "" if element is None else (element.text or "").strip()


def _number(parent: Element | None, tag: str) -> float | None:
    try:
        value = float(_text(_first(parent, tag)).replace(",", "."))
    except ValueError:
        return None
    return value if math.isfinite(value) else None
