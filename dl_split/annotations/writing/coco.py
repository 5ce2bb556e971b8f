"""Shapes as one COCO file."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import msgspec
import numpy as np

from dl_split.annotations.bitmaps import to_coco
from dl_split.annotations.json_files import Json
from dl_split.annotations.model import Size
from dl_split.annotations.shapes import Form, Shape
from dl_split.annotations.writing.scheme import AREAS, Scheme


def coco_document(
    images: Sequence[tuple[str, Size]],
    shapes: Iterable[Sequence[Shape]],
    scheme: Scheme,
    numbers: tuple[Iterator[int], Iterator[int]],
) -> Iterator[bytes]:
    """In pieces. `numbers` gives the ids of images and of annotations, so that no two files share one."""
    ids = list(islice(numbers[0], len(images)))
    pose = {"keypoints": scheme.keypoints, "skeleton": []} if scheme.keypoints else {}
    yield b'{"info":{},"licenses":[],"categories":'
    yield from _listed(
        {"id": at, "name": name, "supercategory": "", **pose} for at, name in enumerate(scheme.classes, 1)
    )
    yield b',"images":'
    yield from _listed(
        {"id": image_id, "file_name": name, "width": width, "height": height}
        for image_id, (name, (width, height)) in zip(ids, images, strict=True)
    )
    yield b',"annotations":'
    yield from _listed(
        {"id": next(numbers[1]), "image_id": image_id, "category_id": scheme.index(shape.label) + 1}
        | _geometry(shape, size, scheme)
        for image_id, (_, size), own in zip(ids, images, shapes, strict=True)
        for shape in scheme.keeping(own, (*AREAS, Form.POINTS), lambda *_: True)
    )
    yield b"}\n"


def _listed(entries: Iterator[Json]) -> Iterator[bytes]:
    yield b"["
    for number, some in enumerate(iter(lambda: list(islice(entries, 1000)), [])):
        data = msgspec.json.encode(some)[1:-1]
        if not data.isascii():  # pycocotools opens the file in the system's code page.
            data = re.sub(r"[^\0-\x7f]", lambda letter: json.dumps(letter[0])[1:-1], data.decode()).encode()
        yield b"," + data if number else data
    yield b"]"


def _geometry(shape: Shape, size: Size, scheme: Scheme) -> Json:
    left, top, right, bottom = shape.box
    attributes = dict(shape.attributes or {})
    entry: Json = {
        "bbox": _rounded((left, top, right - left, bottom - top)),
        "area": round(sum(map(_area, shape.parts)) if shape.parts else (right - left) * (bottom - top), 2),
        "iscrowd": int(bool(attributes.pop("iscrowd", 0))),
        "segmentation": list(map(_rounded, shape.parts)),
    }
    if shape.bitmap:  # It has holes, which only runs can hold.
        (pixels, x, y), whole = shape.bitmap(), np.zeros(size[::-1], np.uint8)
        window = whole[int(y) : int(y) + pixels.shape[0], int(x) : int(x) + pixels.shape[1]]
        window[:] = pixels[: window.shape[0], : window.shape[1]]
        entry |= {"segmentation": {"size": list(whole.shape), "counts": to_coco(whole)}, "area": int(whole.sum())}
    if scheme.keypoints:
        entry |= {
            "keypoints": [round(n, 2) for one in scheme.triples(shape) for n in one],
            "num_keypoints": len(shape.keypoints),
        }
    return entry | ({"attributes": attributes} if attributes else {})


def _rounded(values: Sequence[float]) -> list[float]:
    """To hundredths. Rounding to whole numbers is several times as fast as rounding to digits."""
    return [round(value * 100) / 100 for value in values]


def _area(flat: Sequence[float]) -> float:
    xs, ys = flat[::2], flat[1::2]
    return abs(sum(xs[at - 1] * ys[at] - xs[at] * ys[at - 1] for at in range(len(xs)))) / 2
