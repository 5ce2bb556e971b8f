"""Everything that is known about some images, as plain data."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from dl_split.checks.balance import balance_findings
from dl_split.checks.blame import link_findings
from dl_split.checks.coverage.facets import SETS, Facet, breakdown, field_facets, folder_facet, instances_of
from dl_split.checks.coverage.gaps import find_gaps
from dl_split.checks.coverage.model import Coverage
from dl_split.checks.coverage.odd import odd_findings, odd_images
from dl_split.checks.coverage.proof import proof_findings, proof_of
from dl_split.checks.coverage.shortcuts import find_shortcuts, shortcut_findings
from dl_split.checks.coverage.variation import variation_findings, variation_of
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
    findings += (*balance_findings(population, counts), *link_findings(population, counts.total))
    coverage, more = _coverage_of(population, counts)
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


def _coverage_of(population: Population, tally: Tally) -> tuple[Coverage, tuple[Finding, ...]]:
    """The coverage, and at most one finding for each kind of problem."""
    fields = list(field_facets(population))
    sets = [Facet(SETS, population.sets)] if len(population.sets.rows) else []
    # Fields first: where a folder is also a field, that is the name which --stratify takes.
    conditions = [*fields, *_unless_a_field(folder_facet(population), fields)]
    variation, proof, odd = variation_of(population), proof_of(population), odd_images(population)
    gaps, gap_findings = find_gaps(population, conditions)
    shortcuts = find_shortcuts(population, conditions)
    coverage = Coverage(
        population.splits,
        tuple(instances_of(population, tally.classes)),
        tuple(breakdown(population, facet) for facet in (*sets, *fields)),
        gaps,
        variation.spreads,
        variation.drifts,
        proof,
        shortcuts,
        odd,
    )
    findings = (*gap_findings, *variation_findings(population, variation), *shortcut_findings(shortcuts))
    return coverage, (*findings, *proof_findings(proof), *odd_findings(odd))


def _unless_a_field(folders: Facet, fields: list[Facet]) -> list[Facet]:
    rows, codes, _ = folders.entries
    is_known = any(
        len(rows) == len(field.entries.rows) and _sort_alike(codes.tolist(), field.entries.codes.tolist())
        for field in fields
    )
    return [] if is_known or not len(rows) else [folders]


def _sort_alike(one: list[int], other: list[int]) -> bool:
    return len(set(zip(one, other, strict=True))) == len(set(one)) == len(set(other))
