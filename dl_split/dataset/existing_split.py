"""The split that a data set already has: in its own files, in its folder names, or in what the user names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from dl_split.annotations.declared import declared_splits
from dl_split.core.columns import Ints, Texts, ints, per_value, texts
from dl_split.core.errors import InputError
from dl_split.core.findings import Finding, finding
from dl_split.core.options import NamedSplits
from dl_split.core.paths import PathMatcher, folder_of, relative, stem
from dl_split.core.splits import (
    EXCLUDED,
    NOWHERE,
    SPLITS,
    folders_along,
    split_mentioned,
    split_named,
    split_places,
)
from dl_split.core.table import ImageTable
from dl_split.dataset.model import Dataset
from dl_split.dataset.tables.rows import match_rows, read_image_rows

_MOST_SPLIT_NAMES = 8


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

    def once_each(self) -> ExistingSplit:
        """Each row in its earliest split alone."""
        rows = np.unique(self.rows)
        return ExistingSplit(rows, self.earliest(int(rows.max(initial=0)) + 1)[rows], self.findings)

    @property
    def is_split(self) -> bool:
        return len(np.unique(self.split)) > 1


def existing_split(dataset: Dataset, named: NamedSplits | None = None) -> ExistingSplit:
    """An image that a link to its folder shows under a second path is in that path's split too."""
    rows, paths = [np.arange(len(dataset.table))], [dataset.table.path]
    for alias, folder in dataset.listing.aliases.items():
        rows.append(ints(row for row, path in enumerate(dataset.table.path.tolist()) if path.startswith(folder)))
        paths.append(texts(alias + path.removeprefix(folder) for path in dataset.table.path[rows[-1]]))
    found = _among(dataset, ImageTable.of(dataset.table.root, np.concatenate(paths)), named)
    if len(rows) == 1:
        return found
    return _of_entries(
        set(zip(np.concatenate(rows)[found.rows].tolist(), found.split.tolist(), strict=True)), found.findings
    )


def _among(dataset: Dataset, table: ImageTable, named: NamedSplits | None) -> ExistingSplit:
    if named:
        return _from_named(table, named)
    in_folders = _from_folder_names(table)
    # Trainers follow a data set's own files. Folder names speak only for the images that those leave out.
    declared = _from_named(table, declared_splits(dataset.table.root, list(dataset.listing.others)), strict=False)
    if not declared.is_split:
        declared = _from_file_names(dataset.labels.rows_of_file)
    if not declared.is_split:
        declared = _from_split_column(dataset.table)
    if not declared.is_split:
        declared = _from_file_names(dataset.rows_of_list)
    if not declared.is_split:
        return in_folders
    rest = ~np.isin(in_folders.rows, declared.rows)
    rows, split = np.append(declared.rows, in_folders.rows[rest]), np.append(declared.split, in_folders.split[rest])
    return ExistingSplit(rows, split, declared.findings)


def in_existing_split(dataset: Dataset, existing: ExistingSplit | None = None) -> Dataset:
    """The data set with its `split` column, by default each image's earliest. One in two splits gets two rows."""
    existing = existing or existing_split(dataset).once_each()
    unlisted = np.setdiff1d(np.arange(len(dataset.table)), existing.rows)
    rows = np.concatenate([existing.rows, unlisted])
    order = np.argsort(rows, kind="stable")
    rows, split = rows[order], np.concatenate([existing.split, np.full(len(unlisted), NOWHERE)])[order]
    pictures = dataset.pictures.take(rows)
    table = replace(dataset.table.take(rows), split=np.where(pictures.readable, split, EXCLUDED))
    return replace(dataset, table=table, pictures=pictures)


def _from_file_names(rows_of_file: Mapping[str, Sequence[int]]) -> ExistingSplit:
    """As COCO's `instances_train2017.json` does, or `train.txt`."""
    splits = {file: split_mentioned(stem(file)) for file in rows_of_file}
    return _of_entries(
        {(row, split) for file, split in splits.items() if split != NOWHERE for row in rows_of_file[file]}
    )


def _from_split_column(table: ImageTable) -> ExistingSplit:
    """The first field whose values are the names of splits."""
    for column in table.fields.values():
        values = set(column.tolist()) - {""}
        if len(values) <= _MOST_SPLIT_NAMES and len(set(map(split_named, values)) - {NOWHERE}) > 1:
            split = per_value(column, split_named, np.int64)
            if 2 * np.sum(split != NOWHERE) > np.sum(column != ""):
                return ExistingSplit(np.flatnonzero(split != NOWHERE), split[split != NOWHERE])
    return _of_entries(set())


def _of_entries(entries: set[tuple[int, int]], findings: Sequence[Finding] = ()) -> ExistingSplit:
    rows, split = np.array(sorted(entries), np.int64).reshape(-1, 2).T
    return ExistingSplit(rows, split, tuple(findings))


def _from_folder_names(table: ImageTable) -> ExistingSplit:
    split = split_of_folders(table.path)
    return ExistingSplit(np.flatnonzero(split != NOWHERE), split[split != NOWHERE])


def split_of_folders(paths: Texts) -> Ints:
    """The split that each path's folders name, or NOWHERE."""
    folders = texts(map(folder_of, paths.tolist()))
    splits = split_places(set(folders.tolist()))

    def splits_along(folder: str) -> list[int]:
        return [splits[place] for place in folders_along(folder) if place in splits] or [NOWHERE]

    # The topmost name counts, so `train/test/` is a class, unless it never varies, as in `test/data/train/`.
    along = [splits_along(folder) for folder in set(folders.tolist())]
    at = 0 if len({found[0] for found in along} - {NOWHERE}) > 1 else -1
    return per_value(folders, lambda folder: splits_along(folder)[at], np.int64)


def _from_named(table: ImageTable, named: NamedSplits, strict: bool = True) -> ExistingSplit:
    if not named:
        return _of_entries(set())
    matcher = PathMatcher(table.root, table.path.tolist())
    entries: set[tuple[int, int]] = set()
    findings: list[Finding] = []
    for split, places in named.items():
        for place in places:
            if place.is_dir():
                prefix = "" if place == table.root else relative(place, table.root) + "/"
                rows = [row for row, path in enumerate(table.path.tolist()) if path.startswith(prefix)]
            elif listed := read_image_rows(place, matcher):
                images, unmatched = match_rows(listed, matcher, place)
                rows, findings = images[images >= 0].tolist(), findings + unmatched
            else:
                rows = []
            if strict and not rows:
                raise InputError(
                    f"--{SPLITS[split]} {place} matches no one image in {table.root}.",
                    f"Name the folder of the images as well, and list paths such as {table.path[0]}.",
                )
            entries |= {(row, split) for row in rows}
    return _of_entries(entries, findings)


def ignored_split_findings(dataset: Dataset) -> tuple[Finding, ...]:
    existing = existing_split(dataset)
    if not existing.is_split:
        return ()
    names = ", ".join(SPLITS[split] for split in np.unique(existing.split))
    message = f"The images are already split ({names}). That split was ignored."
    return (finding("existing-split-ignored", message, "To keep it and mend its leaks, add --adopt --redraw."),)
