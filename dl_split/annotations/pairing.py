"""Finding the image that an annotation belongs to: by its stem, since the names inside files go stale."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, cached_property
from typing import NamedTuple
from urllib.parse import unquote

from dl_split.core.paths import file_name, folder_of, stem
from dl_split.core.splits import NOWHERE, SPLITS, split_mentioned, split_named

Words = tuple[str, ...]

_ANNOTATION_WORD = re.compile(r"labels?|annotations?|annots?|anns?|xmls?|jsons?|txts?|yolo|voc|coco|labelme|instances")
_IMAGE_WORD = re.compile(r"(jpe?g|png)?(images?|imgs?)|photos|pictures|")


class Match(NamedTuple):
    rows: list[int]
    distance: int = 0
    """How unlike the folders of the annotation and of the images are."""
    is_ambiguous: bool = False


class ImageIndex:
    """Images by stem. Of namesakes, the one in the folder most like the annotation's is meant."""

    def __init__(self, paths: Sequence[str]) -> None:
        self.paths = paths

    def find(self, name: str, place: str) -> Match:
        """The images called `name`, with or without an extension, for an annotation in the folder `place`."""
        key, wanted = _loosely(name), telling_words(place)
        keys = (key, stem(key))
        for one in keys:
            if rows := self._by_place.get((one, wanted)):
                return self._closest_names(rows, key, 0)
        rows = next((rows for one in keys if (rows := self._by_stem.get(one))), [])
        distances = [len(set(wanted) ^ set(telling_words(folder_of(self.paths[row])))) for row in rows]
        least = min(distances, default=0)
        nearest = [row for row, distance in zip(rows, distances, strict=True) if distance == least]
        if wanted and wanted in self._places:
            # Its own image is gone. A namesake in a sibling folder, such as another split, is not it.
            nearest = [row for row in nearest if set(wanted) <= set(telling_words(folder_of(self.paths[row])))]
        return self._closest_names(nearest, key, 1 + least)

    def find_written(self, written: str, file: str, subset: str = "") -> Match:
        """The image that a file names. Its folder may be from another machine, so it only chooses between namesakes."""
        path, split = written.strip().replace("\\", "/"), split_mentioned(stem(file))
        near = posixpath.join(folder_of(file), subset or ("" if split == NOWHERE else SPLITS[split]))
        places = [f"{near}/{folder_of(path)}", folder_of(path), near] if "/" in path else [near]
        matches = [match for place in places if (match := self.find(file_name(path), place)).rows]
        if not matches and (subset or split != NOWHERE):  # The files were split anew, but the images stayed.
            return self.find(file_name(path), folder_of(file))
        if not matches and (name := self._by_upload_name.get(_loosely(file_name(path)))):
            return self.find(name, near)
        return min(matches, key=lambda match: (match.distance, match.is_ambiguous), default=Match([]))

    @cached_property
    def _by_upload_name(self) -> dict[str, str]:
        """A web tool stores `my part (2).jpg` as `my_part_2.jpg`."""
        names = (name for name in map(file_name, self.paths) if not re.fullmatch(r"[-\w.]*", name))
        return {re.sub(r"[^-\w.]", "", _loosely(name).replace(" ", "_")): name for name in names}

    def _closest_names(self, rows: list[int], name: str, distance: int) -> Match:
        if len(rows) < 2:
            return Match(rows, distance)
        rows = [row for row in rows if _loosely(file_name(self.paths[row])) == name] or rows
        return Match(rows, distance, len({folder_of(self.paths[row]) for row in rows}) > 1)

    @cached_property
    def _by_place(self) -> dict[tuple[str, Words], list[int]]:
        rows = defaultdict(list)
        for row, path in enumerate(self.paths):
            rows[_loosely(stem(path)), telling_words(folder_of(path))].append(row)
        return rows

    @cached_property
    def _by_stem(self) -> dict[str, list[int]]:
        rows: dict[str, list[int]] = defaultdict(list)
        for (name, _), namesakes in self._by_place.items():
            rows[name] += namesakes
        return rows

    @cached_property
    def _places(self) -> set[Words]:
        return {words for _, words in self._by_place}


@cache
def telling_words(folder: str) -> Words:
    """What tells a folder from its siblings: `valid/images` and `labels/val2017` both give `val`."""
    words = (word for word in _words(folder) if not (_ANNOTATION_WORD.fullmatch(word) or _IMAGE_WORD.fullmatch(word)))
    return tuple(word if (split := split_named(word)) == NOWHERE else SPLITS[split] for word in words)


@cache
def is_annotation_folder(folder: str) -> bool:
    return any(map(_ANNOTATION_WORD.fullmatch, _words(folder)))


def _words(folder: str) -> list[str]:
    return re.split(r"[-_. /]", _loosely(folder))


def _loosely(name: str) -> str:
    name = unquote(name) if "%" in name else name
    return name.lower() if name.isascii() else unicodedata.normalize("NFC", name).casefold()
