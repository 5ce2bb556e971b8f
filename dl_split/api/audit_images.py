"""Auditing a split that another tool has made."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from dl_split.api.existing import NamedSplits, places_of
from dl_split.api.run import Run
from dl_split.api.subjects import Audit, Looked
from dl_split.checks.leaks import find_leaks
from dl_split.checks.subject import Subject
from dl_split.core.errors import InputError, UnclearLabelsError
from dl_split.core.findings import Finding, finding
from dl_split.core.paths import common_parent
from dl_split.core.phrases import argument, count, flag, nearby
from dl_split.core.settings import Settings
from dl_split.core.splits import NOWHERE, SPLITS
from dl_split.groups.grouping import Links
from dl_split.scan.cache import Cache


def audit_images(run: Run, cache: Cache, folders: Sequence[Path], named: NamedSplits, needs_split: bool) -> Audit:
    looked, findings = _look_despite_labels(run, cache, folders, places_of(named))
    existing, root = looked.existing(named), common_parent(folders)
    if needs_split and not existing.is_split:
        raise InputError(
            f"{root} is not a split folder, and its images are in {'only one' if len(existing.rows) else 'no'} split.",
            "Name the folders or list files with --train, --val and --test, or split it with `dl-split split`.",
        )
    subject = looked.subject(existing)
    table, links = subject.table, subject.links
    remedy = f"Mend it with: {_adopt_command(run, looked.settings, folders, named)}"
    is_guessed = looked.found.decisions.object_depth > 0
    certain = Links.of(table, links.similar, with_ids=False) if is_guessed else links
    leaks = find_leaks(table, table.split, certain, certain.groups(), remedy)
    findings += (*leaks.findings, *existing.findings, *looked.found.findings)
    if is_guessed:
        remedy = f"If that is no object id, add --object none. Otherwise: {remedy}"
        unexplained = np.where(leaks.leaking, NOWHERE, table.split)
        findings += find_leaks(table, unexplained, links, subject.group, remedy, "possible-leak").findings
    if existing.is_split:
        findings += _blind_spots(subject)
    return Audit(root, subject, leaks, tuple(findings), looked.found.read.decoded)


def _look_despite_labels(
    run: Run, cache: Cache, folders: Sequence[Path], named: Sequence[Path]
) -> tuple[Looked, list[Finding]]:
    """Leaks do not depend on labels, so labels that could be read in two ways do not stop an audit."""
    settings = run.settings()
    try:
        return Looked.at(folders, run, cache, settings, named), []
    except UnclearLabelsError as unclear:
        note = finding("labels-unclear", f"Classes were not checked. {unclear.cause}", unclear.remedy)
        return Looked.at(folders, run, cache, replace(settings, labels="none")), [note]


def _blind_spots(subject: Subject) -> Iterator[Finding]:
    table = subject.table
    if not subject.links.objects:
        yield finding(
            "no-object-id",
            "No object id is known, so two views of one object that share no pixels would go unnoticed.",
            'If the names hold an id, say so, as in --pattern "{object}_*".',
        )
    if paths := table.path[table.split == NOWHERE].tolist():
        message = f"{count(len(paths), 'image')} in no split, such as {paths[0]}."
        yield finding("unlisted", message, "Add them to a split if they belong to the data set.", paths)


def _adopt_command(run: Run, settings: Settings, folders: Sequence[Path], named: NamedSplits) -> str:
    words = ["dl-split", "split", *map(nearby, folders), "--adopt"]
    words += [
        word for split, places in named.items() for place in places for word in (f"--{SPLITS[split]}", nearby(place))
    ]
    given: dict[str, Any] = run.given | ({"labels": "none"} if settings.labels == "none" else {})
    for name, value in given.items():
        if name == "map":
            values = [f"{old}={new}" for old, new in value.items()]
        else:
            values = list(value) if name == "good" else [",".join(value) if isinstance(value, tuple) else str(value)]
        words += [word for one in values for word in (flag(name), one)]
    return " ".join(map(argument, [*words, "-o", "splits"]))
