"""CVAT for images: one XML file, with an element for each image."""

import re
from collections.abc import Iterator
from copy import copy
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

from dl_split.annotations.bitmaps import from_runs
from dl_split.annotations.documents import Documents, Told
from dl_split.annotations.geometry import bounds
from dl_split.annotations.model import BrokenError, Size, declared_size
from dl_split.annotations.shapes import Bitmap, Form, Keypoint, Shape, ellipse, outlined, pointed, turned_box
from dl_split.annotations.xml_files import parse_xml
from dl_split.core.shelf import Shelved, taken
from dl_split.core.text_files import read_bytes


class Cvat(Documents):
    format, title, extensions = "cvat", "CVAT", (".xml",)

    def looks_right(self, start: str) -> bool:
        return (
            bool(re.search(r"<annotations[\s>]", start) and re.search(r"<(version|image|meta)[\s>]", start))
            and "<track" not in start
        )

    def records(self, file: Path) -> Iterator[Told]:
        kept: dict[Element, Element | Shelved[Element]] = {}

        def shelve(element: Element) -> None:
            if element.tag == "image":
                kept[element] = self.shelf.put(copy(element), 1 + len(element))
                element.clear()

        top = parse_xml(read_bytes(file), self.code_page, shelve)
        labels = (label for label in top.iterfind("meta//labels/label") if label.find("parent") is None)
        self.declared_classes += [name for label in labels if (name := label.findtext("name", "").strip())]
        subset = top.findtext("meta/*/subset", "").strip()
        if top.find("track") is not None:
            raise BrokenError("it is CVAT for video, with tracks. Export it as CVAT for images")
        for image in map(taken, map(kept.pop, top.iterfind("image"))):
            size = declared_size(image.get("width"), image.get("height"))
            yield Told([image.attrib["name"]], image, image.get("subset", subset), size)

    def shapes_in(self, content: Element, size: Size) -> Iterator[Shape]:
        for element in content:
            if element.get("outside") != "1":
                yield _shape(element)


def _shape(element: Element) -> Shape:
    def numbers(*names: str) -> list[float]:
        return [float(element.attrib[name]) for name in names]

    attributes: dict[str, Any] = {one.get("name", ""): _typed(one.text or "") for one in element.iterfind("attribute")}
    attributes |= {"occluded": True} if element.get("occluded") == "1" else {}
    label, degrees = element.get("label", "").strip(), float(element.get("rotation", 0))
    match element.tag:
        case "tag":
            return Shape(label, Form.TAG, attributes=attributes)
        case "box":
            left, top, right, bottom = numbers("xtl", "ytl", "xbr", "ybr")
            return turned_box(label, (left, top, right, bottom), degrees, attributes=attributes)
        case "polygon" | "polyline":
            return outlined(
                label,
                Form.POLYGON if element.tag == "polygon" else Form.LINE,
                [_points(element)],
                attributes=attributes,
            )
        case "ellipse":
            x, y, across, down = numbers("cx", "cy", "rx", "ry")
            return ellipse(label, (x, y), (across, down), degrees, attributes=attributes)
        case "points":
            flat = _points(element)
            return pointed(
                label,
                [Keypoint(str(at // 2 + 1), flat[at], flat[at + 1]) for at in range(0, len(flat), 2)],
                attributes=attributes,
            )
        case "skeleton":
            joints = (one for one in element.iterfind("points") if one.get("outside") != "1")
            keypoints = [
                Keypoint(one.attrib["label"], _points(one)[0], _points(one)[1], one.get("occluded") != "1")
                for one in joints
            ]
            return pointed(label, keypoints, attributes=attributes)
        case "mask":
            left, top, width, height = map(round, numbers("left", "top", "width", "height"))
            runs = list(map(int, element.attrib["rle"].split(",")))
            # Some versions count the box's last row and column, and some do not.
            extra = int(sum(runs) == (width + 1) * (height + 1))
            box = (left, top, left + width + extra, top + height + extra)
            return Shape(
                label,
                Form.MASK,
                box,
                (),
                lambda: Bitmap(from_runs(runs, height + extra, width + extra), left, top),
                (),
                attributes,
            )
    # A cuboid is the outline around its corners.
    flat = [float(value) for name, value in element.attrib.items() if re.fullmatch(r"[xy][tb][lr][12]", name)]
    return Shape(label, Form.BOX, bounds(flat), attributes=attributes | {"cuboid": True})


def _points(element: Element) -> list[float]:
    flat = list(map(float, re.split("[;,]", element.attrib["points"].strip(" ;"))))
    if len(flat) % 2:
        raise ValueError("a point lacks its y")
    return flat


def _typed(text: str) -> str | bool:
    return {"true": True, "false": False}.get(text, text)
