"""Tables of text, which the terminal, Markdown and HTML each render in their own way; and those of counts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from dl_split.core.phrases import some
from dl_split.core.summaries import Count, Link, Tally


@dataclass(frozen=True, slots=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    numeric: Sequence[int] = ()
    """The columns that are aligned to the right."""
    note: str = ""

    def first(self, limit: int) -> Self:
        """The table with at most so many rows, saying how many it leaves out."""
        if len(self.rows) <= limit:
            return self
        more = f"Showing {limit:,} of {len(self.rows):,} rows; --format json has them all."
        return replace(self, rows=self.rows[:limit], note=f"{self.note} {more}".strip())


def tally_table(tally: Tally, splits: Sequence[str]) -> Table:
    return counts_table(
        "Classes",
        (*tally.classes, tally.total, *tally.uncounted, *filter(None, [tally.listed])),
        splits,
        excluded_note(tally),
    )


def excluded_note(tally: Tally) -> str:
    reasons = [f"{number:,} {reason}" for reason, number in tally.excluded.items()]
    return f"Excluded: {some(reasons, 8)}." if reasons else ""


def counts_table(title: str, counts: Sequence[Count], splits: Sequence[str], note: str = "") -> Table:
    has_target = any(row.target for row in counts)
    header = ["", *(name for split in splits for name in (split, *["target"] * has_target, "groups"))]

    def cells(row: Count, at: int) -> list[str]:
        target = [f"{row.target[at]:,.0f}" if row.target else ""] * has_target
        return [f"{row.images[at]:,}", *target, f"{row.groups[at]:,}"]

    rows = [[row.name, *(cell for at in range(len(splits)) for cell in cells(row, at))] for row in counts]
    return Table(title, header, rows, range(1, len(header)), note)


def link_table(title: str, links: Sequence[Link]) -> Table:
    def cells(link: Link) -> tuple[str, ...]:
        overlap = "" if link.overlap is None else f"{link.overlap:.0%}"
        return link.first, link.second, link.kind, link.basis, overlap, f"{link.strength:.3f}", link.transform

    header = ("Image", "Linked to", "Kind", "Basis", "Overlap", "Strength", "Transform")
    return Table(title, header, list(map(cells, links)), (4, 5))
