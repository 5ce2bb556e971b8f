"""What the annotation formats have in common."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from dl_split.annotations.geometry import Warp
from dl_split.annotations.shapes import Shape
from dl_split.core.errors import InputError
from dl_split.core.shelf import Shelf
from dl_split.core.text import as_number
from dl_split.core.text_files import CodePage, decode

Size = tuple[int, int]
MALFORMED = (ValueError, TypeError, KeyError, IndexError, AttributeError, StopIteration, OverflowError)
"""What reading a value of the wrong kind raises."""


class BrokenError(Exception):
    """Why an image's annotation cannot be used. `where` is a place in its file, such as `line 3`."""

    def __init__(self, problem: str, where: str = "") -> None:
        super().__init__(problem, where)
        self.problem = problem
        self.where = where

    def within(self, file: str) -> str:
        return f"{file}{', ' if self.where else ''}{self.where}: {self.problem}"


class Objects(NamedTuple):
    """What is annotated in one image."""

    classes: Sequence[str]
    """One for each object."""
    odd_boxes: Sequence[str] = ()
    """Where the file has boxes that are empty or reach outside the image."""
    has_keypoints: bool = False
    size: Size | None = None
    """That of the image, if the file declares it."""
    repeats: int = 0
    """How many objects are there a second time."""


class Drawn(NamedTuple):
    shapes: list[Shape]
    size: Size | None = None
    """The frame that the coordinates are in, if the file declares one."""


class Edit(NamedTuple):
    """How an annotation changes on its way into an export."""

    image_name: str
    size: tuple[int, int]
    renaming: Mapping[str, str]
    """A class that is renamed to nothing loses its objects."""
    warp: Warp | None = None
    has_new_pixels: bool = False


class Annotations(ABC):
    """The files of one format, paired with the rows of the images. Their content is read on demand."""

    format: ClassVar[str]
    title: ClassVar[str]
    is_upright: ClassVar[bool] = False
    """Whether coordinates are known to describe an image after its EXIF orientation is applied."""

    def __init__(self, root: Path, code_page: CodePage) -> None:
        self.root = root
        self.code_page = code_page
        self.shelf = Shelf()
        self.file_of: dict[int, str] = {}
        self.declared_classes: list[str] = []
        """In the order of the files, whether or not an object has them."""
        self.keypoint_names: list[str] = []
        self.remark = ""
        """What the summary should add about how these files were read."""
        self.companions: set[str] = set()
        self.orphans: list[str] = []
        """Annotations that fit no image."""
        self.ambiguous: list[str] = []
        """Annotations that fit several images equally well."""
        self.repeated: list[str] = []
        """Annotations of an image that has another."""
        self.rows_of_file: dict[str, list[int]] = {}
        """For a file that annotates many images, all the images that it lists."""

    @abstractmethod
    def objects(self, row: int) -> Objects:
        """Raises BrokenError if the annotation cannot be used."""

    @abstractmethod
    def shapes(self, row: int, size: Size) -> Drawn:
        """The objects with their geometry, for an image of this size. Raises BrokenError as `objects` does."""

    def fields(self) -> dict[str, dict[int, str]]:
        """What the files say about the images beside their objects, such as the sequence that each is from."""
        return {}

    @contextmanager
    def needing(self, row: int) -> Iterator[None]:
        """For work that cannot go on if this image's annotation is broken."""
        try:
            yield
        except BrokenError as error:
            raise InputError(
                f"{error.within(self.file_of[row])}.",
                "Mend the annotation, or exclude its image with `dl-split move --to excluded`.",
            ) from None


def unusable(error: BrokenError, file: Path) -> InputError:
    """A broken file that is about many images stops the run, since it may hold every label."""
    return InputError(
        f"{error.within(str(file))}.",
        "Mend the file or export it again. To go on without it, name another source with --labels.",
    )


def declared_size(width: Any, height: Any) -> Size | None:
    sides = [as_number(str(side).strip()) for side in (width, height)]
    return (
        (round(sides[0]), round(sides[1])) if sides[0] and sides[1] and 1 <= min(sides[0], sides[1]) < 2**31 else None
    )


def merge_classes(lists: Iterable[Sequence[str]], renaming: Mapping[str, str]) -> tuple[list[str], list[list[int]]]:
    """One list of classes from several, and where each entry of each went: to -1 if it is dropped.

    A name that one list has twice stays twice, so that a lone list keeps its numbering.
    """
    merged: dict[tuple[str, int], int] = {}
    places = []
    for names in lists:
        seen: Counter[str] = Counter()
        keys = []
        for name in names:
            keys.append((renaming.get(name, name), seen[name]))
            seen[name] += 1
        places.append([merged.setdefault(key, len(merged)) if key[0] else -1 for key in keys])
    return [name for name, _ in merged], places


def is_odd_box(left: float, top: float, right: float, bottom: float, width: float, height: float) -> bool:
    """Tools count pixels from 0 or from 1, so a box may overhang a little. A size of 0 is unknown."""
    outside = (
        min(left / width, top / height) < -0.01 or max(right / width, bottom / height) > 1.01
        if width * height
        else False
    )
    return right <= left or bottom <= top or outside


def is_plain(data: bytes) -> bool:
    return data.isascii() and b"\0" not in data


def text_of(data: bytes, code_page: CodePage) -> str:
    """Most annotations are plain ASCII, and detecting that would take longer than parsing them."""
    try:
        return data.decode() if is_plain(data) else decode(data, Path(), code_page)
    except InputError:
        raise BrokenError("it is not text in a known encoding, which --encoding can name") from None
