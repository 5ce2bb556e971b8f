"""`check`: the CI gate, for split folders and for data sets that other tools have split."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from dl_split.api.existing import NamedSplits
from dl_split.api.opening import Opened
from dl_split.api.reports import assess, write_html
from dl_split.api.request import named_splits
from dl_split.api.results import CheckResult
from dl_split.api.run import Folders, Run
from dl_split.api.saving import manifest_findings, manifest_leaks
from dl_split.api.subjects import Looked, manifest_subject
from dl_split.api.survey import survey
from dl_split.checks.disk import disk_findings, edit_findings, lock_findings
from dl_split.checks.leaks import Leaks, find_leaks
from dl_split.checks.subject import Subject
from dl_split.core.columns import Ints, ints
from dl_split.core.errors import InputError, UnclearLabelsError, UsageError
from dl_split.core.findings import Finding, failing, finding
from dl_split.core.paths import PathLike, absolute, common_parent
from dl_split.core.phrases import argument, count, flag, nearby
from dl_split.core.settings import ReadOptions, Settings
from dl_split.core.splits import EXCLUDED, NOWHERE, SPLITS, TEST, VAL
from dl_split.groups.grouping import Links
from dl_split.groups.links import without_distinct
from dl_split.groups.search import search_links
from dl_split.manifest.finishing import Finished, placer_for
from dl_split.manifest.reading import read_lists
from dl_split.manifest.store import is_split_folder
from dl_split.scan.cache import Cache, with_cache
from dl_split.scan.scanner import NO_PICTURE
from dl_split.scan.walk import walk


@dataclass(frozen=True, slots=True)
class Audit:
    """A target with its leaks, and the findings that comparing it with the disk gave."""

    target: Path
    subject: Subject
    leaks: Leaks
    findings: tuple[Finding, ...]
    decoded: int


def check(
    target: Folders | None = None,
    *,
    train: Folders | None = None,
    val: Folders | None = None,
    test: Folders | None = None,
    strict: bool = False,
    html: PathLike | None = None,
    **options: Unpack[ReadOptions],
) -> CheckResult:
    """Verify a split folder against the disk, or audit the split that image folders already have.

    `train`, `val` and `test` name folders or list files, where folder names do not show the split.
    The check fails on errors, and with `strict` on warnings too. `html` names a file for the report.
    """
    run = Run.of(options)

    def work(cache: Cache) -> CheckResult:
        audited = audit(run, cache, target, named_splits(train, val, test))
        assessment, table = assess(audited.subject, audited.findings), audited.subject.table
        if html:
            write_html(audited.subject, assessment, absolute(html))
        leaking = {SPLITS[split]: int(np.sum(audited.leaks.leaking & (table.split == split))) for split in (VAL, TEST)}
        return CheckResult(
            audited.target,
            not any(found.severity in failing(strict) for found in assessment.findings),
            _summary(leaking, table.split, assessment.findings),
            assessment.findings,
            assessment.tally,
            leaking,
            audited.leaks.pairs,
            table.root,
            audited.decoded,
        )

    return with_cache(work)


def _summary(leaking: dict[str, int], split: Ints, findings: Sequence[Finding]) -> str:
    sizes = {name: int(np.sum(split == SPLITS.index(name))) for name in leaking}
    leaks = [
        f"{number:,} of {sizes[name]:,} {name} images ({number / sizes[name]:.1%})"
        for name, number in leaking.items()
        if number
    ]
    errors, warnings = (sum(found.severity == severity for found in findings) for severity in ("error", "warning"))
    opening = " and ".join(leaks) + " leak" if leaks else "No image leaks"
    return f"{opening}; {count(errors, 'error')}, {count(warnings, 'warning')}."


def audit(run: Run, cache: Cache, target: Folders | None, named: NamedSplits, needs_split: bool = True) -> Audit:
    """Look at a split folder or at image folders. Without `needs_split`, the images may have no split."""
    places = [place for places in named.values() for place in places]
    for place in places:
        if not place.exists():
            raise InputError(f"{place} does not exist.", "Name a folder of images, or a file that lists them.")
    if target or not named:
        folders = run.folders(target or run.config.output)
    else:
        folders = list(dict.fromkeys(place if place.is_dir() else place.parent for place in places))
    if len(folders) == 1 and is_split_folder(folders[0]) and not named:
        return _audit_split_folder(run, cache, folders[0])
    outside = [place for place in places if place.is_dir() and not any(map(place.is_relative_to, folders))]
    return _audit_images(run, cache, folders + outside, named, needs_split)


def _audit_split_folder(run: Run, cache: Cache, folder: Path) -> Audit:
    if run.given:
        raise UsageError(
            f"{flag(next(iter(run.given)))} does not apply to a split folder, which is checked as it was recorded.",
            "Change its settings with `dl-split update`.",
        )
    opened = Opened.at(folder, run, cache)
    manifest, record, table = opened.manifest, opened.manifest.record, opened.manifest.table
    found = survey(
        walk(record.folders, record.root, run.progress),
        record.folders,
        record.settings,
        opened.scanner,
        record.decisions,
    )
    row_of = {path: row for row, path in enumerate(found.table.path.tolist())}
    found_row = ints(row_of.get(path, -1) for path in table.path.tolist())
    update = f"dl-split update {argument(nearby(folder))}"
    findings = [*disk_findings(manifest, found.table, found_row, update), *lock_findings(manifest)]
    findings += edit_findings(manifest, read_lists(folder), update)

    # Leaks are judged on what a trainer would read today.
    picture = np.append(found.picture, NO_PICTURE)[found_row]
    now = replace(table, sha256=np.where(picture == NO_PICTURE, table.sha256, found.table.sha256[found_row]))
    similar = manifest.similar
    if record.settings.similar == "on":
        similar += search_links(
            replace(now, measured=opened.scanner.recall(picture)[1]),
            picture,
            now.sha256 != table.sha256,
            opened.scanner,
        )
    links = Links.of(now, without_distinct(similar, now, run.config.settings.get("distinct", record.settings.distinct)))
    restrictions = placer_for(manifest, links, opened.measured).restrictions
    finished = Finished(manifest, links, links.groups(manifest.cut & (table.split == EXCLUDED)), restrictions)
    remedy = "Train and val are locked: unlock, then" if manifest.lock else "Give the group one split, or"
    leaks = manifest_leaks(finished, f"{remedy} run `{update}`.")
    findings += (*opened.findings, *found.findings, *manifest_findings(finished))
    subject = manifest_subject(folder.name, finished, picture, opened.scanner, run.config.check)
    return Audit(folder, subject, leaks, (*leaks.findings, *findings), found.read.decoded)


def _audit_images(run: Run, cache: Cache, folders: Sequence[Path], named: NamedSplits, needs_split: bool) -> Audit:
    looked, findings = _look_despite_labels(run, cache, folders)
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


def _look_despite_labels(run: Run, cache: Cache, folders: Sequence[Path]) -> tuple[Looked, list[Finding]]:
    """Leaks do not depend on labels, so labels that could be read in two ways do not stop an audit."""
    settings = run.settings()
    try:
        return Looked.at(folders, run, cache, settings), []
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
