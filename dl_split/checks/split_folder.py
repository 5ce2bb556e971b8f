"""Auditing a split folder: comparing its manifest with the images on disk, with its lock and with its lists."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from dl_split.checks.leaks import Audit, Leaks, find_leaks
from dl_split.checks.population import Population
from dl_split.core.columns import Ints, explode, per_value, rows_of_paths
from dl_split.core.findings import Finding, finding
from dl_split.core.phrases import argument, count, some, update_command
from dl_split.core.splits import EXCLUDED, NOWHERE, SPLIT_NAMES, TEST, TRAIN
from dl_split.core.table import ImageTable, is_trained
from dl_split.core.text import composed
from dl_split.dataset.corrections.file import Kind
from dl_split.dataset.corrections.marks import is_marked, unlinked_pairs
from dl_split.groups.links import Links
from dl_split.groups.search import Searcher
from dl_split.manifest.csv_files import read_lists
from dl_split.manifest.hand_edits import edits_of, is_respelling, with_columns_of
from dl_split.manifest.lock import lock_findings
from dl_split.manifest.model import Manifest
from dl_split.manifest.split_folder import SplitFolder
from dl_split.manifest.store import is_settled
from dl_split.manifest.update.recorrect import pending_findings
from dl_split.scan.run import Run


def audit_split_folder(run: Run, path: Path) -> Audit:
    folder = SplitFolder.open(run, path)
    manifest, table, dataset, update = folder.manifest, folder.table, folder.dataset(), update_command(path)
    found_row = rows_of_paths(table.path, dataset.table.path)
    findings = [
        *_disk_findings(manifest, dataset.table, found_row, update),
        *lock_findings(manifest.lock, table, manifest.home),
    ]
    findings += (
        *pending_findings(folder),
        *label_drift(manifest, dataset.table, update),
        *_edit_findings(manifest, read_lists(path, as_on_disk=True), update),
    )
    if not is_settled(path):
        message = (
            "A run was stopped while it replaced the files, so the lists and the manifest may not belong together."
        )
        findings.append(finding("list-stale", message, f"Finish it with `{update}`."))

    # Leaks are judged on what a trainer would read today.
    pictures, similar = dataset.pictures.take(found_row), manifest.links.recorded
    now = replace(table, sha256=np.where(pictures.readable, dataset.table.sha256[found_row], table.sha256))
    searcher = Searcher(now, pictures, run.options.config.settings.get("distinct", manifest.settings.distinct))
    if manifest.settings.similar == "on":
        is_unproven = (
            (now.sha256 != table.sha256) | searcher.freed_from(manifest.settings.distinct) | manifest.needs_search
        )
        found = searcher.links(is_unproven, among=~manifest.cut)
        similar = (found + similar).renumbered(np.arange(len(table)))
    links = Links.of(now, searcher.without_distinct(similar), manifest.cut & (table.split == EXCLUDED))
    folder = replace(folder, manifest=replace(manifest, links=links), pictures=pictures)
    remedy = "Train and val are locked: unlock, then" if manifest.lock else "Give the group one split, or"
    leaks = manifest_leaks(folder.manifest, f"{remedy} run `{update}`.")
    findings += (*folder.news, *dataset.findings, *searcher.unmatched_findings(), *manifest_findings(folder))
    population = Population.of_split_folder(folder, run.options.config.check)
    return Audit(
        path,
        population,
        leaks,
        (*leaks.findings, *findings),
        dataset.read.decoded,
        len(dataset.table) - int(np.sum(found_row >= 0)),
    )


def manifest_leaks(manifest: Manifest, remedy: str) -> Leaks:
    """A trained image that is gone still counts, since the model has seen it."""
    split = np.where(manifest.missing & ~manifest.cut & is_trained(manifest.home), manifest.home, manifest.table.split)
    return find_leaks(manifest.table, split, manifest.links, remedy)


def manifest_findings(folder: SplitFolder) -> Iterator[Finding]:
    """What the manifest shows by itself, leaks aside."""
    manifest, table = folder.manifest, folder.table
    yield from folder.set_findings
    if paths := table.path[folder.restrictions.barred_from_train(manifest) & (table.split == TRAIN)].tolist():
        message = f"train holds {count(len(paths), 'image')} that --train-on keeps out: {some(paths)}."
        yield finding("restriction-broken", message, "Move them to test, after `dl-split unlock` if need be.", paths)
    if paths := table.path[table.waiting & ~table.unlabelled].tolist():
        yield finding(
            "waiting",
            f"{count(len(paths), 'new image')} waiting in test, not counted towards the sizes.",
            "Order all images again with --redraw."
            if manifest.settings.order_by
            else "Place them with --new balance, or in train and val alone with --new train.",
            paths,
        )
    is_kept = is_marked(table.corrections, Kind.EXCLUDE) & table.in_split
    if paths := table.path[is_kept].tolist():
        message = f"The lock keeps {count(len(paths), 'excluded image')} in train or val: {some(paths)}."
        yield finding(
            "correction-outranked",
            message,
            "They are left out of other experiments, and of this one once it is unlocked.",
            paths,
        )
    if pairs := [pair for pair in unlinked_pairs(table.corrections) if len(set(manifest.links.group[list(pair)])) == 1]:
        paths = table.path[list(pairs[0])].tolist()
        message = (
            f"{count(len(pairs), 'unlinked pair')} still in one group, through other images: {' and '.join(paths)}."
        )
        remedy = f"See the links with `dl-split ls --group-of {argument(paths[0])}`."
        yield replace(finding("correction-outranked", message, remedy, paths), severity="info")
    present = set(explode(table.label[table.split != EXCLUDED])[2])
    if gone := sorted(set(explode(table.label[manifest.lost & (manifest.home == TEST)])[2]) - present):
        message = f"Test has lost {some(gone)}: no image of it is left in any split."
        yield finding("class-missing", message, "Restore its images, or draw again with --redraw.")
    if paths := table.path[manifest.cut].tolist():
        yield finding(
            "chain-cut",
            f"{count(len(paths), 'image')} excluded where a chain of similar images passes between splits.",
            "This keeps neighbouring frames apart. Separate recordings make a stronger test.",
            paths,
        )


def _disk_findings(manifest: Manifest, found: ImageTable, found_row: Ints, update: str) -> Iterator[Finding]:
    """`found_row` gives, for each row of the manifest, the image found at its path, or -1."""
    table = manifest.table
    used, present = table.split != EXCLUDED, found_row >= 0
    listed = np.zeros(len(found), bool)
    listed[found_row[present]] = True
    changed = used & present & (found.sha256[found_row] != table.sha256)
    for code, paths, problem, remedy in (
        ("missing", table.path[used & ~present], "in the manifest but not on disk", "Restore them, or record it"),
        ("changed", table.path[changed], "changed since the manifest was made", "Restore them, or record it"),
        ("unlisted", found.path[~listed], "on disk but not in the manifest", "Add them"),
    ):
        if len(paths):
            message = f"{count(len(paths), 'image')} {problem}: {some(paths.tolist())}."
            yield finding(code, message, f"{remedy} with `{update}`.", paths)


def label_drift(manifest: Manifest, found: ImageTable, update: str) -> Iterator[Finding]:
    """Labels that an edit to a table, a mask or an annotation has outdated."""
    table = manifest.table
    now, before = (per_value(one.label, composed) for one in (with_columns_of(manifest, found).table, table))
    is_stale = (now != before) & (table.split != EXCLUDED)
    if paths := table.path[is_stale].tolist():
        message = f"{count(len(paths), 'label')} changed since the manifest was made: {some(paths)}."
        yield finding("label-stale", message, f"Record it with `{update}`.", paths)


def _edit_findings(manifest: Manifest, lists: Mapping[int, Mapping[str, str]], update: str) -> Iterator[Finding]:
    table = manifest.table
    if paths := table.path[edits_of(manifest) != NOWHERE].tolist():
        message = f"{count(len(paths), 'image')} moved by hand in manifest.csv, but not in the lists: {some(paths)}."
        yield finding("edited", message, f"Carry the edit through with `{update}`.", paths)
    for split, listed in lists.items():
        written, edited = (
            set(table.path[column == split].tolist()) for column in (manifest.written_split, table.split)
        )
        paths = sorted(listed.keys() ^ written) if listed.keys() != edited else []
        if not paths and any(listed.values()):
            rows = zip(table.path.tolist(), table.label.tolist(), strict=True)
            paths = [path for path, label in rows if not is_respelling(listed.get(path, label), label)]
        if paths:
            message = f"{SPLIT_NAMES[split]}.csv is wrong about {count(len(paths), 'image')}: {some(paths)}."
            yield finding(
                "list-stale", message, f"The manifest is the truth. Write the lists again with `{update}`.", paths
            )
