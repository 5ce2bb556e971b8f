"""The image table: one row per image, one array per column."""

from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from dl_split.core.columns import Bools, Ints, Texts, blank, explode, ints, per_value, split_values
from dl_split.core.splits import NOWHERE, TEST, TRAIN, VAL
from dl_split.core.states import Reason

BACKGROUND = "background"
"""The label of an image that is annotated as having no objects."""


PUBLIC_COLUMNS = ("path", "split", "label", "verdict", "group", "sets", "fold", "note", "sha256")
STATE_COLUMNS = ("home", "placed", "reason", "corrected", "former")
COMPANION_COLUMNS = ("instances", "annotation", "mask", "corrections")
"""Present only in data sets that have them."""


def is_trained(split: Ints) -> Bools:
    """Train and val: a model has seen these, by learning from them or by being chosen on them."""
    return (split >= TRAIN) & (split <= VAL)


def is_in_split(split: Ints) -> Bools:
    return (split >= TRAIN) & (split <= TEST)


@dataclass(frozen=True, slots=True)
class ImageTable:
    """Images in the order of their paths. Every array has one entry per image; unknown text is empty.

    `label`, `sets` and `instances` may hold several values in a cell: read them with `split_values`.
    """

    root: Path
    path: Texts
    """Relative to the root, with `/`."""
    sha256: Texts
    label: Texts
    verdict: Texts
    instances: Texts
    """For an annotated image, how many objects it has of each label, in the order of the labels."""
    annotation: Texts
    """The file that annotates the image, relative to the root."""
    mask: Texts
    """The image's masks, relative to the root."""
    corrected: Texts
    """`to:` and the label that a correction gave, or nothing."""
    corrections: Texts
    """The marks of its other corrections; see `dataset/corrections/marks.py`."""
    sets: Texts
    group: Texts
    split: Ints
    """TRAIN, VAL, TEST, EXCLUDED or NOWHERE."""
    waiting: Bools
    fold: Ints
    """From 1, or 0 for none."""
    reason: Texts
    """For an excluded image, a `Reason`."""
    note: Texts
    """The image's state in words, for people alone."""
    fields: dict[str, Texts]
    measured: NDArray[np.void] | None = None
    """Records of `scan.measured.MEASURED`, where the images were scanned. Unreadable ones are all zero."""
    ids_are_guessed: bool = False
    """Whether the `object` field was guessed from the names, rather than given."""

    @classmethod
    def of(cls, root: Path, path: Texts, **columns: Any) -> Self:
        """A table with the given columns, and all others empty."""
        length = len(path)
        empty: dict[str, Any] = {field.name: blank(length) for field in fields(cls) if field.type is Texts}
        empty |= {
            "path": path,
            "split": np.full(length, NOWHERE),
            "waiting": np.zeros(length, bool),
            "fold": np.zeros(length, np.int64),
            "fields": {},
        }
        return cls(root=root, **(empty | columns))

    def __len__(self) -> int:
        return len(self.path)

    def take(self, rows: Ints | Bools) -> Self:
        columns = {field.name: getattr(self, field.name) for field in fields(self)}
        arrays: dict[str, Any] = {
            name: column[rows] for name, column in columns.items() if isinstance(column, np.ndarray)
        }
        return replace(self, **arrays, fields={name: column[rows] for name, column in self.fields.items()})

    @property
    def unlabelled(self) -> Bools:
        """Images that lack a label while others have one. In a data set without labels, none lacks one."""
        empty: Bools = self.label == ""
        return empty & (not empty.all() and not (empty | (self.reason == Reason.MISSING)).all())

    @property
    def in_split(self) -> Bools:
        """The images in train, val or test."""
        return is_in_split(self.split)

    def label_entries(self) -> tuple[Ints, Ints, Ints, list[str]]:
        """One entry for each label of each image: its row, its class and its instances; then the classes."""
        rows, classes, names = explode(self.label)
        instances = np.ones(len(rows), np.int64)
        counted = self.instances != ""
        counts = per_value(self.instances[counted], lambda cell: [int(n) for n in split_values(cell)])
        instances[counted[rows]] = ints(number for cell in counts for number in cell)
        return rows, classes, instances, names
