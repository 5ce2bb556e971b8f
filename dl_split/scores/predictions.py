"""Reading what a model said about each image, from a table as people save it."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dl_split.core.columns import Floats, Texts, blank, explode, join_values, per_value, texts
from dl_split.core.delimited import header_name
from dl_split.core.errors import InputError, UsageError, suggest
from dl_split.core.findings import Finding
from dl_split.core.paths import PathMatcher
from dl_split.core.phrases import some
from dl_split.core.table import ImageTable
from dl_split.core.text import as_number
from dl_split.dataset.tables.rows import match_rows, read_image_rows

_PREDICTION = re.compile(r"(y_?|model_)?(predictions?|predicted|preds?)(_?(label|class|class_name|name|verdict))?")
_SCORE = re.compile(r"((anomaly|pred|image|defect)_?)?scores?|anomaly")
_CONFIDENCE = re.compile(rf"conf|confidence|probability|prob|{_SCORE.pattern}")
_OF_A_CLASS = re.compile(r"^(p|prob|proba|probability|score|logit)_")
_NOTHING = ("", "nan", "na", "n/a", "#n/a", "<na>", "null", "none")


@dataclass(frozen=True, slots=True)
class Predictions:
    """One entry for each image of the manifest: empty or NaN where the table has nothing."""

    said: Texts | None
    """The classes as they are written, or None for a table of anomaly scores."""
    score: Floats
    """The anomaly score, or the confidence in the class."""
    how: str
    findings: tuple[Finding, ...]
    """On rows that match no image or several."""


def read_predictions(file: Path, table: ImageTable, column: str = "") -> Predictions:
    matcher = PathMatcher(table.root, table.path.tolist())
    if (rows := read_image_rows(file, matcher)) is None:
        raise InputError(
            f"No row of {file} names an image of the split folder.",
            f"It needs a column of paths that end as in manifest.csv, such as {table.path[0]}."
            " For the paths of an export, name the export instead of the split folder.",
        )
    images, findings = match_rows(rows, matcher, file)
    rows_of_image = defaultdict(list)
    for row in np.flatnonzero(images >= 0).tolist():
        rows_of_image[int(images[row])].append(row)
    source = _Source(file, table, rows.columns, rows_of_image)
    said, score, how = source.read(column)
    return Predictions(said, score, how, tuple(findings))


@dataclass(frozen=True, slots=True)
class _Source:
    file: Path
    table: ImageTable
    columns: Mapping[str, Sequence[str]]
    rows_of_image: Mapping[int, Sequence[int]]

    def read(self, column: str) -> tuple[Texts | None, Floats, str]:
        classes = explode(self.table.label)[2]
        if column and (column := header_name(column)) not in self.columns:
            raise UsageError(f"{self.file} has no column '{column}'.", suggest(column, self.columns))
        name = column or self._named(_PREDICTION)
        if not name and (of_class := self._class_columns(classes)):
            return self._likeliest(of_class)
        name = name or self._score_or_only_column()
        cells = self._cells(name, keep=classes)
        if not (cells != "").any():
            raise InputError(f"The column '{name}' of {self.file} is empty.", "Fill it, or name another with --column.")
        if _SCORE.fullmatch(name) or ((column or not _PREDICTION.fullmatch(name)) and _are_fractions(cells, classes)):
            return None, self._numbers(name), f"anomaly scores from column '{name}'"
        confidence = next((other for other in self.columns if other != name and _CONFIDENCE.fullmatch(other)), "")
        # A confidence only orders the mistakes, so one that cannot be read is no reason to stop.
        score = per_value(
            self._cells(confidence, must_agree=False) if confidence else blank(len(cells)), _number, float
        )
        return cells, score, f"classes from column '{name}'"

    def _named(self, pattern: re.Pattern[str]) -> str:
        names = [name for name in self.columns if pattern.fullmatch(name)]
        if len(names) > 1 and not (names := [name for name in names if name in ("prediction", "score")]):
            raise self._unclear()
        return "".join(names)

    def _score_or_only_column(self) -> str:
        if name := self._named(_SCORE):
            # Beside the true label, a score is an anomaly score. Beside a predicted one, it is a confidence.
            for other in {"label", "class"} & self.columns.keys():
                cells = self._cells(other)
                is_other = (cells != "") & (self.table.label != "") & (cells != self.table.label)
                if is_other.any() and not all(cell.isdigit() for cell in set(cells[is_other].tolist())):
                    raise self._unclear()
            return name
        # A probability by itself does not say of what.
        names = [name for name in self.columns if not _CONFIDENCE.fullmatch(name)]
        if len(names) != 1:
            raise self._unclear()
        return names[0]

    def _unclear(self) -> InputError:
        if not self.columns:
            return InputError(f"{self.file} lists images but no predictions.", "Add a column 'prediction' or 'score'.")
        return InputError(
            f"It is unclear which column of {self.file} holds the predictions: {some(list(self.columns), 8)}.",
            "Name it with --column, or call it 'prediction' or 'score'.",
        )

    def _class_columns(self, classes: Sequence[str]) -> dict[str, str]:
        """The column of each class, in a table that has a probability for every one."""
        plain = {_OF_A_CLASS.sub("", name): name for name in self.columns}
        found = {label: plain.get(header_name(label), "") for label in classes}
        return found if all(found.values()) and len(set(found.values())) == len(classes) > 1 else {}

    def _likeliest(self, of_class: Mapping[str, str]) -> tuple[Texts, Floats, str]:
        numbers = np.array([self._numbers(name) for name in of_class.values()])
        best = numbers.max(axis=0)
        said = np.where(np.isnan(best), "", texts(join_values([label]) for label in of_class)[numbers.argmax(axis=0)])
        return said, best, f"the class with the highest of the columns {some(list(of_class.values()))}"

    def _cells(self, name: str, keep: Collection[str] = (), must_agree: bool = True) -> Texts:
        """A cell that spells "no value" is empty, unless it is a class that is to be kept."""
        written, cells = self.columns[name], blank(len(self.table))
        cells[list(self.rows_of_image)] = [written[rows[0]] for rows in self.rows_of_image.values()]
        for image, rows in self.rows_of_image.items() if must_agree else ():
            if len(rows) > 1 and len(values := sorted({written[row] for row in rows})) > 1:
                raise InputError(
                    f"{self.file} has several rows for {self.table.path[image]}, with {name} {some(values)}.",
                    "Keep one row for each image. Join several labels with |, as in dent|rust.",
                )
        kept = {label.casefold() for label in keep}
        return per_value(
            cells, lambda cell: "" if cell.casefold() in _NOTHING and cell.casefold() not in kept else cell
        )

    def _numbers(self, name: str) -> Floats:
        cells = self._cells(name)
        numbers: Floats = per_value(cells, _number, float)
        if len(wrong := np.flatnonzero(~np.isfinite(numbers) & (cells != ""))):
            raise InputError(
                f"In {self.file}, the {name} of {self.table.path[wrong[0]]} is '{cells[wrong[0]]}', not a number.",
                "Write plain numbers, such as 0.93. If the column holds classes, call it 'prediction'.",
            )
        return numbers


def _number(cell: str) -> float:
    number = as_number(unicodedata.normalize("NFKC", cell).replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    return np.nan if number is None else number


def _are_fractions(cells: Texts, classes: Sequence[str]) -> bool:
    """Whole numbers could be class indices, and numbers that are labels are labels."""
    numbers = set(map(_number, set(cells.tolist()) - {""}))
    is_numeric = not any(map(np.isnan, numbers))
    return is_numeric and not all(map(float.is_integer, numbers)) and not numbers <= set(map(_number, classes))
