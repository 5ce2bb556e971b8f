"""Coverage as tables of text."""

from collections.abc import Iterator, Sequence

from dl_split.checks.coverage.model import Breakdown, Comparison, Coverage, Drift, Spread
from dl_split.checks.coverage.proof import proven
from dl_split.checks.coverage.traits import TRAITS
from dl_split.checks.coverage.variation import spelled_range
from dl_split.core.phrases import count, some
from dl_split.report.tables import Table, counts_table


def coverage_tables(coverage: Coverage, against: Comparison | None) -> Iterator[Table]:
    """Every table that has rows, except the tally."""
    tables = [
        instances_table(coverage),
        *(
            counts_table(breakdown_title(one), one.counts, coverage.splits, breakdown_note(one))
            for one in coverage.breakdowns
        ),
        gaps_table(coverage),
        _variation_table([*coverage.variation, *(against.variation if against else ())]),
        drifts_table([*coverage.drifts, *(against.drifts if against else ())]),
        shortcuts_table(coverage),
        proof_table(coverage),
        _odd_table(coverage),
        *([_strangers_table(against)] if against else []),
    ]
    return (table for table in tables if table.rows)


def breakdown_title(breakdown: Breakdown) -> str:
    return f"By {breakdown.name}"


def breakdown_note(breakdown: Breakdown) -> str:
    shown = len(breakdown.counts)
    return f"The {shown} commonest of {breakdown.values:,} values." if shown < breakdown.values else ""


def instances_table(coverage: Coverage) -> Table:
    rows = [
        [
            row.name,
            *(f"{n:,}" + (f" ({row.target[at]:,.0f})" if row.target else "") for at, n in enumerate(row.instances)),
        ]
        for row in coverage.instances
    ]
    note = "The target is in brackets." if any(row.target for row in coverage.instances) else ""
    return Table("Annotated objects", ("", *coverage.splits), rows, (1, 2, 3), note)


def gaps_table(coverage: Coverage) -> Table:
    rows = [(g.field, g.value, g.label or "any", f"{g.images:,}", f"{g.groups:,}", g.cause) for g in coverage.gaps]
    return Table("In test but not in train", ("field", "value", "class", "images", "groups", "cause"), rows, (3, 4))


def _variation_table(spreads: Sequence[Spread]) -> Table:
    overall = {(spread.property, spread.split): spread.percentiles for spread in spreads if not spread.label}
    splits = list(dict.fromkeys(split for _, split in overall))

    def cell(name: str, split: str) -> str:
        if (values := overall.get((name, split))) is None:
            return "-"
        median, ends = TRAITS[name].spell(values[2]), spelled_range(TRAITS[name], values[0], values[-1])
        return median if ends == median else f"{median} ({ends})"

    rows = [[TRAITS[name].title, *(cell(name, split) for split in splits)] for name in varying(spreads)]
    return Table("Variation", ("", *splits), rows, note="The median, and the 1st to 99th percentile.")


def varying(spreads: Sequence[Spread]) -> list[str]:
    """The properties that are not the same in nearly all images."""
    values: dict[str, set[float]] = {}
    for spread in spreads:
        values.setdefault(spread.property, set()).update(spread.percentiles)
    return [name for name, found in values.items() if len(found) > 1]


def drifts_table(drifts: Sequence[Drift]) -> Table:
    rows = [
        (
            d.split,
            d.label or "all",
            d.direction,
            f"{d.outside:,} of {d.groups:,}",
            spelled_range(TRAITS[d.property], *d.train_range),
        )
        for d in drifts
    ]
    return Table("Outside what train covers", ("split", "class", "is", "groups", "train's range"), rows, (3,))


def shortcuts_table(coverage: Coverage) -> Table:
    rows = [
        (
            s.label,
            s.clue,
            s.rule,
            f"{s.matching:,} of {s.groups:,}",
            f"{s.other_matching:,} of {s.other_groups:,}",
            f"{s.accuracy:.0%}",
        )
        for s in coverage.shortcuts
    ]
    header = ("class", "told from", "which is", "its groups", "other groups", "accuracy")
    return Table("Shortcuts", header, rows, (3, 4, 5), "Accuracy is balanced, so guessing gives 50%.")


def proof_table(coverage: Coverage) -> Table:
    rows = [
        (
            p.name,
            f"{p.images:,}",
            f"{p.groups:,}",
            proven(p),
            *(f"+{n:,}" if n else "enough" for n in (p.more_for_90, p.more_for_95, p.more_for_99)),
        )
        for p in coverage.proof
    ]
    header = ("", "images", "groups", "recall above", "for 90%", "for 95%", "for 99%")
    note = "What a perfect result on unseen groups shows at 95% confidence, and how many more it takes to show more."
    return Table("What test can prove", header, rows, range(1, 7), note)


def _odd_table(coverage: Coverage) -> Table:
    rows = [(odd.kind, f"{len(odd.paths):,}", some(odd.paths, 2)) for odd in coverage.odd]
    return Table("Odd images", ("", "images", "oddest"), rows, (1,))


def _strangers_table(against: Comparison) -> Table:
    rows = [(one.path, f"{one.novelty:.2f}", one.reason, one.nearest) for one in against.least_represented]
    header = ("runtime image", "novelty", "why", "nearest in train")
    return Table("Least represented in train", header, rows, (1,), comparison_note(against))


def comparison_note(against: Comparison) -> str:
    return (
        f"{against.unrepresented:,} of {count(against.images, 'runtime image')} are unlike the"
        f" {against.compared_with:,} of train that they were compared with; chance alone gives about"
        f" {against.expected:,.0f}. A novelty above 1 is unusual."
    )
