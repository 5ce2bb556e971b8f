"""Pairing masks with the images that they belong to."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np
from numpy.typing import NDArray

from dl_split.core.paths import without_extension

_SUFFIX = re.compile(r"[-_. ](?:masks?|labels?|gt|seg)(?:[-_ ]?\d{1,2})?$")
_MASK_WORDS = r"masks?|ground[-_ ]?truths?|gt|labels?|annotations?|segmentation(?:s|class|object)?|trimaps"
_MASK_FOLDER = re.compile(rf"(?:^|[-_ ])(?:{_MASK_WORDS})(?:$|[-_ ])")
_IMAGE_FOLDER = re.compile(r"(?:^|[-_ ])(?:(?:jpeg)?images?|imgs?)(?:$|[-_ ])")
_LOSSY = (".jpg", ".jpeg")


@dataclass(slots=True)
class MaskCandidates:
    """The rows that are named like a mask, each with the rows of the images that it may belong to."""

    marked: dict[int, list[int]] = field(default_factory=dict)
    """By a suffix or a folder."""
    namesakes: dict[int, list[int]] = field(default_factory=dict)
    """Only by sharing a stem with a file beside it."""

    def rows(self) -> set[int]:
        return self.marked.keys() | self.namesakes.keys()


def mask_candidates(paths: Sequence[str]) -> MaskCandidates:
    """Which files could be masks, by their names alone."""
    names = [without_extension(path).lower() for path in paths]
    candidates = MaskCandidates()
    if len(set(names)) < len(names):
        rows_by_name = defaultdict(list)
        for row, name in enumerate(names):
            rows_by_name[name].append(row)
        for rows in rows_by_name.values():
            for row in rows if len(rows) > 1 else ():
                if not paths[row].lower().endswith(_LOSSY):
                    candidates.namesakes[row] = [other for other in rows if other != row]

    folders = {name.rpartition("/")[0] for name in names}
    mask_folders = {folder for folder in folders if any(map(_MASK_FOLDER.search, folder.split("/")))}
    suffixed = [row for row, name in enumerate(names) if _SUFFIX.search(name, len(name) - 10)]
    if not mask_folders and not suffixed:
        return candidates
    places = [name.rpartition("/")[::2] for name in names]
    owners: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for row, (folder, stem) in enumerate(places):
        owners[stem][folder].append(row)
    in_tree = [row for row, (folder, _) in enumerate(places) if folder in mask_folders]
    for row in sorted({*suffixed, *in_tree}):
        folder, stem = places[row]
        bare = _SUFFIX.sub("", stem)
        found = owners[bare].get(folder, []) if bare != stem else []
        if not found and folder in mask_folders:
            elsewhere = {f: rows for f, rows in (owners[bare] | owners[stem]).items() if f not in mask_folders}
            found = _in_parallel_folder(folder, elsewhere)
        if found:
            candidates.marked[row] = found
    return candidates


def _in_parallel_folder(mask_folder: str, rows_by_folder: Mapping[str, list[int]]) -> list[int]:
    """The namesakes whose folder is most like the mask's: `test/crack` for `ground_truth/crack`."""
    wanted = _telling_parts(mask_folder)
    unlikeness = {
        folder: (len(wanted - _telling_parts(folder)), len(_telling_parts(folder) - wanted))
        for folder in rows_by_folder
    }
    least = min(unlikeness.values(), default=None)
    return [row for folder, rows in rows_by_folder.items() if unlikeness[folder] == least for row in rows]


@cache
def _telling_parts(folder: str) -> frozenset[str]:
    parts = (_IMAGE_FOLDER.sub("", _MASK_FOLDER.sub("", part)) for part in folder.split("/"))
    return frozenset(filter(None, parts))


def pair_masks(
    candidates: MaskCandidates, measured: NDArray[np.void], values: Mapping[int, tuple[int, ...]]
) -> dict[int, list[int]]:
    """Each mask's row, with the rows of its images. A mask looks like one and has its image's size."""
    width, height = measured["width"], measured["height"]

    def fitting(mask: int, images: list[int]) -> list[int]:
        # The mask of an image that cannot be read is still no sample.
        return [row for row in images if (width[row], height[row]) in ((width[mask], height[mask]), (0, 0))]

    pairs = {row: fitting(row, images) for row, images in candidates.marked.items() if values.get(row)}
    for row, images in candidates.namesakes.items():
        # With no mark in its name, a mask has to show its empty background, or be all foreground.
        if row not in pairs and (0 in values.get(row, ()) or values.get(row) == (255,)):
            pairs[row] = fitting(row, [image for image in images if not values.get(image)])
    return {row: images for row, images in pairs.items() if images}
