"""Writing COCO: merging the files that came in, and dividing their entries anew."""

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, chain, count, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from dl_split.annotations.bitmaps import from_coco, to_coco
from dl_split.annotations.coco import Coco
from dl_split.annotations.coco_files import CocoFile, Entry
from dl_split.annotations.geometry import Box, Warp, bounds
from dl_split.annotations.json_files import Json, name_in
from dl_split.annotations.model import BrokenError, Edit, merge_classes
from dl_split.core.spool import Spool

_AT_ONCE = 1000


class _Ids:
    """Entries keep their ids unless those clash. Either way an id does not depend on the split."""

    def __init__(self, of_file: Mapping[str, Sequence[int]], lowest: int) -> None:
        ids = np.fromiter(chain.from_iterable(of_file.values()), np.int64)
        self._ids = ids if np.all(ids >= lowest) and np.diff(np.sort(ids)).all() else np.arange(1, len(ids) + 1)
        self._start = dict(zip(of_file, accumulate(map(len, of_file.values()), initial=0), strict=False))
        self.unused: Iterator[int] = count(int(self._ids.max(initial=0)) + 1)

    def of(self, path: str, place: int) -> int:
        """The entry's id. Each copy of it, as in oversampling, gets a new one."""
        known = self._ids.item(at := self._start[path] + place)
        self._ids[at] = -1
        return next(self.unused) if known < 0 else int(known)


class CocoWriter:
    def __init__(self, coco: Coco, renaming: Mapping[str, str]) -> None:
        self._coco, files = coco, list(coco.files.values())
        self._image_ids = _Ids({file.path: file.image_ids for file in files}, lowest=0)
        # pycocotools takes the annotation id 0 to mean that nothing matched.
        self._annotation_ids = _Ids({file.path: file.annotation_ids for file in files}, lowest=1)
        self._categories, self._category_ids = _merged_categories(files, renaming)
        self._licences, self._licence_ids = _merged_licences(files)

    @property
    def classes(self) -> list[str]:
        return [category["name"] for category in self._categories]

    def document(self, images: Iterator[tuple[int, Edit]]) -> Iterator[bytes]:
        """One file for these rows, in pieces. It has every category, so that all splits agree on them."""
        content: Json = {"info": {}}
        for file in reversed(self._coco.files.values()):
            content |= file.content
        content |= {"licenses": self._licences, "categories": self._categories}
        spool, pieces = Spool(), {"images": list[int](), "annotations": list[int]()}
        while some := [self._entries(row, edit) for row, edit in islice(images, _AT_ONCE)]:
            lists = [image for image, _ in some], [one for _, annotations in some for one in annotations]
            for numbers, entries in zip(pieces.values(), lists, strict=True):
                numbers += [spool.add([b"," * bool(numbers), _compact(entries)[1:-1]])] if entries else []
        for at, (key, value) in enumerate(content.items()):
            yield (b"," if at else b"{") + _compact(key) + b":"
            yield from chain([b"["], map(spool.read, pieces[key]), [b"]"]) if key in pieces else [_compact(value)]
        yield b"}\n"

    def _entries(self, row: int, edit: Edit) -> tuple[Json, list[Json]]:
        image: Json = {"id": 0, "file_name": "", "width": edit.size[0], "height": edit.size[1]}
        if row not in self._coco.file_of:
            return image | {"id": next(self._image_ids.unused), "file_name": edit.image_name}, []
        entry = self._coco.entry(row)
        image |= entry.image | {"id": self._image_ids.of(entry.path, entry.place), "file_name": edit.image_name}
        if (licence := self._licence_ids.get((entry.path, name_in(image, "license")))) is not None:
            image["license"] = licence
        with self._coco.needing(row):
            return image, self._annotations(entry, image["id"], edit)

    def _annotations(self, entry: Entry, image_id: int, edit: Edit) -> list[Json]:
        self._coco.objects_in(entry)  # Objects of an unknown category must not vanish unnoticed.
        annotations = []
        for old, place in zip(entry.annotations, entry.places, strict=True):
            if (category := self._category_ids.get((entry.path, name_in(old, "category_id")))) is not None:
                new = old | {"id": self._annotation_ids.of(entry.path, place), "image_id": image_id}
                new["category_id"] = category
                try:
                    annotations.append(warped(new, edit.warp) if edit.warp else new)
                except ValueError, TypeError, KeyError, IndexError:
                    problem = "its segmentation or keypoints are not as COCO defines them"
                    raise BrokenError(problem, f"annotation {old.get('id')}") from None
        return annotations


def _compact(value: Any) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


IdsByFile = dict[tuple[str, str], int]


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
            ids[file.path, old] = merged[place]["id"]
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
