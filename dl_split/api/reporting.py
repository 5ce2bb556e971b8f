"""`report`: what the splits cover and what test can prove, for any data set."""

from dataclasses import replace
from pathlib import Path
from typing import Unpack

from dl_split.api.checking import audit
from dl_split.api.report_results import ReportResult
from dl_split.api.reports import assess, write_html
from dl_split.api.request import named_splits
from dl_split.api.run import Folders, Run, as_paths
from dl_split.api.subjects import Looked
from dl_split.checks.assessment import summary_of
from dl_split.checks.coverage.novelty import Runtime, compare_with_train
from dl_split.checks.coverage.population import Population
from dl_split.checks.severities import as_configured
from dl_split.checks.subject import Subject
from dl_split.core.errors import InputError
from dl_split.core.findings import Finding
from dl_split.core.paths import PathLike, absolute
from dl_split.core.phrases import some
from dl_split.core.settings import ReadOptions, Settings
from dl_split.report.html.pictures import Against
from dl_split.scan.cache import Cache, with_cache
from dl_split.scan.scanner import NO_PICTURE, ThumbnailLoader


def report_on(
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
    """
    run = Run.of(options)
    file = absolute(html) if html else None

    def work(cache: Cache) -> ReportResult:
        audited = audit(run, cache, target, named_splits(train, val, test), needs_split=False)
        subject, compared = audited.subject, None
        assessment = assess(subject, audited.findings)
        if against:
            compared, more = _compared(run, cache, subject, as_paths(against))
            assessment = replace(assessment, findings=as_configured((*more, *assessment.findings), subject.limits))
        if file:
            write_html(subject, assessment, file, compared)
        findings, comparison = assessment.findings, compared.comparison if compared else None
        summary = summary_of(findings)
        return ReportResult(audited.target, summary, findings, assessment.tally, assessment.coverage, comparison, file)

    return with_cache(work)


def _compared(run: Run, cache: Cache, subject: Subject, folders: list[Path]) -> tuple[Against, list[Finding]]:
    # Images from the line have no labels yet, and need not be named like the others.
    settings = Settings(labels="none", object=("none",), max_pixels=subject.settings.max_pixels)
    found = Looked.at(folders, run, cache, settings).found
    if not (readable := found.picture != NO_PICTURE).any():
        raise InputError(f"No image in {some(list(map(str, folders)))} can be read.", "Give --against other images.")
    runtime = Runtime(found.table.take(readable), ThumbnailLoader(cache.file, found.picture[readable]))
    comparison, findings = compare_with_train(Population.of(subject), runtime)
    return Against(comparison, runtime), [*findings, *(one for one in found.findings if one.code == "unreadable")]
