"""Reading COCO: JSON files that each annotate many images."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from dl_split.annotations.bitmaps import from_coco
from dl_split.annotations.json_files import Json, is_numbers, name_in, parse_json, with_numbers
from dl_split.annotations.model import (
    MALFORMED,
    Annotations,
    BrokenError,
    Drawn,
    Objects,
    Size,
    declared_size,
    is_odd_box,
    unusable,
)
from dl_split.annotations.pairing import ImageIndex
from dl_split.annotations.shapes import Bitmap, Form, Keypoint, Shape, outlined, pointed, turned_box
from dl_split.core.delimited import header_name
from dl_split.core.errors import InputError
from dl_split.core.paths import file_name, folder_of, stem
from dl_split.core.text_files import CodePage

_START_BYTES = 65536
_NUMERIC_KEYS = {"bbox", "area", "segmentation", "keypoints"}
_USUAL_KEYS = {"id", "file_name", "width", "height", "license", "date_captured"}
_COCO_NAME = re.compile(r"coco|annotations|instances", re.IGNORECASE)
_COCO_KEY = re.compile(rb'"(file_name|category_id|supercategory|iscrowd)"\s*:')
_COCO_LIST = re.compile(rb'"(images|annotations|categories)"\s*:\s*\[')


@dataclass(frozen=True, eq=False)
class CocoFile:
    path: str
    content: Json

    @cached_property
    def class_of(self) -> dict[str, str]:
        return {name_in(category, "id"): name_in(category, "name") for category in self.content["categories"]}

    @cached_property
    def annotations_of(self) -> dict[str, list[Json]]:
        by_image = defaultdict(list)
        for annotation in self.content["annotations"]:
            by_image[name_in(annotation, "image_id")].append(annotation)
        return dict(by_image)

    @cached_property
    def keypoints_of(self) -> dict[str, list[str]]:
        listed = ((one, one.get("keypoints")) for one in self.content["categories"])
        return {name_in(one, "id"): list(map(str, names)) for one, names in listed if isinstance(names, list)}

    @cached_property
    def id_uses(self) -> Counter[str]:
        return Counter(name_in(image, "id") for image in self.content["images"])


class Entry(NamedTuple):
    file: CocoFile
    image: Json

    @property
    def annotations(self) -> list[Json]:
        return self.file.annotations_of.get(name_in(self.image, "id"), [])


class Coco(Annotations):
    format, title = "coco", "COCO"

    def __init__(self, root: Path, images: ImageIndex, files: Sequence[str], code_page: CodePage) -> None:
        super().__init__(root, code_page)
        self.entry_of: dict[int, Entry] = {}
        self.files: list[CocoFile] = []
        # A JSON file that is named after an image is about that image alone.
        names = [file for file in files if file.lower().endswith(".json")]
        names = [file for file in names if len(names) < 100 or not images.find(stem(file), folder_of(file)).rows]
        for name in sorted(names, key=lambda name: ("instances" not in file_name(name), name)):
            if file := _read(root, name, code_page):
                self._pair(file, images)
        self.file_of = {row: self.entry_of[row].file.path for row in sorted(self.entry_of)}
        categories = [category for file in self.files for category in file.content["categories"]]
        self.declared_classes = [name_in(category, "name") for category in categories]
        self.keypoint_names = list(
            dict.fromkeys(name for file in self.files for names in file.keypoints_of.values() for name in names)
        )

    def objects(self, row: int) -> Objects:
        file, image = entry = self.entry_of[row]
        if file.id_uses[name_in(image, "id")] > 1:
            raise BrokenError("several images have this id", f"image {image['id']}")
        size = declared_size(image.get("width"), image.get("height"))
        names, odd = [], []
        for annotation in entry.annotations:
            if not is_numbers(annotation.get("bbox")) or isinstance(annotation.get("area"), str):
                annotation |= {key: with_numbers(annotation[key]) for key in _NUMERIC_KEYS & annotation.keys()}
            where, box = f"annotation {annotation.get('id')}", annotation.get("bbox")
            if not (name := file.class_of.get(name_in(annotation, "category_id"))):
                raise BrokenError(f"no category has the id {annotation.get('category_id')}", where)
            if box and not (is_numbers(box) and len(box) == 4):
                raise BrokenError("its bbox is not four numbers", where)
            names.append(name)
            if box and is_odd_box(box[0], box[1], box[0] + box[2], box[1] + box[3], *(size or (0, 0))):
                odd.append(where)
        boxes = [(name, *one["bbox"]) for name, one in zip(names, entry.annotations, strict=True) if one.get("bbox")]
        return Objects(
            names, odd, any(one.get("keypoints") for one in entry.annotations), size, len(boxes) - len(set(boxes))
        )

    def shapes(self, row: int, size: Size) -> Drawn:
        objects, entry = self.objects(row), self.entry_of[row]
        try:
            return Drawn(
                [_shape(name, one, entry.file) for name, one in zip(objects.classes, entry.annotations, strict=True)],
                objects.size,
            )
        except MALFORMED:
            raise BrokenError(
                "a segmentation or keypoints are not as COCO defines them", f"image {entry.image['id']}"
            ) from None

    def fields(self) -> dict[str, dict[int, str]]:
        fields: dict[str, dict[int, str]] = defaultdict(dict)
        for row, entry in self.entry_of.items():
            for key in entry.image.keys() - _USUAL_KEYS:
                if value := name_in(entry.image, key):
                    fields[header_name(key)][row] = value
        return {name: fields[name] for name in sorted(fields) if name and "url" not in name and name != "object"}

    def _pair(self, file: CocoFile, images: ImageIndex) -> None:
        rows: list[int] = []
        orphans: list[str] = []
        absorbed = 0
        for image in file.content["images"]:
            match, place = (
                images.find_written(image["file_name"], file.path),
                f"{file.path}, image {image['file_name']}",
            )
            if len(match.rows) != 1:
                (self.ambiguous if match.rows else orphans).append(place)
                continue
            rows.append(match.rows[0])
            entry = Entry(file, image)
            first = self.entry_of.setdefault(match.rows[0], entry)
            if first is not entry and entry.annotations and not first.annotations:
                self.entry_of[match.rows[0]] = entry
            elif first is not entry and _absorbs(first, entry):
                absorbed += 1
            elif first is not entry and entry.annotations and _gist(first) != _gist(entry):
                self.repeated.append(place)
        if not rows and file.path.startswith("../"):
            return  # It describes a sibling folder, which was not asked for.
        self.orphans += orphans
        self.orphans += [
            f"{file.path}, annotation {annotation.get('id')} (no image has the id {image_id})"
            for image_id, annotations in file.annotations_of.items()
            if image_id not in file.id_uses
            for annotation in annotations
        ]
        if rows and absorbed == len(rows):
            more = {name_in(category, "name"): category for category in file.content["categories"]}
            for category in (category for earlier in self.files for category in earlier.content["categories"]):
                category |= more.get(name_in(category, "name"), {}) | category
        elif rows:
            self.files.append(file)
        if rows:
            self.companions.add(file.path)
            self.rows_of_file[file.path] = rows


def _absorbs(first: Entry, second: Entry) -> bool:
    """A second file may say more about the same objects, as `person_keypoints` does about those of `instances`."""
    known = {(name_in(one, "id"), str(one.get("bbox"))): one for one in first.annotations}
    pairs = [(known.get((name_in(one, "id"), str(one.get("bbox")))), one) for one in second.annotations]
    if first.file is second.file or not all(
        ours
        and first.file.class_of.get(name_in(ours, "category_id"))
        == second.file.class_of.get(name_in(theirs, "category_id"))
        for ours, theirs in pairs
    ):
        return False
    for ours, theirs in pairs:
        assert ours
        ours |= {key: value for key, value in theirs.items() if not ours.get(key) and value}
    return True


def _gist(entry: Entry) -> list[str]:
    return sorted(
        f"{entry.file.class_of.get(name_in(one, 'category_id'))}{one.get('bbox')}" for one in entry.annotations
    )


def _shape(label: str, annotation: Json, file: CocoFile) -> Shape:
    outline, box, flat = (
        annotation.get("segmentation"),
        annotation.get("bbox"),
        with_numbers(annotation.get("keypoints") or []),
    )
    names = file.keypoints_of.get(name_in(annotation, "category_id"), []) if flat else []
    keypoints = [
        Keypoint(
            names[at // 3] if at // 3 < len(names) else str(at // 3 + 1), flat[at], flat[at + 1], flat[at + 2] == 2
        )
        for at in range(0, len(flat), 3)
        if flat[at + 2]
    ]
    attributes = {key: annotation[key] for key in ("iscrowd", "score") if annotation.get(key) not in (None, 0, "0")}
    attributes |= annotation["attributes"] if isinstance(annotation.get("attributes"), dict) else {}
    bounded = (box[0], box[1], box[0] + box[2], box[1] + box[3]) if box else None
    if isinstance(outline, dict):
        return Shape(
            label, Form.MASK, bounded or (0, 0, 0, 0), (), lambda: Bitmap(from_coco(outline)), keypoints, attributes
        )
    parts = [outline] if outline and not isinstance(outline[0], list) else outline or ()
    if parts := [list(map(float, part[: len(part) // 2 * 2])) for part in parts if len(part) >= 6]:
        shape = outlined(label, Form.POLYGON, parts, keypoints=keypoints, attributes=attributes)
        return shape._replace(box=bounded) if bounded else shape
    if bounded:  # CVAT writes a turned box as an upright one and an angle.
        return turned_box(
            label, bounded, float(attributes.pop("rotation", 0)), keypoints=keypoints, attributes=attributes
        )
    return pointed(label, keypoints, attributes=attributes) if keypoints else Shape(label, Form.TAG)


def _read(root: Path, name: str, code_page: CodePage) -> CocoFile | None:
    """None for JSON of another kind. A broken COCO file stops the run, since it may hold every label."""
    try:
        with (root / name).open("rb") as stream:
            data = stream.read(_START_BYTES)
            start = data.replace(b"\0", b"")
            is_failed_export = not start.strip() and _COCO_NAME.search(file_name(name))
            if not (is_failed_export or (_COCO_KEY.search(start) and _COCO_LIST.search(start))):
                return None
            content = parse_json(data + stream.read(), code_page)
        if not isinstance(content, dict) or not {"images", "categories"} <= content.keys():
            return None  # Captions, predictions or a table.
        if "annotations" not in content:
            return None  # A list of test images whose objects are withheld: they are not background.
        _check_lists(content)
    except OSError as error:
        raise InputError(f"Cannot read {root / name}: {error.strerror}.", "Check its rights.") from None
    except BrokenError as error:
        raise unusable(error, root / name) from None
    return CocoFile(name, content)


def _check_lists(content: Json) -> None:
    for key, needed in (("images", ("id", "file_name")), ("categories", ("id", "name")), ("annotations", ())):
        if not isinstance(content[key], list):
            raise BrokenError(f"'{key}' is not a list")
        for number, entry in enumerate(content[key], 1):
            is_complete = isinstance(entry, dict) and all(name_in(entry, name) for name in needed)
            if not is_complete or not isinstance(entry.get("file_name", ""), str):
                raise BrokenError(f"it needs {' and '.join(needed) or 'to be an object'}", f"entry {number} of {key}")
