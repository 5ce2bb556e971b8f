"""Checking a finished manifest, and writing it with everything that is derived from it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from dl_split.api.reports import assess, report_files
from dl_split.api.run import Run
from dl_split.api.subjects import manifest_subject
from dl_split.checks.counts import Tally
from dl_split.checks.disk import restriction_findings
from dl_split.checks.leaks import Leaks, find_leaks
from dl_split.core.columns import Ints
from dl_split.core.findings import Finding, finding
from dl_split.core.phrases import count
from dl_split.manifest.finishing import Finished
from dl_split.manifest.store import Snapshot, commit
from dl_split.manifest.writing import state_files
from dl_split.scan.scanner import Scanner


@dataclass(frozen=True, slots=True)
class Saved:
    tally: Tally
    findings: tuple[Finding, ...]


def save(
    run: Run,
    before: Snapshot,
    finished: Finished,
    picture: Ints,
    scanner: Scanner,
    findings: Sequence[Finding],
    dry_run: bool,
) -> Saved:
    """Replace the split folder's files. `findings` are those that only reading the images can give."""
    subject = manifest_subject(before.folder.name, finished, picture, scanner, run.config.check)
    leaks = manifest_leaks(
        finished, "Train and val are locked, so this cannot be mended. Unlock, update and train again."
    )
    assessment = assess(subject, (*leaks.findings, *findings, *manifest_findings(finished)))
    if not dry_run:
        commit(before, state_files(finished.manifest, before.folder) | report_files(subject, assessment))
    return Saved(assessment.tally, assessment.findings)


def manifest_leaks(finished: Finished, remedy: str) -> Leaks:
    """A trained image that is gone still counts, since the model has seen it."""
    manifest = finished.manifest
    split = np.where(manifest.missing & ~manifest.cut, manifest.home, manifest.table.split)
    return find_leaks(manifest.table, split, finished.links, finished.group, remedy)


def manifest_findings(finished: Finished) -> Iterator[Finding]:
    manifest, table = finished.manifest, finished.manifest.table
    yield from finished.findings
    yield from restriction_findings(manifest, finished.restrictions.barred_from_train(manifest, finished.group))
    if paths := table.path[table.waiting & ~table.unlabelled].tolist():
        yield finding(
            "waiting",
            f"{count(len(paths), 'new image')} waiting in test, not counted towards the sizes.",
            "Order all images again with --redraw."
            if manifest.record.settings.order_by
            else "Place them with --new balance, or in train and val alone with --new train.",
            paths,
        )
    if paths := table.path[manifest.cut].tolist():
        yield finding(
            "chain-cut",
            f"{count(len(paths), 'image')} excluded where a chain of similar images passes between splits.",
            "This keeps neighbouring frames apart. Separate recordings make a stronger test.",
            paths,
        )
