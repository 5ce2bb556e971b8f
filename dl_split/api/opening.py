"""Opening a split folder for a command that does not look for new images."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from dl_split.api.run import Run
from dl_split.api.survey import survey
from dl_split.core.columns import Ints, ints
from dl_split.core.findings import Finding, finding
from dl_split.core.paths import PathLike
from dl_split.core.phrases import count, some
from dl_split.core.splits import NOWHERE
from dl_split.groups.grouping import Links
from dl_split.manifest.finishing import Finished, finish, placer_for
from dl_split.manifest.model import Manifest, Reason
from dl_split.manifest.moving import edits_of, move
from dl_split.manifest.reading import parse_manifest, read_lists
from dl_split.manifest.record import Record
from dl_split.manifest.repair import lost_edits, with_columns_of
from dl_split.manifest.store import Snapshot
from dl_split.scan.cache import Cache
from dl_split.scan.scanner import NO_PICTURE, Scanner
from dl_split.scan.walk import Listing, walk


@dataclass(frozen=True)
class Opened:
    """A split folder as it stands: a hand-edited `split` column shows in the table, but has moved no group."""

    snapshot: Snapshot
    manifest: Manifest
    scanner: Scanner
    findings: tuple[Finding, ...] = ()
    was_touched: bool = False

    @classmethod
    def at(cls, splits: PathLike, run: Run, cache: Cache) -> Self:
        return cls.read(run, cache, *run.open(splits))

    @classmethod
    def read(cls, run: Run, cache: Cache, snapshot: Snapshot, record: Record) -> Self:
        opened = cls(snapshot, parse_manifest(snapshot, record), run.scanner(cache, record.settings))
        return opened._repaired() if opened.manifest.touched and record.root.is_dir() else opened

    @cached_property
    def links(self) -> Links:
        return self.manifest.links()

    @cached_property
    def picture(self) -> Ints:
        """Each image's id in the cache. Images that the cache lacks are read, if they can be."""
        table, cache = self.manifest.table, self.scanner.cache
        hashes = table.sha256.tolist()
        ids = cache.ids(hashes)
        lost = self.manifest.missing | (self.manifest.reason == Reason.UNREADABLE)
        if unknown := {
            path: sha256
            for path, sha256 in zip(table.path[~lost], table.sha256[~lost], strict=True)
            if sha256 not in ids
        }:
            folders = [folder for folder in self.manifest.record.folders if folder.is_dir()]
            images = walk(folders, table.root).images
            self.scanner.scan(Listing(table.root, {path: images[path] for path in unknown if path in images}))
            ids |= cache.ids(list(unknown.values()))
        return np.where(lost, NO_PICTURE, ints(ids.get(sha256, NO_PICTURE) for sha256 in hashes))

    def measured(self) -> NDArray[np.void]:
        return self.scanner.recall(self.picture)[1]

    def finish(self, manifest: Manifest) -> Finished:
        """Recompute what follows from a changed state of this manifest."""
        return finish(manifest, placer_for(manifest, self.links, self.measured))

    def _repaired(self) -> Self:
        edited, record = self.manifest, self.manifest.record
        listing = walk(record.folders, record.root, self.scanner.progress)
        found = survey(listing, record.folders, record.settings, self.scanner, record.decisions)
        reread = replace(self, manifest=with_columns_of(edited, found.table))
        table = reread.finish(reread.manifest).manifest.table
        manifest = replace(reread.manifest, table=replace(table, split=edited.table.split, fold=edited.table.fold))
        return replace(self, manifest=manifest, findings=tuple(lost_edits(edited.table, table)), was_touched=True)


def apply_edits(opened: Opened) -> tuple[Manifest, tuple[Finding, ...]]:
    """The manifest once each edit to the `split` column has been carried out as a move."""
    manifest = opened.manifest
    edits = edits_of(manifest)
    if not (paths := manifest.table.path[edits != NOWHERE].tolist()):
        return manifest, ()
    moved = opened.finish(move(manifest, opened.links, edits)).manifest
    others = manifest.table.path[(edits == NOWHERE) & (moved.table.split != manifest.table.split)].tolist()
    message = f"The split of {count(len(paths), 'image')} was edited by hand, which counts as a move: {some(paths)}."
    outcome = f"{count(len(others), 'other image')} came along: {some(others)}." if others else "No other image moved."
    return moved, (replace(finding("edited", message, outcome, paths + others), severity="info"),)


def restore_deleted_rows(manifest: Manifest, folder: Path) -> tuple[Manifest, tuple[Finding, ...]]:
    """An image whose row was deleted by hand would count as new. The lists still know its split."""
    listed = {path: split for split, paths in read_lists(folder).items() for path in paths}
    split = ints(listed.get(path, NOWHERE) for path in manifest.table.path.tolist())
    deleted = (manifest.home == NOWHERE) & (split != NOWHERE)
    if not (paths := manifest.table.path[deleted].tolist()):
        return manifest, ()
    message = f"{count(len(paths), 'row')} deleted from manifest.csv came back: {some(paths)}."
    found = finding("edit-lost", message, "To leave an image out, set its split to excluded.", paths)
    return replace(manifest, home=np.where(deleted, split, manifest.home)), (found,)
