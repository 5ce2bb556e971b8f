"""Reading COCO: JSON files that each annotate many images."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from dl_split.annotations.json_files import Json, is_numbers, name_in, parse_json
from dl_split.annotations.model import Annotations, BrokenError, Objects, is_odd_box
from dl_split.annotations.pairing import ImageIndex, Match
from dl_split.core.delimited import header_name
from dl_split.core.errors import InputError
from dl_split.core.paths import file_name, folder_of, stem
from dl_split.core.splits import NOWHERE, SPLITS, split_mentioned
from dl_split.core.text_files import CodePage

_START_BYTES = 65536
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

    def objects(self, row: int) -> Objects:
        file, image = entry = self.entry_of[row]
        if file.id_uses[name_in(image, "id")] > 1:
            raise BrokenError("several images have this id", f"image {image['id']}")
        size = [image.get("width"), image.get("height")]
        names, odd = [], []
        for annotation in entry.annotations:
            where, box = f"annotation {annotation.get('id')}", annotation.get("bbox")
            if not (name := file.class_of.get(name_in(annotation, "category_id"))):
                raise BrokenError(f"no category has the id {annotation.get('category_id')}", where)
            if box and not (is_numbers(box) and len(box) == 4):
                raise BrokenError("its bbox is not four numbers", where)
            names.append(name)
            if box and is_odd_box(box[0], box[1], box[0] + box[2], box[1] + box[3], *_known(size)):
                odd.append(where)
        return Objects(names, odd, any(annotation.get("keypoints") for annotation in entry.annotations))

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
        for image in file.content["images"]:
            match, place = _find(image["file_name"], file.path, images), f"{file.path}, image {image['file_name']}"
            if len(match.rows) != 1:
                (self.ambiguous if match.rows else orphans).append(place)
                continue
            rows.append(match.rows[0])
            entry = Entry(file, image)
            first = self.entry_of.setdefault(match.rows[0], entry)
            if first is not entry and entry.annotations and not first.annotations:
                self.entry_of[match.rows[0]] = entry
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
        if rows:
            self.files.append(file)
            self.companions.add(file.path)
            self.rows_of_file[file.path] = rows


def _find(written: str, file: str, images: ImageIndex) -> Match:
    """The folder in `file_name` may be from another machine, so it only chooses between namesakes."""
    path = written.strip().replace("\\", "/")
    split = split_mentioned(stem(file))
    near = posixpath.join(folder_of(file), "" if split == NOWHERE else SPLITS[split])
    places = [f"{near}/{folder_of(path)}", folder_of(path), near] if "/" in path else [near]
    matches = [match for place in places if (match := images.find(file_name(path), place)).rows]
    if not matches and split != NOWHERE:  # The files were split anew, but the images stayed where they were.
        return images.find(file_name(path), folder_of(file))
    return min(matches, key=lambda match: (match.distance, match.is_ambiguous), default=Match([]))


def _gist(entry: Entry) -> list[str]:
    return sorted(
        f"{entry.file.class_of.get(name_in(one, 'category_id'))}{one.get('bbox')}" for one in entry.annotations
    )


def _known(size: list[Any]) -> list[float]:
    return size if is_numbers(size) else [0, 0]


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
        raise InputError(
            f"{error.within(str(root / name))}.",
            "Mend the file or export it again. To go on without it, name another source with --labels.",
        ) from None
    return CocoFile(name, content)


def _check_lists(content: Json) -> None:
    for key, needed in (("images", ("id", "file_name")), ("categories", ("id", "name")), ("annotations", ())):
        if not isinstance(content[key], list):
            raise BrokenError(f"'{key}' is not a list")
        for number, entry in enumerate(content[key], 1):
            is_complete = isinstance(entry, dict) and all(name_in(entry, name) for name in needed)
            if not is_complete or not isinstance(entry.get("file_name", ""), str):
                raise BrokenError(f"it needs {' and '.join(needed) or 'to be an object'}", f"entry {number} of {key}")
