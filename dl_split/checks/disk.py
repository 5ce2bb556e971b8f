"""Comparing a manifest with the images on disk, with its lock and with its lists."""

from collections.abc import Iterator, Mapping

import numpy as np

from dl_split.core.columns import Bools, Ints
from dl_split.core.findings import Finding, finding
from dl_split.core.phrases import count, some
from dl_split.core.splits import EXCLUDED, NOWHERE, SPLIT_NAMES, TRAIN
from dl_split.core.table import ImageTable
from dl_split.manifest.model import Manifest
from dl_split.manifest.moving import edits_of
from dl_split.manifest.repair import with_columns_of


def disk_findings(manifest: Manifest, found: ImageTable, found_row: Ints, update: str) -> Iterator[Finding]:
    """`found_row` gives, for each row of the manifest, the image found at its path, or -1."""
    table = manifest.table
    used, present = table.split != EXCLUDED, found_row >= 0
    listed = np.zeros(len(found), bool)
    listed[found_row[present]] = True
    changed = used & present & (found.sha256[found_row] != table.sha256)
    for code, paths, problem, remedy in (
        (
            "missing",
            table.path[used & ~present],
            "in the manifest but not on disk",
            "Restore them, or record it",
        ),
        ("changed", table.path[changed], "changed since the manifest was made", "Restore them, or record it"),
        ("unlisted", found.path[~listed], "on disk but not in the manifest", "Add them"),
    ):
        if len(paths):
            message = f"{count(len(paths), 'image')} {problem}: {some(paths.tolist())}."
            yield finding(code, message, f"{remedy} with `{update}`.", paths)


def label_drift(manifest: Manifest, found: ImageTable, update: str) -> Iterator[Finding]:
    """Labels that an edit to a table, a mask or an annotation has outdated."""
    table = manifest.table
    is_stale = (with_columns_of(manifest, found).table.label != table.label) & (table.split != EXCLUDED)
    if paths := table.path[is_stale].tolist():
        message = f"{count(len(paths), 'label')} changed since the manifest was made: {some(paths)}."
        yield finding("label-stale", message, f"Record it with `{update}`.", paths)


def edit_findings(manifest: Manifest, lists: Mapping[int, set[str]], update: str) -> Iterator[Finding]:
    table = manifest.table
    if paths := table.path[edits_of(manifest) != NOWHERE].tolist():
        message = f"{count(len(paths), 'image')} moved by hand in manifest.csv, but not in the lists: {some(paths)}."
        yield finding("edited", message, f"Carry the edit through with `{update}`.", paths)
    for split, listed in lists.items():
        written, edited = (
            set(table.path[column == split].tolist()) for column in (manifest.written_split, table.split)
        )
        if listed != edited and (paths := sorted(listed ^ written)):
            message = f"{SPLIT_NAMES[split]}.csv is wrong about {count(len(paths), 'image')}: {some(paths)}."
            yield finding(
                "list-stale",
                message,
                f"The manifest is the truth. Write the lists again with `{update}`.",
                paths,
            )


def lock_findings(manifest: Manifest) -> Iterator[Finding]:
    if manifest.lock is None:
        return
    table, locked = manifest.table, manifest.locked
    lost = (manifest.reason != "") & (table.split == EXCLUDED) & (manifest.home == locked)
    paths = table.path[(locked != NOWHERE) & (table.split != locked) & ~lost].tolist()
    known = {*table.path.tolist(), *table.sha256.tolist()}
    entries = zip(manifest.lock.path.tolist(), manifest.lock.sha256.tolist(), strict=True)
    paths += [path for path, sha256 in entries if path not in known and sha256 not in known]
    if paths:
        message = f"{count(len(paths), 'locked image')} left train or val: {some(paths)}."
        yield finding("lock-broken", message, "Undo the edit to manifest.csv, or run `dl-split unlock`.", paths)


def restriction_findings(manifest: Manifest, barred_from_train: Bools) -> Iterator[Finding]:
    table = manifest.table
    if paths := table.path[barred_from_train & (table.split == TRAIN)].tolist():
        message = f"train holds {count(len(paths), 'image')} that --train-on keeps out: {some(paths)}."
        yield finding("restriction-broken", message, "Move them to test, after `dl-split unlock` if need be.", paths)
