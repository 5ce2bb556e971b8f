"""A table of text, which the terminal, Markdown and HTML each render in their own way."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self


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
