"""Running every check of coverage."""

from dl_split.checks.coverage.facets import SETS, Facet, breakdown, field_facets, folder_facet, instances_of
from dl_split.checks.coverage.gaps import find_gaps
from dl_split.checks.coverage.model import Coverage
from dl_split.checks.coverage.odd import odd_findings, odd_images
from dl_split.checks.coverage.proof import proof_findings, proof_of
from dl_split.checks.coverage.shortcuts import find_shortcuts, shortcut_findings
from dl_split.checks.coverage.variation import variation_findings, variation_of
from dl_split.checks.population import Population
from dl_split.core.findings import Finding
from dl_split.core.summaries import Tally


def coverage_of(population: Population, tally: Tally) -> tuple[Coverage, tuple[Finding, ...]]:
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
