"""Assessing a subject once, and rendering the assessment as the split folder's reports."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from dl_split.checks.assessment import Assessment
from dl_split.checks.balance import balance_findings
from dl_split.checks.counts import Count, Tally
from dl_split.checks.coverage.assessing import coverage_of
from dl_split.checks.coverage.population import Population
from dl_split.checks.labelling import label_findings
from dl_split.checks.severities import as_configured
from dl_split.checks.subject import Subject
from dl_split.checks.tally import tally
from dl_split.core.errors import UsageError
from dl_split.core.findings import Finding
from dl_split.core.writing import replace_file
from dl_split.report.html.page import to_html
from dl_split.report.html.pictures import Against
from dl_split.report.json import to_json

__all__ = ["Assessment", "assess", "report_files", "write_html"]

_ABOUT_THIS_MACHINE = ("cache-unusable",)


def assess(subject: Subject, known: Iterable[Finding]) -> Assessment:
    """The counts, the coverage, and the findings that are `known` together with those that the subject shows."""
    population = Population.of(subject)
    counts = tally(population.subject)
    findings = [*known, *label_findings(subject.table, subject.links, subject.readable)]
    findings += balance_findings(population.subject, counts)
    coverage, more = coverage_of(population, counts)
    return Assessment(
        _narrowed(counts, len(coverage.splits)), as_configured((*findings, *more), subject.limits), coverage
    )


def _narrowed(counts: Tally, width: int) -> Tally:
    """Images that have no split get one column."""

    def narrow(row: Count) -> Count:
        return Count(row.name, row.images[:width], row.groups[:width], row.target)

    classes, uncounted = (tuple(map(narrow, rows)) for rows in (counts.classes, counts.uncounted))
    return Tally(classes, narrow(counts.total), uncounted, counts.excluded)


def report_files(subject: Subject, assessment: Assessment) -> dict[str, bytes]:
    """The same bytes for the same split, on any day and in any place."""
    lasting = tuple(found for found in assessment.findings if found.code not in _ABOUT_THIS_MACHINE)
    assessment = replace(assessment, findings=lasting)
    return {"coverage.json": (to_json(assessment) + "\n").encode(), "report.html": to_html(subject, assessment)}


def write_html(subject: Subject, assessment: Assessment, file: Path, against: Against | None = None) -> None:
    if file.is_dir() or (file.exists() and file.suffix.lower() not in (".html", ".htm")):
        raise UsageError(f"--html would replace {file}, which is no web page.", "Name a file such as report.html.")
    file.parent.mkdir(parents=True, exist_ok=True)
    replace_file(file, to_html(subject, assessment, against))
