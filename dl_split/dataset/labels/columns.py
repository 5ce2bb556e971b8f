"""Labels from the columns of tables."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from dl_split.core.columns import Ints, Texts, blank, factorize, join_values, per_value, split_values, texts
from dl_split.core.findings import finding
from dl_split.core.phrases import count, some
from dl_split.core.splits import NOWHERE, split_named
from dl_split.core.table import BACKGROUND
from dl_split.core.text import as_number
from dl_split.dataset.folder_levels import is_date
from dl_split.dataset.labels.model import Labels
from dl_split.dataset.objects.in_fields import is_like_an_id
from dl_split.dataset.tables.join import Table
from dl_split.dataset.tokens import FEW, distinct

_LABEL_NAMES = ("label", "labels", "class", "class_name", "category", "target", "verdict", "result", "klasse")
LABEL_NAMES = frozenset(_LABEL_NAMES)
_ENDS_IN_LABEL = re.compile(r"(?:label|class|category)(?:e?s)?(?:_?(?:id|name))?$")
_MARKS = {"true": 1, "yes": 1, "x": 1, "false": 0, "no": 0, "": 0}
_SEPARATORS = (";", ",", " ")
_LIST = re.compile(r"""\[\s*(?:(?:'[^']*'|"[^"]*"|\d+)\s*,?\s*)*\]""")
_MOST_UNNAMED_CLASSES = 200


class Columns(NamedTuple):
    """One column of labels, or several of which each marks a class."""

    names: tuple[str, ...]
    is_plain: bool
    """Whether the table says that these are the labels, or has nothing else."""
    is_called_so: bool = False


def label_columns(tables: Sequence[Table], is_first_reader: bool = False) -> list[Columns]:
    """The columns that may hold the labels, the likeliest first."""
    values: dict[str, set[str]] = defaultdict(set)
    for table in sorted(tables, key=lambda table: not table.is_named):
        for name, cells in table.columns.items():
            values[name].update(cells.tolist())
    values.pop("object", None)
    if not values:
        return []
    named = [name for name in _LABEL_NAMES if name in values]
    if is_first_reader:
        return [Columns(((named or list(values))[0],), True)]

    def may_be_classes(name: str) -> bool:
        cells = values[name] - {""}
        rows = sum(int(np.sum(table.columns[name] != "")) for table in tables if name in table.columns)
        is_measure = len(cells) > FEW and all(as_number(cell) is not None for cell in cells)
        is_other = is_measure or all(split_named(cell) != NOWHERE for cell in cells) or all(map(is_date, cells))
        return (
            1 < len(cells) <= min(_MOST_UNNAMED_CLASSES, max(2, rows - 1 if len(values) == 1 else rows / 2))
            and not is_other
        )

    named += [
        name
        for name in values
        if _ENDS_IN_LABEL.search(name) and name not in named and "/" not in "".join(values[name])
    ]
    marks = tuple(name for name in values if _holds_marks(name, tables) and name not in named)
    marks = marks if len(marks) > 1 and all(table.has_header for table in tables) else ()
    others = [
        n for n in values if n not in (*named, *marks) and may_be_classes(n) and not is_like_an_id(n, values[n] - {""})
    ]
    if len(values) > 1 and not any(table.is_named or not table.is_about_objects for table in tables):
        others = []  # What is known of each patient or part is seldom the label of its images.
    found = [Columns((name,), True, True) for name in named]
    found += [Columns(marks, not others or all(_is_one_hot(table, marks) for table in tables))] if marks else []
    found += [Columns((name,), len(values) == 1) for name in others]
    # In a table that was named for its labels, the column after the path holds them, however it looks.
    first = next(iter(values))
    if tables[0].is_named and not named and not marks and not (others and is_like_an_id(first, values[first] - {""})):
        is_plain = len(others) < 2 or not tables[0].has_header
        found = [Columns((first,), is_plain), *(one for one in found if one.names != (first,))]
    return found


def _is_one_hot(table: Table, names: Sequence[str]) -> bool:
    return bool(np.all(sum(_marks(table.columns[name]) == 1 for name in names if name in table.columns) == 1))


def _marks(cells: Texts) -> Ints:
    """1 for yes, 0 for no, and -1 for anything else."""

    def mark(cell: str) -> int:
        number = _MARKS.get(cell.casefold(), as_number(cell))
        return int(number) if number in (0, 1) else -1

    return per_value(cells, mark, np.int64)


def _holds_marks(name: str, tables: Sequence[Table]) -> bool:
    """A stray cell does not make it another kind of column. A third class does."""
    cells = np.concatenate([table.columns[name] for table in tables if name in table.columns])
    odd = cells[_marks(cells) < 0]
    is_count = any((number := as_number(cell)) is not None and number > 0 for cell in set(odd.tolist()))
    return 5 * len(odd) <= len(cells) and not is_count and bool(cells.any())


def read_columns_of(tables: Sequence[Table], names: tuple[str, ...], separator: str | None, paths: Texts) -> Labels:
    """`separator` stands between several labels in a cell. It is guessed if it is None."""
    tables = [table for table in tables if table.columns.keys() & set(names)]
    cells = np.concatenate(
        [table.columns[names[0]] if len(names) == 1 else _from_marks(table, names) for table in tables]
    )
    separator = (_separator(set(cells.tolist())) if len(names) == 1 else "") if separator is None else separator
    cells = per_value(cells, lambda cell: join_values(sorted(set(_labels_in(cell, separator)))))
    image = np.concatenate([table.image for table in tables])
    label = blank(len(paths))
    label[image[cells != ""]] = cells[cells != ""]
    disputed = np.unique(image[(cells != "") & (label[image] != cells)])
    findings = []
    if len(disputed) and all(_has_row_per_object(table, names) for table in tables):
        of_image = defaultdict(set)
        for row, cell in zip(image.tolist(), cells.tolist(), strict=True):
            of_image[row].update(split_values(cell))
        label[disputed] = [join_values(sorted(of_image[row])) for row in disputed.tolist()]
    elif len(disputed):
        label[disputed] = ""
        message = f"{tables[0].file.name} gives {count(len(disputed), 'image')} different labels: unlabelled."
        remedy = "Keep one row for each image. Join several labels with |, as in dent|rust."
        findings.append(finding("contradicting-labels", message, remedy, paths[disputed]))
    if not tables[0].has_header:
        which = f"{names[0]}; --columns names them"
    else:
        which = f"column '{names[0]}'" if len(names) == 1 else f"a column for each of {len(names)} classes"
    which += f", with several labels parted by '{separator}'" if separator else ""
    how = f"the table {some(list(dict.fromkeys(table.file.name for table in tables)))} ({which})"
    return Labels("tables", how, label, findings=tuple(findings), columns=names, separator=separator)


def _from_marks(table: Table, names: Sequence[str]) -> Texts:
    """An image with a cell that is neither yes nor no is unlabelled."""
    present = [name for name in names if name in table.columns]
    marks, row_of = np.unique(
        np.stack([_marks(table.columns[name]) for name in present], 1), axis=0, return_inverse=True
    )
    titles = [table.titles.get(name, name) for name in present]
    cells = ("" if -1 in row else join_values(compress(titles, row)) or BACKGROUND for row in marks.tolist())
    return texts(cells)[row_of.ravel()]


def _labels_in(cell: str, separator: str) -> Iterator[str]:
    if separator == "[]" and _LIST.fullmatch(cell):
        pieces = [piece.strip("'\"") for piece in re.findall(r"""'[^']*'|"[^"]*"|\d+""", cell)] or [BACKGROUND]
    else:
        pieces = [piece for value in split_values(cell) for piece in (value.split(separator) if separator else [value])]
    return filter(None, map(str.strip, pieces))


def _separator(cells: set[str]) -> str:
    """`rust scab` is two labels where its parts stand alone elsewhere, or combine in many ways. `red apple` is one."""
    if (cells := cells - {""}) and all(map(_LIST.fullmatch, cells)):
        return "[]"
    for separator in _SEPARATORS if "|" not in "".join(cells) else ():
        parts = {part.strip() for cell in cells if separator in cell for part in cell.split(separator)} - {""}
        alone = len(parts & cells)
        if parts and (2 * alone > len(parts) or (alone and separator != " ") or 3 * len(parts) <= len(cells)):
            return separator
    return ""


def _has_row_per_object(table: Table, names: Sequence[str]) -> bool:
    """Rows that also differ in a box or an outline add to each other. Rows that differ in nothing else contradict."""
    return (
        table.has_outlines
        or sum(
            distinct(table.image, factorize(cells)[0]) > distinct(table.image)
            and all(re.fullmatch(r"[\d\s.,\[\]-]*", c) for c in cells[:100])
            for name, cells in table.columns.items()
            if name not in names
        )
        >= 2
    )
