"""A split folder, opened: its manifest, and what follows from it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import repeat
from pathlib import Path
from typing import Self

import numpy as np

from dl_split.core.columns import Ints, ints
from dl_split.core.errors import InputError
from dl_split.core.findings import Finding, finding
from dl_split.core.paths import PathLike
from dl_split.core.phrases import count, some, update_command
from dl_split.core.splits import NOWHERE
from dl_split.core.table import ImageTable
from dl_split.dataset.corrections.file import Corrections
from dl_split.dataset.model import Dataset
from dl_split.dataset.read import read_dataset
from dl_split.dataset.values import Values
from dl_split.groups.components import content_keys, with_group_names
from dl_split.groups.duplicates import values_with_links
from dl_split.manifest.csv_files import lock_bytes, parse_manifest, read_lists, state_files
from dl_split.manifest.folds import in_fold, with_folds
from dl_split.manifest.hand_edits import edits_of, lost_edits, move, with_columns_of
from dl_split.manifest.lock import lock_of
from dl_split.manifest.model import Manifest
from dl_split.manifest.restrictions import Restrictions, restrictions_of, with_exclusions
from dl_split.manifest.split_yaml import Record, read_record, with_current_sets
from dl_split.manifest.store import LOCK, Snapshot, commit
from dl_split.scan.fingerprints import Fingerprints
from dl_split.scan.pictures import Pictures
from dl_split.scan.run import Run
from dl_split.scan.scanner import NO_PICTURE, Scanner
from dl_split.scan.walk import Listing, walk
from dl_split.sets.selector import Selector


@dataclass(frozen=True)
class SplitFolder:
    """One experiment's record. Each method that changes it returns a new one; only `save` and `lock` write."""

    snapshot: Snapshot
    """The files as they were read."""
    manifest: Manifest
    pictures: Pictures
    news: tuple[Finding, ...] = ()
    """What this run has noticed or done. The folder's reports leave it out."""
    set_findings: tuple[Finding, ...] = ()
    was_repaired: bool = False
    """Whether columns that someone else had changed were recomputed."""

    @classmethod
    def open(cls, run: Run, path: PathLike) -> Self:
        """The folder as it stands: a hand-edited `split` column shows in the table, but has moved no group."""
        return cls.read(run, *read_record(path, run.options.root))

    @classmethod
    def read(cls, run: Run, snapshot: Snapshot, record: Record, repair: bool = True) -> Self:
        manifest, scanner = parse_manifest(snapshot, record), Scanner(run, record.settings.max_pixels)
        folder = cls(snapshot, manifest, Pictures(scanner, partial(_picture_ids, manifest, scanner)))
        return folder._repaired() if repair and manifest.touched and record.root.is_dir() else folder

    @property
    def path(self) -> Path:
        return self.snapshot.folder

    @property
    def table(self) -> ImageTable:
        return self.manifest.table

    @cached_property
    def values(self) -> Values:
        return values_with_links(self.table, self.manifest.links, self.pictures.measured)

    @cached_property
    def restrictions(self) -> Restrictions:
        return restrictions_of(self.values, self.manifest.record)

    @cached_property
    def fingerprints(self) -> Fingerprints:
        return Fingerprints(self.pictures.scanner, self.manifest.fingerprints)

    def dataset(self, listing: Listing | None = None, corrections: Corrections | None = None) -> Dataset:
        """The images as they are on disk now, read as the folder recorded."""
        record, run = self.manifest.record, self.pictures.scanner.run
        listing = listing or walk(record.folders, record.root, run.options.progress)
        return read_dataset(
            run,
            record.folders,
            record.settings,
            listing,
            self.manifest.earlier,
            (),
            corrections or self.manifest.corrections,
        )

    def holding(self, manifest: Manifest) -> Self:
        """The folder with other homes or labels, and all that follows: group names, exclusions, folds and sets."""
        keys = content_keys(manifest.table)
        manifest = replace(manifest, table=with_group_names(manifest.table, manifest.links.group, keys))
        values = values_with_links(manifest.table, manifest.links, lambda: self.values.measured)
        manifest = with_exclusions(manifest, restrictions_of(values, manifest.record))
        if manifest.settings.folds:
            manifest = with_folds(manifest, values, keys)
        sets, findings = Selector(values.of(manifest.table), manifest.record.sets).membership()
        manifest = replace(manifest, table=replace(manifest.table, sets=sets))
        return replace(self, manifest=manifest, set_findings=tuple(findings))

    def telling(self, news: Iterable[Finding]) -> Self:
        return replace(self, news=(*self.news, *news))

    def with_edits(self) -> Self:
        """The folder once each edit to the `split` column has been carried out as a move."""
        table, edits = self.table, edits_of(self.manifest)
        if not (paths := table.path[edits != NOWHERE].tolist()):
            return self
        moved = self.holding(move(self.manifest, edits))
        others = table.path[(edits == NOWHERE) & (moved.table.split != table.split)].tolist()
        message = (
            f"The split of {count(len(paths), 'image')} was edited by hand, which counts as a move: {some(paths)}."
        )
        outcome = (
            f"{count(len(others), 'other image')} came along: {some(others)}." if others else "No other image moved."
        )
        return moved.telling([replace(finding("edited", message, outcome, paths + others), severity="info")])

    def for_editing(self) -> Self:
        """The folder with its hand edits carried out, under today's sets."""
        self._refuse_deleted_rows()
        folder = self.with_edits()
        record = with_current_sets(folder.manifest.record, self.pictures.scanner.run.options)
        return replace(folder, manifest=replace(folder.manifest, record=record))

    def table_of_fold(self, fold: int | None) -> ImageTable:
        if fold is None:
            return self.table
        return in_fold(
            self.table, fold, self.manifest.settings.folds, self.restrictions.barred_from_train(self.manifest)
        )

    def save(self, reports: Mapping[str, bytes]) -> None:
        commit(self.snapshot, {**state_files(self.manifest, self.path), **reports})

    def lock(self, dry_run: bool) -> None:
        if (edits_of(self.manifest) != NOWHERE).any():
            raise InputError(
                "manifest.csv has edits that the lists do not show, so it is unclear what was trained on.",
                f"Run `{update_command(self.path)}` first, or undo the edits.",
            )
        self._refuse_deleted_rows()
        if not dry_run:
            lock = lock_of(self.table, self.manifest.home, self.manifest.lock, is_trained_anew=True)
            commit(self.snapshot, {LOCK: lock_bytes(lock)})

    def _refuse_deleted_rows(self) -> None:
        """Writing now would erase the last trace of where those images were."""
        if self.manifest.touched or (
            self.was_repaired and set().union(*read_lists(self.path).values()) - set(self.table.path.tolist())
        ):
            raise InputError(
                "manifest.csv was changed by hand in more than its split column.",
                f"Run `{update_command(self.path)}` first, where the images can be read.",
            )

    def _repaired(self) -> Self:
        edited, reread = self.table, with_columns_of(self.manifest, self.dataset().table)
        table = self.holding(reread).table
        manifest = replace(reread, table=replace(table, split=edited.split, reason=edited.reason, fold=edited.fold))
        return replace(self, manifest=manifest, was_repaired=True).telling(lost_edits(edited, table))


def _picture_ids(manifest: Manifest, scanner: Scanner) -> Ints:
    """Each image's id in the cache. Images that the cache lacks are read, if they can be."""
    table, cache, lost = manifest.table, scanner.run.cache, manifest.lost
    cache.use(table.root)

    def ids_of(hashes: list[str]) -> Ints:
        return ints(map(cache.ids(hashes).get, hashes, repeat(NO_PICTURE)))

    every = table.sha256.tolist()
    ids = np.frombuffer(
        cache.looked_up("ids", ",".join(every).encode(), lambda: ids_of(every).tobytes()), np.int64
    ).copy()
    if len(unknown := np.flatnonzero((ids == NO_PICTURE) & ~lost)):
        ids[unknown] = ids_of(table.sha256[unknown].tolist())
    if len(unknown := unknown[ids[unknown] == NO_PICTURE]):
        images = walk([folder for folder in manifest.record.folders if folder.is_dir()], table.root).images
        scanner.scan(Listing(table.root, {path: images[path] for path in table.path[unknown] if path in images}))
        ids[unknown] = ids_of(table.sha256[unknown].tolist())
    return np.where(lost, NO_PICTURE, ids)
