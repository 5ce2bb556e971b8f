"""One COCO file, taken apart into its images with their annotations, and all the rest."""

import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator
from copy import deepcopy
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from dl_split.annotations.json_files import Json, is_numbers, name_in, parse_json, with_numbers
from dl_split.annotations.model import BrokenError
from dl_split.core.paths import file_name
from dl_split.core.shelf import Shelf, Shelved, taken
from dl_split.core.text_files import CodePage, read_bytes

_START_BYTES = 65536
_NUMERIC_KEYS = {"bbox", "area", "segmentation", "keypoints"}
_COCO_NAME = re.compile(r"coco|annotations|instances", re.IGNORECASE)
_COCO_KEY = re.compile(rb'"(file_name|category_id|supercategory|iscrowd)"\s*:')
_COCO_LIST = re.compile(rb'"(images|annotations|categories)"\s*:\s*\[')


class Entry(NamedTuple):
    path: str
    """That of the file."""
    image: Json
    annotations: list[Json]
    place: int
    places: list[int]
    """Where the image and each annotation stand in the file's lists."""
    shares_id: bool


class CocoFile:
    def __init__(self, path: str, content: Json) -> None:
        for key in ("images", "categories", "annotations"):
            if not isinstance(content[key], list):
                raise BrokenError(f"'{key}' is not a list")
        self.path = path
        self._images: list[Json | Shelved[Json]] = content["images"]
        self._annotations: list[Json | Shelved[Json]] = content["annotations"]
        categories = list(_checked(content["categories"], "categories", "id", "name"))
        # A copy holds nothing that is on the shelf.
        self.content: Json = deepcopy(content | {"images": [], "annotations": [], "categories": categories})
        self.image_ids, self.annotation_ids = array("q"), array("q")
        """In the order of the file, with -1 for what is not a natural number."""
        self.unowned: list[str] = []
        """The annotations of no image. All three are complete once `entries` is used up."""

    @cached_property
    def class_of(self) -> dict[str, str]:
        return {name_in(category, "id"): name_in(category, "name") for category in self.content["categories"]}

    @cached_property
    def keypoints_of(self) -> dict[str, list[str]]:
        listed = ((one, one.get("keypoints")) for one in self.content["categories"])
        return {name_in(one, "id"): list(map(str, names)) for one, names in listed if isinstance(names, list)}

    def entries(self) -> Iterator[Entry]:
        """They are handed over, once."""
        uses = Counter(name_in(image, "id") for image in _checked(self._images, "images", "id", "file_name"))
        places_of = defaultdict(list)
        for place, annotation in enumerate(_checked(self._annotations, "annotations")):
            self.annotation_ids.append(_natural(annotation.get("id")))
            if (owner := name_in(annotation, "image_id")) in uses:
                places_of[owner].append(place)
            else:
                self.unowned.append(f"{self.path}, annotation {annotation.get('id')} (no image has the id {owner})")
        for place, image in enumerate(map(taken, self._images)):
            self.image_ids.append(_natural(image["id"]))
            places = places_of.get(own := name_in(image, "id"), [])
            annotations = [_numeric(taken(self._annotations[at])) for at in places]
            yield Entry(self.path, image, annotations, place, places, uses[own] > 1)
        self._images, self._annotations = [], []


def read_coco_file(root: Path, name: str, code_page: CodePage, shelf: Shelf) -> CocoFile | None:
    """None for JSON of another kind."""
    start = read_bytes(root / name, _START_BYTES).replace(b"\0", b"")
    is_failed_export = not start.strip() and _COCO_NAME.search(file_name(name))
    if not (is_failed_export or (_COCO_KEY.search(start) and _COCO_LIST.search(start))):
        return None
    content = taken(
        parse_json(
            read_bytes(root / name),
            code_page,
            lambda one: shelf.put(one) if "image_id" in one or "file_name" in one else one,
        )
    )
    # Captions have no categories. A list of test images has no annotations: its objects are withheld, not absent.
    is_coco = isinstance(content, dict) and {"images", "categories", "annotations"} <= content.keys()
    return CocoFile(name, content) if is_coco else None


def _checked(entries: list[Any], key: str, *needed: str) -> Iterator[Json]:
    for number, entry in enumerate(map(taken, entries), 1):
        is_complete = isinstance(entry, dict) and (not needed or all(name_in(entry, name) for name in needed))
        if not is_complete or not isinstance(entry.get("file_name", ""), str):
            raise BrokenError(f"it needs {' and '.join(needed) or 'to be an object'}", f"entry {number} of {key}")
        yield entry


def _natural(value: Any) -> int:
    return value if type(value) is int and 0 <= value < 2**63 else -1


def _numeric(annotation: Json) -> Json:
    if is_numbers(annotation.get("bbox")) and not isinstance(annotation.get("area"), str):
        return annotation
    return annotation | {key: with_numbers(annotation[key]) for key in _NUMERIC_KEYS & annotation.keys()}
