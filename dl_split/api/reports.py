"""Assessing a subject once, and rendering the assessment as the split folder's reports."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from dl_split.checks.balance import balance_findings
from dl_split.checks.counts import Tally
from dl_split.checks.labelling import label_findings
from dl_split.checks.severities import as_configured
from dl_split.checks.subject import Subject
from dl_split.checks.tally import tally
from dl_split.core.findings import Finding
from dl_split.report.json import to_json


@dataclass(frozen=True, slots=True)
class Assessment:
    tally: Tally
    findings: tuple[Finding, ...]


def assess(subject: Subject, known: Iterable[Finding]) -> Assessment:
    """The counts, and the findings that are `known` together with those that the subject shows."""
    counts = tally(subject)
    labels = label_findings(subject.table, subject.links, subject.readable)
    return Assessment(counts, as_configured((*known, *labels, *balance_findings(subject, counts)), subject.limits))


def report_files(subject: Subject, assessment: Assessment) -> dict[str, bytes]:
    return {"coverage.json": (to_json(assessment) + "\n").encode()}


def write_html(subject: Subject, assessment: Assessment, file: Path) -> None:
    raise NotImplementedError
