"""The names that filters, `ls` and the selection options can use, and their columns."""

from collections.abc import Callable, Mapping
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from dl_split.core.columns import Bools, Texts, texts
from dl_split.core.errors import UsageError, suggest
from dl_split.core.paths import file_name, folder_of
from dl_split.core.splits import SPLIT_NAMES, VAL
from dl_split.core.table import STATE_COLUMNS, ImageTable, is_trained
from dl_split.scan.measured import MEASURES

_FLAGS: dict[str, Callable[[ImageTable], Bools]] = {
    "all": lambda table: np.ones(len(table), bool),
    "labeled": lambda table: table.label != "",
    "labelled": lambda table: table.label != "",
    "good": lambda table: table.verdict == "good",
    "bad": lambda table: table.verdict == "bad",
    "trained": lambda table: is_trained(table.split),
    "validated": lambda table: table.split == VAL,
    "new": lambda table: table.waiting,
    "corrected": lambda table: (table.corrected != "") | (table.corrections != ""),
}
_NEEDS = {"duplicate": "is known only once the images are linked", "wrong": "needs --predictions"}
"""The flags that a table alone cannot give."""
_DERIVED: dict[str, Callable[[ImageTable], Texts]] = {
    "filename": lambda table: texts(map(file_name, table.path.tolist())),
    "folder": lambda table: texts(map(folder_of, table.path.tolist())),
    "split": lambda table: texts((*SPLIT_NAMES, ""))[table.split],
    "fold": lambda table: texts(("", *map(str, range(1, table.fold.max(initial=0) + 1))))[table.fold],
}
_STORED = (
    "path",
    "label",
    "verdict",
    "group",
    "sets",
    "note",
    "sha256",
    "instances",
    "annotation",
    "mask",
    "corrections",
)

FLAGS = (*_FLAGS, *_NEEDS)
VALUES = (*_STORED, *_DERIVED, *MEASURES)
SEVERAL_IN_A_CELL = ("label", "sets", "instances", "mask")
AFTER_THE_DRAW = ("trained", "validated", "new", "split", "fold", "note")


class Values:
    """An image table's columns by name, as text. Measurements are fetched only if one is asked for."""

    def __init__(
        self,
        table: ImageTable,
        measure: Callable[[], NDArray[np.void]] | None = None,
        flags: Mapping[str, Callable[[], Bools]] | None = None,
    ) -> None:
        self.table = table
        self._flags = dict(flags or {})
        self._measure = measure

    def of(self, table: ImageTable, **flags: Callable[[], Bools]) -> Values:
        """The values of a later state of the same images."""
        return Values(table, lambda: self.measured, self._flags | flags)

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.table.fields, *VALUES)

    def spelled(self, name: str) -> str | None:
        """The column that `name` means in any letter case."""
        return name if name in self.names else {n.casefold(): n for n in self.names}.get(name.casefold())

    def checked(self, name: str, option: str) -> str:
        if (spelled := self.spelled(name)) is None:
            raise UsageError(
                f"{option} names '{name}', which these images do not have.",
                f"{suggest(name, self.names)} Fields come from --pattern, --regex or a table.",
            )
        return spelled

    def before_draw(self, name: str, option: str) -> str:
        """The column that a selection option names."""
        spelled = self.checked(name, option)
        if spelled in AFTER_THE_DRAW:
            raise UsageError(f"{option} cannot use '{name}', which depends on the split.", "Name a field.")
        return spelled

    def flag(self, name: str) -> Bools:
        if name in _NEEDS and name not in self._flags:
            raise UsageError(f"'{name}' {_NEEDS[name]}.", "Use it with `dl-split ls`, `pick` or `review`.")
        return self._flags[name]() if name in _NEEDS else _FLAGS[name](self.table)

    def column(self, name: str) -> Texts:
        if name in self.table.fields:
            return self.table.fields[name]
        if name in _DERIVED:
            return _DERIVED[name](self.table)
        if name in MEASURES:
            return self._measurement(name)
        column: Texts = getattr(self.table, name)
        return column

    def _measurement(self, name: str) -> Texts:
        column = self.measured[name]
        distinct, row_of = np.unique(column.round(4) if column.dtype.kind == "f" else column, return_inverse=True)
        spelled = texts("" if value == "nan" else value for value in distinct.astype(str).tolist())[row_of]
        return np.where(self.measured["width"] > 0, spelled, "")

    @cached_property
    def measured(self) -> NDArray[np.void]:
        if self.table.measured is not None:
            return self.table.measured
        assert self._measure, "a table without measurements comes with a way to fetch them"
        return self._measure()


def free_name(field: str) -> str:
    """A field cannot take the name of one of dl-split's own columns, though it may stand in for the camera's time."""
    name = "object" if field.casefold() == "object" else field
    return f"{name}_field" if name.casefold() in {*VALUES, *STATE_COLUMNS} - {"captured"} else name
