"""The images that checks and reports look at, in the forms that they share."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from dl_split.checks.coverage.traits import trait_values
from dl_split.core.columns import Bools, Floats, Ints, any_in_group, explode
from dl_split.core.findings import Finding
from dl_split.core.settings import CheckSettings, Settings
from dl_split.core.splits import EXCLUDED, NOWHERE, SPLITS, TRAIN
from dl_split.core.states import Reason
from dl_split.core.table import ImageTable
from dl_split.dataset.model import Dataset
from dl_split.groups.links import Links
from dl_split.manifest.split_folder import SplitFolder
from dl_split.scan.pictures import Pictures
from dl_split.selection.targets import Target


class Entries(NamedTuple):
    """Each entry says that a row has a value, which is an index into `names`."""

    rows: Ints
    codes: Ints
    names: list[str]

    def among(self, chosen: Bools) -> Entries:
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
    """A split folder's images, someone else's split, or images with no split yet."""

    name: str
    table: ImageTable
    """With its measurements."""
    links: Links
    pictures: Pictures
    settings: Settings
    limits: CheckSettings
    target: Target | None = None
    """None where nobody asked for sizes."""
    named_by_hold_out: Bools | None = None
    splits: tuple[str, ...] = SPLITS

    @classmethod
    def of_split_folder(cls, folder: SplitFolder, limits: CheckSettings) -> Self:
        manifest, restrictions, table = folder.manifest, folder.restrictions, folder.table
        if table.measured is None:
            table = replace(table, measured=folder.pictures.measured())
        has_place = (table.split != EXCLUDED) | (table.reason == Reason.COUNT)
        target = restrictions.target(manifest, restrictions.drawable(manifest) & has_place & ~table.waiting)
        return cls(
            folder.path.name,
            table,
            manifest.links,
            folder.pictures,
            manifest.settings,
            limits,
            target,
            restrictions.held_out,
        )

    @classmethod
    def of_dataset(cls, dataset: Dataset, table: ImageTable, links: Links, limits: CheckSettings) -> Self:
        """Images that have no split are looked at as if they were all in train, under the name `all`."""
        population = cls(table.root.name, table, links, dataset.pictures, dataset.settings, limits)
        if table.in_split.any() or not (unplaced := table.split == NOWHERE).any():
            return population
        return replace(population, table=replace(table, split=np.where(unplaced, TRAIN, table.split)), splits=("all",))

    @property
    def group(self) -> Ints:
        """Each row's group, numbered by its first row."""
        return self.links.group

    @cached_property
    def held_out(self) -> Bools:
        """What `--hold-out` names, with its groups."""
        named = self.named_by_hold_out
        return np.zeros(len(self.table), bool) if named is None else any_in_group(named, self.group)

    @property
    def readable(self) -> Bools:
        """The images that are on disk and were measured."""
        readable: Bools = self.measured["width"] > 0
        return readable

    @cached_property
    def counted(self) -> Bools:
        """The images in a split that count towards its size."""
        return np.logical_and(
            self.table.in_split, ~self.table.unlabelled if self.target is None else self.target.counted
        )

    @property
    def measured(self) -> NDArray[np.void]:
        assert self.table.measured is not None
        return self.table.measured

    @cached_property
    def present(self) -> Bools:
        return self.table.in_split & self.readable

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
        unit = self.group[rows] * len(SPLITS) + self.table.split[rows]
        lowest = np.full(len(self.table) * len(SPLITS), np.iinfo(np.int64).max)
        np.minimum.at(lowest, unit, scrambled(rows))
        sampled = np.zeros(len(self.table), bool)
        sampled[rows] = scrambled(rows) == lowest[unit]
        return sampled

    @cached_property
    def kept_out(self) -> Bools:
        """The images that are in test because the user kept them out of train."""
        table = self.table
        kept_out = self.present & ~(self.counted | table.waiting | table.unlabelled)
        return np.asarray(kept_out | self.held_out)

    def count(self, entries: Entries) -> tuple[Ints, Ints]:
        """The images and the groups of each value, with a column for each split."""
        cell, span = entries.codes * len(SPLITS) + self.table.split[entries.rows], max(len(self.table), 1)
        pairs = np.sort(cell * span + self.group[entries.rows])
        images, groups = (
            np.bincount(cells, minlength=len(entries.names) * len(SPLITS)).reshape(-1, len(SPLITS))
            for cells in (cell, pairs[np.diff(pairs, prepend=-1) > 0] // span)
        )
        return images, groups

    def weighed(self, found: Finding, rows: Ints) -> Finding:
        """A difference that the user asked for, by holding images out or ordering them, is no warning."""
        if not (self.settings.order_by or self.kept_out[rows].mean() >= 0.9):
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
