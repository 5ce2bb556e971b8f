"""Reading COCO: JSON files that each annotate many images."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from dl_split.annotations.bitmaps import from_coco
from dl_split.annotations.coco_files import CocoFile, Entry, read_coco_file
from dl_split.annotations.json_files import Json, is_numbers, name_in, with_numbers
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
from dl_split.core.paths import file_name, folder_of, stem
from dl_split.core.shelf import Shelved, taken
from dl_split.core.text_files import CodePage

_USUAL_KEYS = {"id", "file_name", "width", "height", "license", "date_captured"}


class Coco(Annotations):
    format, title = "coco", "COCO"

    def __init__(self, root: Path, images: ImageIndex, files: Sequence[str], code_page: CodePage) -> None:
        super().__init__(root, code_page)
        self._entry_of: dict[int, Entry | Shelved[Entry]] = {}
        self.files: dict[str, CocoFile] = {}
        # A JSON file that is named after an image is about that image alone.
        names = [file for file in files if file.lower().endswith(".json")]
        names = [file for file in names if len(names) < 100 or not images.find(stem(file), folder_of(file)).rows]
        for name in sorted(names, key=lambda name: ("instances" not in file_name(name), name)):
            try:
                if file := read_coco_file(root, name, code_page, self.shelf):
                    self._pair(file, images)
            except BrokenError as error:
                raise unusable(error, root / name) from None
        self.file_of = {row: self.file_of[row] for row in sorted(self.file_of)}
        categories = [category for file in self.files.values() for category in file.content["categories"]]
        self.declared_classes = [name_in(category, "name") for category in categories]
        self.keypoint_names = list(
            dict.fromkeys(
                name for file in self.files.values() for names in file.keypoints_of.values() for name in names
            )
        )

    def entry(self, row: int) -> Entry:
        return taken(self._entry_of[row])

    def objects(self, row: int) -> Objects:
        return self.objects_in(self.entry(row))

    def objects_in(self, entry: Entry) -> Objects:
        file, image = self.files[entry.path], entry.image
        if entry.shares_id:
            raise BrokenError("several images have this id", f"image {image['id']}")
        size = declared_size(image.get("width"), image.get("height"))
        names, odd = [], []
        for annotation in entry.annotations:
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
        objects, file = self.objects_in(entry := self.entry(row)), self.files[entry.path]
        try:
            return Drawn(
                [_shape(name, one, file) for name, one in zip(objects.classes, entry.annotations, strict=True)],
                objects.size,
            )
        except MALFORMED:
            raise BrokenError(
                "a segmentation or keypoints are not as COCO defines them", f"image {entry.image['id']}"
            ) from None

    def fields(self) -> dict[str, dict[int, str]]:
        fields: dict[str, dict[int, str]] = defaultdict(dict)
        for row in self.file_of:
            image = self.entry(row).image
            for key in image.keys() - _USUAL_KEYS:
                if value := name_in(image, key):
                    fields[header_name(key)][row] = value
        return {name: fields[name] for name in sorted(fields) if name and "url" not in name and name != "object"}

    def _pair(self, file: CocoFile, images: ImageIndex) -> None:
        rows: list[int] = []
        orphans: list[str] = []
        absorbed = 0
        self.files[file.path] = file
        for entry in file.entries():
            match = images.find_written(entry.image["file_name"], file.path)
            place = f"{file.path}, image {entry.image['file_name']}"
            if len(match.rows) != 1:
                (self.ambiguous if match.rows else orphans).append(place)
                continue
            rows.append(row := match.rows[0])
            first = self.entry(row) if row in self.file_of else None
            if first is None or (entry.annotations and not first.annotations):
                self._entry_of[row], self.file_of[row] = self.shelf.put(entry), file.path
            elif both := self._absorbed(first, entry):
                self._entry_of[row] = self.shelf.put(both)
                absorbed += 1
            elif entry.annotations and sorted(self._gists(first)) != sorted(self._gists(entry)):
                self.repeated.append(place)
        if absorbed == len(rows):
            del self.files[file.path]
        if not rows and file.path.startswith("../"):
            return  # It describes a sibling folder, which was not asked for.
        self.orphans += orphans + file.unowned
        if rows and absorbed == len(rows):
            more = {name_in(category, "name"): category for category in file.content["categories"]}
            for category in (one for earlier in self.files.values() for one in earlier.content["categories"]):
                category |= more.get(name_in(category, "name"), {}) | category
        if rows:
            self.companions.add(file.path)
            self.rows_of_file[file.path] = rows

    def _absorbed(self, first: Entry, second: Entry) -> Entry | None:
        """A second file may say more about the same objects, as `person_keypoints` does about `instances`."""
        ours, theirs = (
            [(name_in(one, "id"), gist) for one, gist in zip(entry.annotations, self._gists(entry), strict=True)]
            for entry in (first, second)
        )
        if first.path == second.path or not set(theirs) <= set(ours):
            return None
        more = dict(zip(theirs, second.annotations, strict=True))
        return first._replace(
            annotations=[
                one | {key: value for key, value in more.get(same, {}).items() if value and not one.get(key)}
                for same, one in zip(ours, first.annotations, strict=True)
            ]
        )

    def _gists(self, entry: Entry) -> list[str]:
        class_of = self.files[entry.path].class_of
        return [f"{class_of.get(name_in(one, 'category_id'))}{one.get('bbox')}" for one in entry.annotations]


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
