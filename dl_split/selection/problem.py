"""The question that the allocator answers: which bin does each group go to, and how good is an answer?

All sums are of whole numbers, which makes them exact on any machine.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from dl_split.core.columns import Bools, Floats, Ints, gather

Keys = NDArray[np.uint64]

SIZE = 0
"""The stratum that every image belongs to."""
_UNIT = 2**19
"""A whole stratum, in the whole numbers that errors are counted in."""


@dataclass(frozen=True, slots=True)
class Amounts:
    """A sparse matrix: how much of each stratum each group holds. Entries are sorted by group."""

    group: Ints
    stratum: Ints
    amount: Ints
    starts: Ints
    lengths: Ints

    @classmethod
    def summed(cls, group: Ints, stratum: Ints, amount: Ints, groups: int) -> Self:
        width = int(stratum.max(initial=0)) + 1
        order = np.argsort(group * width + stratum, kind="stable")
        firsts = np.flatnonzero(np.diff((group * width + stratum)[order], prepend=-1))
        sums, order = np.add.reduceat(amount[order], firsts), order[firsts]
        lengths = np.bincount(group := group[order], minlength=groups)
        return cls(group, stratum[order], sums, np.cumsum(lengths) - lengths, lengths)

    def of(self, groups: Ints) -> Self:
        """The rows of these groups, numbered in that order."""
        positions, entries = gather(self.starts, self.lengths, groups)
        lengths = self.lengths[groups]
        return type(self)(positions, self.stratum[entries], self.amount[entries], np.cumsum(lengths) - lengths, lengths)

    def in_bins(self, bin_of: Ints, shape: tuple[int, ...]) -> Floats:
        """How much of each stratum each bin holds."""
        cells = bin_of[self.group] * shape[1] + self.stratum
        return np.bincount(cells, self.amount, shape[0] * shape[1]).reshape(shape).astype(np.float64)

    @property
    def sizes(self) -> Ints:
        return self.amount[self.starts]


@dataclass(frozen=True, slots=True)
class Problem:
    """Groups to place in bins, beside what the bins hold already. Every group has an amount of SIZE."""

    amounts: Amounts
    keys: Keys
    """Each group's identity, from which its luck in the draw follows."""
    allowed: Bools
    """Groups by bins."""
    held: Floats
    """Bins by strata, as are `targets` and `urgency`."""
    targets: Floats
    urgency: Floats
    """How bad it is if a bin has nothing of a stratum. This outranks all sizes."""
    importance: Floats
    """For each stratum, how much a deviation by a given share of it matters."""


def scrambled(keys: Keys, salt: int) -> Keys:
    """SplitMix64. Library shuffles change between versions; this never will."""
    mixed: Keys = keys + np.uint64((salt + 1) * 0x9E3779B97F4A7C15 % 2**64)
    mixed = (mixed ^ mixed >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ mixed >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return mixed ^ mixed >> np.uint64(31)


class Scoring:
    """Errors count as shares of their stratum, so a rare class weighs as much as a common one."""

    def __init__(self, problem: Problem) -> None:
        amounts = problem.amounts
        totals = problem.held.sum(axis=0) + np.bincount(amounts.stratum, amounts.amount, problem.held.shape[1])
        self.problem = problem
        self.scale: Floats = np.maximum(1, np.rint(_UNIT * problem.importance / np.maximum(totals, 1)))
        self.targets: Floats = np.rint(problem.targets * self.scale)

    def errors(self, held: Floats) -> Floats:
        """What is missing, the error of the sizes, and that of the shares. Lower is better, in that order.

        `held` is bins by strata, or a stack of those.
        """
        squares = ((held * self.scale - self.targets) ** 2).sum(axis=-2)
        missing = (self.problem.urgency * (held == 0)).sum(axis=(-2, -1))
        return np.array([missing, squares[..., SIZE], squares[..., SIZE + 1 :].sum(axis=-1)])

    def is_good(self, held: Floats) -> bool:
        """Whether nothing is missing, the sizes are exact, and every other amount is its target, rounded."""
        return not self.errors(held)[:2].any() and bool(np.all(np.abs(held - self.problem.targets) < 1))
