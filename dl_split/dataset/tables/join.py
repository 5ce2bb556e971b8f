"""Tables joined to the images that their rows name."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

import numpy as np

from dl_split.core.columns import Ints, Texts, blank, rows_by_code, texts
from dl_split.core.errors import InputError
from dl_split.core.findings import Finding, finding
from dl_split.core.paths import PathMatcher, stem
from dl_split.core.phrases import count
from dl_split.core.settings import LABEL_SOURCES
from dl_split.core.splits import NOWHERE, split_named
from dl_split.core.text_files import CodePage
from dl_split.dataset.tables.nearby import TABLE_EXTENSIONS
from dl_split.dataset.tables.rows import WORKBOOK_STARTS, ImageRows, match_rows, read_image_rows
from dl_split.dataset.tokens import FEW, Column

_LONGEST_FIELD = 200
_OBJECT_KEYS = tuple(
    map(re.compile, (r"([^/]+)[-_ ][^-_ /]+$", r"(?:^|/)([^-_ /]+)[-_ ][^/]+$", r"([^/]+)/[^/]+$", r"^([^/]+)/"))
)
_OUTLINE = re.compile(r"[\[(]*(?:[\d.]+[\s,()\[\]]+){3,}[\d.]+[\])]*")


@dataclass(frozen=True, slots=True)
class Table:
    """The rows that name one image each."""

    file: Path
    image: Ints
    columns: dict[str, Texts]
    titles: dict[str, str]
    has_header: bool
    findings: tuple[Finding, ...]
    is_named: bool
    """By the user, or by being called `labels`. Any other was merely found."""
    has_outlines: bool
    """Whether a column holds runs of numbers, as the outline of one object does."""
    is_about_objects: bool


@dataclass(frozen=True, slots=True)
class Tables:
    joined: list[Table]
    findings: tuple[Finding, ...]


@dataclass(frozen=True)
class Joiner:
    root: Path
    paths: Texts
    code_page: CodePage

    def all_of(self, named: Sequence[Path], found: Sequence[str], columns: Sequence[str]) -> Tables:
        """`columns` stands in for the header of the first table that was named, or of one called `labels`."""
        tables, findings = [], []
        for at, file in enumerate(dict.fromkeys(named)):
            if not file.is_file():
                raise InputError(
                    f"There is no table {file}.",
                    "Check the path. --labels also takes " + ", ".join(LABEL_SOURCES) + ".",
                )
            if not (table := self.join(file, () if at else columns, is_named=True)):
                raise InputError(
                    f"No row of {file} names one of the {count(len(self.paths), 'image')}.",
                    f"Give each row a path such as {self.paths[0]}, or the file's name, and then its label.",
                )
            tables.append(table)
        for name in sorted(found, key=lambda name: (TABLE_EXTENSIONS.index(Path(name).suffix.lower()), name)):
            is_named = not named and "/" not in name and stem(name).casefold() == "labels"
            try:
                if self.root / name not in named and (
                    table := self.join(self.root / name, columns if is_named else (), is_named)
                ):
                    tables.append(table)
            except InputError as error:
                if is_named:
                    raise
                if self._mentions_images(self.root / name):
                    findings.append(finding("table-unread", error.cause, f"{error.remedy} --table none ignores it."))
        return Tables([table for table in tables if not _is_placeholder(table, tables)], tuple(findings))

    def join(self, file: Path, columns: Sequence[str] = (), is_named: bool = False) -> Table | None:
        """None if the table is not about these images."""
        if not (is_named or self._mentions_images(file)):
            return None
        for matcher, members in self._ways_to_match():
            if rows := read_image_rows(file, matcher, columns, self.code_page):
                return self._joined(file, rows, matcher, members, is_named)
        return None

    def _ways_to_match(self) -> Iterator[tuple[PathMatcher, list[Ints] | None]]:
        """A row names an image. Or it names an object, with its `members`: by the start of their names, or a folder."""
        yield self._matcher, None
        yield from self._object_matchers

    @cached_property
    def _object_matchers(self) -> list[tuple[PathMatcher, list[Ints]]]:
        matchers = []
        for form in _OBJECT_KEYS:
            keys = Column.of(match[1] if (match := form.search(path)) else "" for path in self.paths.tolist())
            if FEW < len(keys.values) < len(self.paths):
                matchers.append(
                    (PathMatcher(self.root, [f"{key}.*" for key in keys.values]), list(rows_by_code(keys.codes)))
                )
        return matchers

    def _joined(
        self, file: Path, rows: ImageRows, matcher: PathMatcher, members: list[Ints] | None, is_named: bool
    ) -> Table | None:
        found, findings = match_rows(rows, matcher, file)
        matched = found >= 0
        row, image = np.flatnonzero(matched), found[matched]
        if members is not None and len(row):
            of_row = [members[key] for key in image.tolist()]
            row, image = np.repeat(row, list(map(len, of_row))), np.concatenate(of_row)
        covered = len(np.unique(image)) / len(self.paths)
        # Any column of small numbers, such as a log's epochs, names images that are called 1, 2 and 3.
        is_by_number = all(map(str.isdecimal, rows.paths[:50]))
        fits = (matched.mean() >= 0.8 and covered >= 0.5) if is_by_number else max(matched.mean(), covered) >= 0.5
        if not (is_named or fits):
            return None
        cells = {name: texts(column)[row] for name, column in rows.columns.items()}
        has_outlines = any(_OUTLINE.fullmatch(cell) for column in cells.values() for cell in column[:20])
        if not is_named:
            # Outlines and captions are no fields. And others' `object` is as often the kind of object as its id.
            cells = {
                "object_field" if name == "object" else name: column
                for name, column in cells.items()
                if len("".join(column[:100])) <= _LONGEST_FIELD * len(column[:100])
            }
        return Table(
            file,
            image,
            cells,
            rows.titles,
            rows.has_header,
            tuple(findings),
            is_named,
            has_outlines,
            members is not None,
        )

    def _mentions_images(self, file: Path) -> bool:
        """A quick look, which spares reading the whole of a file that is about something else."""
        try:
            with file.open("rb") as stream:
                start = stream.read(2**20)
        except OSError:
            return False
        words = set(re.findall(r"[^\W_]+", unquote(start.replace(b"\0", b"").decode("ascii", "replace").casefold())))
        return (
            start.startswith(WORKBOOK_STARTS)
            or not self._words.isdisjoint(word.lstrip("0") for word in words)
            or not start.isascii()
        )

    @cached_property
    def _words(self) -> set[str]:
        return {word.lstrip("0") for word in set(re.findall(r"[^\W_]+", " ".join(self.paths.tolist()).casefold()))}

    @cached_property
    def _matcher(self) -> PathMatcher:
        return PathMatcher(self.root, self.paths.tolist())


def _is_placeholder(table: Table, all_tables: Sequence[Table]) -> bool:
    """A sample submission gives every test image the same answer."""
    is_constant = bool(table.columns) and all(
        (column == column[0]).all() for column in table.columns.values() if len(column)
    )
    has_fellow = any(other.file.name == table.file.name for other in all_tables if other is not table)
    has_model = any(other.columns.keys() & table.columns.keys() for other in all_tables if other is not table)
    return is_constant and has_model and not (table.is_named or has_fellow or split_named(table.file.stem) != NOWHERE)


def fields_of(tables: Sequence[Table], paths: Texts) -> dict[str, Texts]:
    """Each column by image. Where an image's rows disagree, it has no value."""
    fields = {}
    for name in dict.fromkeys(name for table in tables for name in table.columns):
        having = [table for table in tables if name in table.columns]
        image, cells = np.concatenate([t.image for t in having]), np.concatenate([t.columns[name] for t in having])
        image, cells = image[cells != ""], cells[cells != ""]
        fields[name] = blank(len(paths))
        fields[name][image] = cells
        disputed = image[fields[name][image] != cells]
        if len(disputed) and name == "object":
            raise InputError(f"{having[0].file} gives {paths[disputed[0]]} two object ids.", "Keep one row for it.")
        fields[name][disputed] = ""
    return fields
