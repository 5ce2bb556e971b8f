"""The `similar` links between the rows of a table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from dl_split.core.columns import Bools, Floats, Ints, Texts, first_rows
from dl_split.core.paths import PathMatcher
from dl_split.core.table import ImageTable


@dataclass(frozen=True, slots=True)
class SimilarLinks:
    """`transform` is what turns the first image into the second."""

    first: Ints
    second: Ints
    strength: Floats
    transform: Texts

    @classmethod
    def none(cls) -> Self:
        return cls(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0), np.zeros(0, object))

    def __len__(self) -> int:
        return len(self.first)

    def __add__(self, other: Self) -> Self:
        return type(self)(*map(np.concatenate, zip(self._columns(), other._columns(), strict=True)))

    def take(self, links: Bools | Ints) -> Self:
        first, second, strength, transform = (column[links] for column in self._columns())
        return type(self)(first, second, strength, transform)

    def renumbered(self, new_row: Ints) -> Self:
        """The links between other row numbers, sorted. A row whose new number is negative loses its links."""
        moved = type(self)(new_row[self.first], new_row[self.second], self.strength, self.transform)
        low, high = np.minimum(moved.first, moved.second), np.maximum(moved.first, moved.second)
        _, once = np.unique(low * (int(high.max(initial=0)) + 2) + high, return_index=True)
        return moved.take(once[(low[once] >= 0) & (low[once] != high[once])])

    def _columns(self) -> tuple[np.ndarray, ...]:
        return self.first, self.second, self.strength, self.transform


def without_distinct(links: SimilarLinks, table: ImageTable, pairs: Sequence[tuple[str, str]]) -> SimilarLinks:
    """Drop the links between the pairs that the config declares distinct, and between their copies."""
    if not pairs:
        return links
    matcher, content = PathMatcher(table.root, table.path.tolist()), first_rows(table.sha256).tolist()
    declared = {
        frozenset((content[one], content[other]))
        for first, second in pairs
        for one in matcher.find(first)
        for other in matcher.find(second)
    }
    ends = zip(links.first.tolist(), links.second.tolist(), strict=True)
    return links.take(np.array([{content[a], content[b]} not in declared for a, b in ends], bool))
