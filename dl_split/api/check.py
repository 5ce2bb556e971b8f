"""`check`: the CI gate, for split folders, exports, and data sets that other tools have split."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Unpack

from dl_split.api.command import command
from dl_split.checks.assessment import assess
from dl_split.checks.foreign_split import audit_images, folders_to_audit
from dl_split.checks.leaks import Audit
from dl_split.checks.split_folder import audit_split_folder
from dl_split.core.findings import Finding, failing, finding
from dl_split.core.keywords import ReadOptions
from dl_split.core.options import Folders, NamedSplits, named_splits
from dl_split.core.paths import PathLike, absolute
from dl_split.core.summaries import Count, Link, Tally
from dl_split.export.ledger import is_export
from dl_split.export.verify import UnfinishedExportError, audit_export
from dl_split.manifest.store import is_split_folder
from dl_split.report.files import write_html
from dl_split.scan.run import Run
from dl_split.scan.walk import STAMPS_TELL


@dataclass(frozen=True, slots=True)
class CheckResult:
    target: Path
    passed: bool
    summary: str
    """The outcome in one sentence."""
    findings: tuple[Finding, ...]
    tally: Tally
    leaking: dict[str, int]
    """How many val and test images have a group that is also in an earlier split."""
    pairs: tuple[Link, ...]
    """The links that cross splits."""
    root: Path
    decoded: int
    verified: tuple[str, ...] = ()
    """The kinds of link that were looked for: `copy`, `similar` and `object`."""
    unverified: tuple[str, ...] = ()
    """What could still hide a leak."""


@command
def check(
    run: Run,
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

    >>> dl_split.check("splits").passed
    True
    """
    try:
        audited = audit(replace(run, trusts_stamps=STAMPS_TELL), target, named_splits(train, val, test))
    except UnfinishedExportError as unfinished:
        found = finding("export-unfinished", unfinished.cause, unfinished.remedy)
        nothing, folder = Tally((), Count("all", (0, 0, 0), (0, 0, 0)), (), {}), unfinished.folder
        return CheckResult(folder, False, "The export is unfinished.", (found,), nothing, {}, (), folder, 0)
    assessment = assess(audited.population, audited.findings)
    if html:
        write_html(audited.population, assessment, absolute(html))
    return CheckResult(
        audited.target,
        not any(found.severity in failing(strict) for found in assessment.findings),
        audited.summary(assessment.findings),
        assessment.findings,
        assessment.tally,
        audited.leaking,
        audited.leaks.pairs,
        audited.population.table.root,
        audited.decoded,
        tuple(audited.verified),
        audited.unverified,
    )


def audit(run: Run, target: Folders | None, named: NamedSplits, needs_split: bool = True) -> Audit:
    """Hand the target to the audit of its kind. Without `needs_split`, image folders may have no split."""
    folder, *others = folders = folders_to_audit(run.options, target, named)
    if others or named or not (is_split_folder(folder) or is_export(folder)):
        return audit_images(run, folders, named, needs_split)
    kind, auditor = ("an export", audit_export) if is_export(folder) else ("a split folder", audit_split_folder)
    remedy = "Change the split folder's settings with `dl-split update`."
    run.options.refuse_settings(f"{kind}, which is checked as it was recorded", remedy)
    return auditor(run, folder)
