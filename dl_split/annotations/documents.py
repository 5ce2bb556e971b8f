"""The formats of labelling tools, in which one file is about many images. They are read, and never written."""

import math
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from dl_split.annotations.model import MALFORMED, Annotations, BrokenError, Drawn, Objects, Size, is_odd_box, unusable
from dl_split.annotations.pairing import ImageIndex, Match
from dl_split.annotations.shapes import Form, Shape
from dl_split.core.paths import folder_of, stem
from dl_split.core.shelf import Shelved, taken
from dl_split.core.text_files import CodePage

_START_BYTES = 65536
_MOST_FILES = 200


class Told(NamedTuple):
    """What a file says about one image."""

    names: Sequence[str]
    """What the image may be called, the likeliest first."""
    content: Any
    """None for an image that nobody has labelled yet."""
    subset: str = ""
    size: Size | None = None


class Documents(Annotations):
    extensions: ClassVar[tuple[str, ...]]
    is_upright = True

    def __init__(self, root: Path, images: ImageIndex, files: Sequence[str], code_page: CodePage) -> None:
        super().__init__(root, code_page)
        self._record_of: dict[int, Told | Shelved[Told]] = {}
        names = [file for file in files if file.lower().endswith(self.extensions)]
        names = [
            file for file in names if len(names) < _MOST_FILES or not images.find(stem(file), folder_of(file)).rows
        ]
        # Label Studio's cloud storage has a file for each task, so a sample decides whether to open them all.
        if any(self._is_own(name) for name in names[:: 1 + len(names) // _MOST_FILES]):
            for name in filter(self._is_own, names):
                try:
                    self._pair(name, self.records(root / name), images)
                except (BrokenError, *MALFORMED) as error:
                    problem = (
                        error if isinstance(error, BrokenError) else BrokenError(f"it is not as {self.title} writes it")
                    )
                    raise unusable(problem, root / name) from None
        self.file_of = dict(sorted(self.file_of.items()))

    @abstractmethod
    def looks_right(self, start: str) -> bool:
        """Whether a file that starts like this is meant to be of this format, be it broken."""

    @abstractmethod
    def records(self, file: Path) -> Iterable[Told]: ...

    @abstractmethod
    def shapes_in(self, content: Any, size: Size) -> Iterable[Shape]:
        """`size` is the one that the record declares, or else the image's."""

    def shapes(self, row: int, size: Size) -> Drawn:
        record = taken(self._record_of[row])
        try:
            shapes = list(self.shapes_in(record.content, record.size or size))
        except MALFORMED as error:
            raise BrokenError(
                f"an object is not as {self.title} writes it ({error})", f"image {record.names[0]}"
            ) from None
        if not all(shape.label and math.isfinite(sum(shape.box)) for shape in shapes):
            raise BrokenError("an object has no label, or no place", f"image {record.names[0]}")
        return Drawn(shapes, record.size)

    def objects(self, row: int) -> Objects:
        shapes, declared = self.shapes(row, (1000, 1000))
        drawn = [shape for shape in shapes if shape.form != Form.TAG]
        boxes = [shape.box for shape in drawn if shape.form == Form.BOX]
        odd = [
            f"image {taken(self._record_of[row]).names[0]}"
            for box in boxes
            if is_odd_box(*box, *(declared or (1000, 1000)))
        ]
        repeats = len(boxes) - len({shape[:3] for shape in drawn if shape.form == Form.BOX})
        return Objects(
            [shape.label for shape in drawn or shapes], odd, any(one.keypoints for one in drawn), declared, repeats
        )

    def _is_own(self, name: str) -> bool:
        with suppress(OSError), (self.root / name).open("rb") as stream:
            return self.looks_right(stream.read(_START_BYTES).replace(b"\0", b"").decode("latin-1"))
        return False

    def _pair(self, file: str, records: Iterable[Told], images: ImageIndex) -> None:
        rows, orphans, has_subsets = list[int](), list[str](), False
        for record in records:
            has_subsets |= bool(record.subset)
            matches = (images.find_written(name, file, record.subset) for name in record.names)
            match = next((one for one in matches if one.rows), Match([]))
            if len(match.rows) != 1:
                (self.ambiguous if match.rows else orphans).append(f"{file}, image {record.names[0]}")
                continue
            rows.append(row := match.rows[0])
            if record.subset:
                self.rows_of_file.setdefault(record.subset, []).append(row)
            if record.content is not None and row in self._record_of:
                self.repeated.append(f"{file}, image {record.names[0]}")
            elif record.content is not None:
                self._record_of[row], self.file_of[row] = self.shelf.put(record), file
        if rows or not file.startswith("../"):
            self.orphans += orphans
            self.companions.add(file)
        if rows and not has_subsets:
            self.rows_of_file[file] = rows
