"""Writing COCO: merging the files that came in, and dividing their entries anew."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from dl_split.annotations.bitmaps import from_coco, to_coco
from dl_split.annotations.coco import Coco, CocoFile
from dl_split.annotations.geometry import Box, Warp, bounds
from dl_split.annotations.json_files import Json, name_in
from dl_split.annotations.model import BrokenError, Edit, merge_classes


class _Ids:
    """Entries keep their ids unless those clash. Either way an id does not depend on the split."""

    def __init__(self, entries: Sequence[Json], lowest: int) -> None:
        ids: list[Any] = [entry.get("id") for entry in entries]
        if not (all(type(one) is int and one >= lowest for one in ids) and len(set(ids)) == len(ids)):
            ids = list(range(1, len(entries) + 1))
        self._id_of = dict(zip(map(id, entries), ids, strict=True))
        self._unused: Iterator[int] = count(max(ids, default=0) + 1)

    def of(self, entry: Json) -> int:
        """The entry's id. Each copy of it, as in oversampling, gets a new one."""
        known = self._id_of.pop(id(entry), None)
        return next(self._unused) if known is None else int(known)


class CocoWriter:
    def __init__(self, coco: Coco, renaming: Mapping[str, str]) -> None:
        self._coco = coco
        self._image_ids = _Ids([image for file in coco.files for image in file.content["images"]], lowest=0)
        # pycocotools takes the annotation id 0 to mean that nothing matched.
        self._annotation_ids = _Ids([one for file in coco.files for one in file.content["annotations"]], lowest=1)
        self._categories, self._category_ids = _merged_categories(coco.files, renaming)
        self._licences, self._licence_ids = _merged_licences(coco.files)

    @property
    def classes(self) -> list[str]:
        return [category["name"] for category in self._categories]

    def document(self, images: Iterable[tuple[int, Edit]]) -> bytes:
        """One file for these rows. It has every category, so that all splits agree on them."""
        content: Json = {"info": {}}
        for file in reversed(self._coco.files):
            content |= file.content
        content |= {"licenses": self._licences, "categories": self._categories, "images": [], "annotations": []}
        for row, edit in images:
            with self._coco.needing(row):
                image, annotations = self._entries(row, edit)
            content["images"].append(image)
            content["annotations"] += annotations
        return json.dumps(content, separators=(",", ":")).encode() + b"\n"

    def _entries(self, row: int, edit: Edit) -> tuple[Json, list[Json]]:
        image: Json = {"id": 0, "file_name": "", "width": edit.size[0], "height": edit.size[1]}
        if (entry := self._coco.entry_of.get(row)) is None:
            return image | {"id": self._image_ids.of(image), "file_name": edit.image_name}, []
        self._coco.objects(row)  # Objects of an unknown category must not vanish unnoticed.
        image |= entry.image | {"id": self._image_ids.of(entry.image), "file_name": edit.image_name}
        if (licence := self._licence_ids.get((entry.file, name_in(image, "license")))) is not None:
            image["license"] = licence
        annotations = []
        for old in entry.annotations:
            if (category := self._category_ids.get((entry.file, name_in(old, "category_id")))) is not None:
                new = old | {"id": self._annotation_ids.of(old), "image_id": image["id"], "category_id": category}
                try:
                    annotations.append(warped(new, edit.warp) if edit.warp else new)
                except (ValueError, TypeError, KeyError, IndexError):
                    problem = "its segmentation or keypoints are not as COCO defines them"
                    raise BrokenError(problem, f"annotation {old.get('id')}") from None
        return image, annotations


IdsByFile = dict[tuple[CocoFile, str], int]


def _merged_categories(files: Sequence[CocoFile], renaming: Mapping[str, str]) -> tuple[list[Json], IdsByFile]:
    lists = [file.content["categories"] for file in files]
    names, places = merge_classes(([name_in(one, "name") for one in entries] for entries in lists), renaming)
    categories, ids = _merged(files, lists, places)
    return [category | {"name": name} for category, name in zip(categories, names, strict=True)], ids


def _merged_licences(files: Sequence[CocoFile]) -> tuple[list[Json], IdsByFile]:
    def terms(licence: Json) -> str:
        return json.dumps(licence | {"id": 0}, sort_keys=True)

    listed = [file.content.get("licenses") for file in files]
    lists = [
        [one for one in entries if isinstance(one, dict)] if isinstance(entries, list) else [] for entries in listed
    ]
    return _merged(files, lists, merge_classes((list(map(terms, entries)) for entries in lists), {})[1])


def _merged(
    files: Sequence[CocoFile], lists: Sequence[list[Json]], places: Sequence[list[int]]
) -> tuple[list[Json], IdsByFile]:
    """The first entry for each place, which keeps its id unless an earlier one has it; and all new ids."""
    merged: dict[int, Json] = {}
    ids: IdsByFile = {}
    taken: set[int] = set()
    for file, entries, places_of_file in zip(files, lists, places, strict=True):
        for entry, place in zip(entries, places_of_file, strict=True):
            if place < 0:
                continue
            old = name_in(entry, "id")
            if place not in merged:
                new = int(old) if old.isdecimal() and int(old) not in taken else max(taken, default=0) + 1
                merged[place] = entry | {"id": new}
                taken.add(new)
            ids[file, old] = merged[place]["id"]
    return list(merged.values()), ids


def warped(annotation: Json, warp: Warp) -> Json:
    new, outline = dict(annotation), annotation.get("segmentation")
    tight: Box | None = None
    if "area" in new:
        new["area"] = round(float(new["area"]) * warp.area_factor, 2)
    if isinstance(outline, dict):
        mask = _warped_mask(from_coco(outline), warp)
        new["segmentation"] = {"size": outline["size"], "counts": to_coco(mask)}
        if mask.any():
            down, across = (np.flatnonzero(mask.any(axis=axis)).tolist() for axis in (1, 0))
            tight = (across[0], down[0], across[-1] + 1, down[-1] + 1)
    elif outline:
        new["segmentation"] = [[round(value, 2) for value in warp.points(polygon)] for polygon in outline]
        if points := [value for polygon in new["segmentation"] for value in polygon]:
            tight = bounds(points)
    if box := annotation.get("bbox"):
        left, top, right, bottom = tight or warp.box(box[0], box[1], box[0] + box[2], box[1] + box[3])
        new["bbox"] = [round(value, 2) for value in (left, top, right - left, bottom - top)]
        if not outline and "area" in new:
            new["area"] = round(new["bbox"][2] * new["bbox"][3], 2)
    if flat := annotation.get("keypoints"):
        triples = zip(flat[::3], flat[1::3], flat[2::3], strict=True)
        new["keypoints"] = [
            round(n, 2) for x, y, seen in triples for n in (*(warp.point(x, y) if seen else (x, y)), seen)
        ]
    return new


def _warped_mask(mask: NDArray[np.uint8], warp: Warp) -> NDArray[np.uint8]:
    image = Image.fromarray(mask)
    return np.asarray(image.transform(image.size, Image.Transform.AFFINE, warp.inverse()))
