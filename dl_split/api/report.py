"""`report`: what the splits cover and what test can prove, for any data set."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Unpack

from dl_split.api.check import audit
from dl_split.api.command import command
from dl_split.checks.assessment import assess, summary_of
from dl_split.checks.coverage.model import Comparison, Coverage
from dl_split.checks.coverage.novelty import compare_with_train
from dl_split.core.findings import Finding, as_configured
from dl_split.core.keywords import ReadOptions
from dl_split.core.options import Folders, as_paths, named_splits
from dl_split.core.paths import PathLike, absolute
from dl_split.core.summaries import Tally
from dl_split.report.files import write_html
from dl_split.scan.run import Run


@dataclass(frozen=True, slots=True)
class ReportResult:
    target: Path
    summary: str
    """The outcome in one sentence."""
    findings: tuple[Finding, ...]
    tally: Tally
    coverage: Coverage
    against: Comparison | None = None
    html: Path | None = None


@command
def report_on(
    run: Run,
    target: Folders | None = None,
    *,
    against: Folders | None = None,
    html: PathLike | None = None,
    train: Folders | None = None,
    val: Folders | None = None,
    test: Folders | None = None,
    **options: Unpack[ReadOptions],
) -> ReportResult:
    """The coverage of a split folder, or of image folders, which need not be split.

    `against` names folders of images from the running line, to compare with train. `html` names a file for
    the report. `train`, `val` and `test` name folders or list files, as for `check`.

    >>> [(proof.name, proof.groups) for proof in dl_split.report_on("splits").coverage.proof]
    [('dent', 2), ('rust', 2)]
    """
    audited = audit(run, target, named_splits(train, val, test), needs_split=False)
    population, compared, file = audited.population, None, absolute(html) if html else None
    assessment = assess(population, audited.findings)
    if against:
        compared, more = compare_with_train(run, population, as_paths(against))
        assessment = replace(assessment, findings=as_configured((*more, *assessment.findings), population.limits))
    if file:
        write_html(population, assessment, file, compared)
    findings, comparison = assessment.findings, compared.comparison if compared else None
    return ReportResult(
        audited.target, summary_of(findings), findings, assessment.tally, assessment.coverage, comparison, file
    )
