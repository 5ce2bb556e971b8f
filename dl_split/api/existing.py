"""The split that a data set already has: in its folder names, or in folders and lists that the user names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dl_split.api.survey import Survey
from dl_split.core.columns import Ints, per_value, texts
from dl_split.core.errors import InputError
from dl_split.core.findings import Finding
from dl_split.core.paths import PathMatcher, folder_of, relative
from dl_split.core.splits import NOWHERE, SPLITS, split_folders
from dl_split.core.table import ImageTable
from dl_split.labels.table_files import read_image_rows
from dl_split.labels.tables import match_rows

NamedSplits = Mapping[int, Sequence[Path]]
"""For each split, the folders and list files that hold it."""


@dataclass(frozen=True, slots=True)
class ExistingSplit:
    """One entry for each time that a row is in a split. Two lists may well name one image."""

    rows: Ints
    split: Ints
    findings: tuple[Finding, ...] = ()

    def earliest(self, length: int) -> Ints:
        """For each row, the earliest split that it is in, or NOWHERE."""
        order = np.argsort(-self.split, kind="stable")
        column = np.full(length, NOWHERE)
        column[self.rows[order]] = self.split[order]
        return column

    def once_each(self) -> "ExistingSplit":
        """Each row in its earliest split alone."""
        rows = np.unique(self.rows)
        return ExistingSplit(rows, self.earliest(int(rows.max(initial=0)) + 1)[rows], self.findings)

    @property
    def is_split(self) -> bool:
        return len(np.unique(self.split)) > 1


def existing_split(found: Survey, named: NamedSplits | None = None) -> ExistingSplit:
    return _from_named(found.table, named) if named else _from_folder_names(found.table)


def _from_folder_names(table: ImageTable) -> ExistingSplit:
    folders = texts(map(folder_of, table.path.tolist()))
    splits = split_folders({name for folder in set(folders.tolist()) for name in folder.split("/")})

    def splits_along(folder: str) -> list[int]:
        return [splits[name] for name in folder.split("/") if name in splits] or [NOWHERE]

    # The topmost name counts, so `train/test/` is a class, unless it never varies, as in `test/data/train/`.
    along = [splits_along(folder) for folder in set(folders.tolist())]
    at = 0 if len({found[0] for found in along} - {NOWHERE}) > 1 else -1
    split = per_value(folders, lambda folder: splits_along(folder)[at], np.int64)
    return ExistingSplit(np.flatnonzero(split != NOWHERE), split[split != NOWHERE])


def _from_named(table: ImageTable, named: NamedSplits) -> ExistingSplit:
    matcher = PathMatcher(table.root, table.path.tolist())
    entries: set[tuple[int, int]] = set()
    findings: list[Finding] = []
    for split, places in named.items():
        for place in places:
            if place.is_dir():
                prefix = "" if place == table.root else relative(place, table.root) + "/"
                rows = [row for row, path in enumerate(table.path.tolist()) if path.startswith(prefix)]
            elif listed := read_image_rows(place, matcher):
                rows_of_image, unmatched = match_rows(listed, matcher, place)
                rows, findings = list(rows_of_image), findings + unmatched
            else:
                rows = []
            if not rows:
                raise InputError(
                    f"--{SPLITS[split]} {place} matches no one image in {table.root}.",
                    f"Name the folder of the images as well, and list paths such as {table.path[0]}.",
                )
            entries |= {(row, split) for row in rows}
    row_column, split_column = np.array(sorted(entries)).T
    return ExistingSplit(row_column, split_column, tuple(findings))
