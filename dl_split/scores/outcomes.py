"""Labelled images beside what a model said about them."""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

from dl_split.core.columns import Bools, Floats, Ints, Texts


@dataclass(frozen=True, slots=True)
class Outcomes:
    """Every array has one entry for each image. `truth` and `predicted` may hold several labels in a cell."""

    row: Ints
    """In the manifest."""
    path: Texts
    split: Ints
    group: Ints
    truth: Texts
    predicted: Texts
    is_right: Bools
    is_good: Bools
    is_bad: Bools
    called_bad: Bools
    score: Floats
    """NaN where there is none."""
    sureness: Floats
    """Higher where the model was surer of its prediction."""

    def __len__(self) -> int:
        return len(self.row)

    def take(self, rows: Ints | Bools) -> Self:
        columns: dict[str, Any] = {field.name: getattr(self, field.name)[rows] for field in fields(self)}
        return replace(self, **columns)
