"""Everything that is known about some images, as plain data."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from dl_split.checks.balance import balance_findings
from dl_split.checks.coverage.assessing import coverage_of
from dl_split.checks.coverage.model import Coverage
from dl_split.checks.labelling import label_findings
from dl_split.checks.population import Population
from dl_split.checks.tally import tally
from dl_split.core.codes import SEVERITIES
from dl_split.core.findings import Finding, as_configured
from dl_split.core.phrases import count
from dl_split.core.summaries import Count, Tally


@dataclass(frozen=True, slots=True)
class Assessment:
    tally: Tally
    findings: tuple[Finding, ...]
    coverage: Coverage


def assess(population: Population, known: Iterable[Finding]) -> Assessment:
    """The counts, the coverage, and the findings that are `known` together with those that the images show."""
    counts = tally(population)
    findings = [*known, *label_findings(population.table, population.links, population.readable)]
    findings += balance_findings(population, counts)
    coverage, more = coverage_of(population, counts)
    return Assessment(
        _narrowed(counts, len(coverage.splits)), as_configured((*findings, *more), population.limits), coverage
    )


def _narrowed(counts: Tally, width: int) -> Tally:
    """Images that have no split get one column."""

    def narrow(row: Count) -> Count:
        return Count(row.name, row.images[:width], row.groups[:width], row.target)

    classes, uncounted = (tuple(map(narrow, rows)) for rows in (counts.classes, counts.uncounted))
    return Tally(classes, narrow(counts.total), uncounted, counts.excluded)


def summary_of(findings: Sequence[Finding]) -> str:
    """The answer to "is this data good enough?" in one sentence."""
    errors, warnings, notes = (sum(found.severity == severity for found in findings) for severity in SEVERITIES)
    if errors:
        return f"Not ready to train on: {count(errors, 'error')} to mend."
    if warnings:
        return f"Usable, with {count(warnings, 'warning')} to look at."
    return f"No problems found; {count(notes, 'note')}." if notes else "No problems found."
