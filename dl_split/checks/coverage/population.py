"""The images that coverage is about, in the forms that its checks share."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dl_split.checks.coverage.traits import trait_values
from dl_split.checks.subject import Subject
from dl_split.core.columns import Bools, Floats, Ints, explode
from dl_split.core.findings import Finding
from dl_split.core.splits import NOWHERE, SPLITS, TRAIN
from dl_split.core.table import ImageTable


class Entries(NamedTuple):
    """Each entry says that a row has a value, which is an index into `names`."""

    rows: Ints
    codes: Ints
    names: list[str]

    def among(self, chosen: Bools) -> "Entries":
        kept = chosen[self.rows]
        return Entries(self.rows[kept], self.codes[kept], self.names)

    def sizes(self) -> Ints:
        return np.bincount(self.codes, minlength=len(self.names))

    def commonest(self, limit: int) -> Ints:
        """The codes of the commonest values that occur at all, in the order of the names."""
        sizes = self.sizes()
        top = np.argsort(-sizes, kind="stable")[:limit]
        return np.sort(top[sizes[top] > 0])


@dataclass(frozen=True)
class Population:
    """Images that have no split are looked at as if they were all in train, under the name `all`."""

    subject: Subject
    splits: tuple[str, ...]

    @classmethod
    def of(cls, subject: Subject) -> "Population":
        split = subject.table.split
        if subject.in_split.any() or not (split == NOWHERE).any():
            return cls(subject, SPLITS)
        table = replace(subject.table, split=np.where(split == NOWHERE, TRAIN, split))
        return cls(replace(subject, table=table), ("all",))

    @property
    def table(self) -> ImageTable:
        return self.subject.table

    @property
    def measured(self) -> NDArray[np.void]:
        assert self.table.measured is not None
        return self.table.measured

    @cached_property
    def present(self) -> Bools:
        return self.subject.in_split & self.subject.readable

    @cached_property
    def in_train(self) -> Bools:
        in_train: Bools = self.present & (self.table.split == TRAIN)
        return in_train

    @cached_property
    def labels(self) -> Entries:
        return Entries(*explode(self.table.label)).among(self.present)

    @cached_property
    def verdicts(self) -> Entries:
        """Empty where the labels say the same."""
        differs = (self.table.verdict != self.table.label).any()
        return Entries(*explode(self.table.verdict if differs else self.table.verdict[:0])).among(self.present)

    @cached_property
    def sets(self) -> Entries:
        return Entries(*explode(self.table.sets)).among(self.present)

    @cached_property
    def traits(self) -> dict[str, Floats]:
        return trait_values(self.measured, self.in_train)

    @cached_property
    def sampled(self) -> Bools:
        """One image of each group in each split. Tests count these, since a group's images are not independent."""
        rows = np.flatnonzero(self.present)
        unit = self.subject.group[rows] * len(SPLITS) + self.table.split[rows]
        lowest = np.full(len(self.table) * len(SPLITS), np.iinfo(np.int64).max)
        np.minimum.at(lowest, unit, scrambled(rows))
        sampled = np.zeros(len(self.table), bool)
        sampled[rows[scrambled(rows) == lowest[unit]]] = True
        return sampled

    @cached_property
    def kept_out(self) -> Bools:
        """The images that are in test because the user kept them out of train."""
        subject, table = self.subject, self.table
        kept_out = self.present & ~(subject.counted | table.waiting | table.unlabelled)
        return kept_out if subject.held_out is None else kept_out | subject.held_out

    def count(self, entries: Entries) -> tuple[Ints, Ints]:
        """The images and the groups of each value, with a column for each split."""
        cell, span = entries.codes * len(SPLITS) + self.table.split[entries.rows], max(len(self.table), 1)
        pairs = np.sort(cell * span + self.subject.group[entries.rows])
        images, groups = (
            np.bincount(cells, minlength=len(entries.names) * len(SPLITS)).reshape(-1, len(SPLITS))
            for cells in (cell, pairs[np.diff(pairs, prepend=-1) > 0] // span)
        )
        return images, groups

    def weighed(self, found: Finding, rows: Ints) -> Finding:
        """A difference that the user asked for, by holding images out or ordering them, is no warning."""
        if not (self.subject.settings.order_by or self.kept_out[rows].mean() >= 0.9):
            return found
        remedy = "The settings ask for this, so test shows how a model copes with what it has not seen."
        return replace(found, severity="info", remedy=remedy)


def scrambled(rows: Ints) -> Ints:
    """A distinct number for each row, in an order that is fixed and has nothing to do with the paths."""
    mixed = (rows + 1) * 0x2545F491 % 2**32
    return (mixed ^ (mixed >> 15)) * 0x2C1B3C6D % 2**32


def some_of(rows: Ints, limit: int) -> Ints:
    """A fair sample, which is the same in every run."""
    if len(rows) <= limit:
        return rows
    return np.sort(rows[np.argpartition(scrambled(rows), limit)[:limit]])


def union(parts: Iterable[Ints]) -> Ints:
    """The distinct rows, in order."""
    return np.flatnonzero(np.bincount(np.concatenate([np.zeros(0, np.int64), *parts])))
