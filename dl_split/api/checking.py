"""`check`: the CI gate, for split folders and for data sets that other tools have split."""

from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

import numpy as np

from dl_split.api.audit_export import UnfinishedExportError, audit_export
from dl_split.api.audit_folder import audit_split_folder
from dl_split.api.audit_images import audit_images
from dl_split.api.existing import NamedSplits, places_of
from dl_split.api.reports import assess, write_html
from dl_split.api.request import named_splits
from dl_split.api.results import CheckResult
from dl_split.api.run import Folders, Run
from dl_split.api.subjects import Audit
from dl_split.checks.counts import Count, Tally
from dl_split.core.columns import Ints
from dl_split.core.errors import InputError, UsageError
from dl_split.core.findings import Finding, failing, finding
from dl_split.core.paths import PathLike, absolute
from dl_split.core.phrases import count, flag
from dl_split.core.settings import ReadOptions
from dl_split.core.splits import SPLITS, TEST, VAL
from dl_split.export.ledger import is_export
from dl_split.manifest.store import is_split_folder
from dl_split.scan.cache import Cache, with_cache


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
    """Verify a split folder or an export against the disk, or audit the split that image folders already have.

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

    try:
        return with_cache(work)
    except UnfinishedExportError as unfinished:
        found = finding("export-unfinished", unfinished.cause, unfinished.remedy)
        nothing, folder = Tally((), Count("all", (0, 0, 0), (0, 0, 0)), (), {}), unfinished.folder
        return CheckResult(folder, False, "The export is unfinished.", (found,), nothing, {}, (), folder, 0)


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
    """Look at a split folder, an export or image folders. Without `needs_split`, the images may have no split."""
    places = places_of(named)
    for place in places:
        if not place.exists():
            raise InputError(f"{place} does not exist.", "Name a folder of images, or a file that lists them.")
    if target or not named:
        folders = run.folders(target or run.config.output)
    else:
        folders = list(dict.fromkeys(place if place.is_dir() else place.parent for place in places))
    if len(folders) == 1 and (is_split_folder(folders[0]) or is_export(folders[0])) and not named:
        return _audit_own(run, cache, folders[0])
    outside = [place for place in places if place.is_dir() and not any(map(place.is_relative_to, folders))]
    return audit_images(run, cache, folders + outside, named, needs_split)


def _audit_own(run: Run, cache: Cache, folder: Path) -> Audit:
    kind, auditor = ("an export", audit_export) if is_export(folder) else ("a split folder", audit_split_folder)
    if run.given:
        raise UsageError(
            f"{flag(next(iter(run.given)))} does not apply to {kind}, which is checked as it was recorded.",
            "Change the split folder's settings with `dl-split update`.",
        )
    return auditor(run, cache, folder)
