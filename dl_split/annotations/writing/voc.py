"""Shapes as Pascal VOC, which counts whole pixels from 1."""

import html
import re
from collections.abc import Sequence

from dl_split.annotations.model import Size
from dl_split.annotations.shapes import Shape
from dl_split.annotations.voc import FIRST_PIXEL
from dl_split.annotations.writing.scheme import AREAS, Scheme

_FLAGS = ("truncated", "difficult", "occluded")
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff]")


def voc_text(shapes: Sequence[Shape], name: str, size: Size, scheme: Scheme) -> bytes:
    lines = ["<annotation>", "\t<folder>JPEGImages</folder>", f"\t<filename>{_text(name)}</filename>"]
    lines.append(f"\t<size><width>{size[0]}</width><height>{size[1]}</height><depth>3</depth></size>")
    for shape in scheme.keeping(shapes, AREAS, lambda name, _: name in _FLAGS):
        scheme.lost["keypoints"] += len(shape.keypoints)
        flags = "".join(f"<{flag}>{int(bool((shape.attributes or {}).get(flag)))}</{flag}>" for flag in _FLAGS)
        lines += ("\t<object>", f"\t\t<name>{_text(shape.label)}</name>", f"\t\t<pose>Unspecified</pose>{flags}")
        left, upper, right, lower = map(round, shape.box)
        pixels = (left, upper, max(right - 1, left), max(lower - 1, upper))
        lines.append(f"\t\t<bndbox>{_numbered(('xmin', 'ymin', 'xmax', 'ymax'), pixels)}</bndbox>")
        for part in shape.parts:
            tags = [f"{'xy'[at % 2]}{at // 2 + 1}" for at in range(len(part))]
            lines.append(f"\t\t<polygon>{_numbered(tags, part)}</polygon>")
        lines.append("\t</object>")
    return "\n".join([*lines, "</annotation>\n"]).encode("ascii", "xmlcharrefreplace")


def _numbered(tags: Sequence[str], values: Sequence[float]) -> str:
    return "".join(f"<{tag}>{round(value) + FIRST_PIXEL}</{tag}>" for tag, value in zip(tags, values, strict=True))


def _text(text: str) -> str:
    return html.escape(_NOT_XML.sub("_", text), quote=False)
