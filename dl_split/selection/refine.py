"""Moves and swaps that bring a deal closer to its targets.

Groups that hold the same amounts are of one *kind* and interchangeable, so the search only counts how
many of each kind each bin has.
"""

from dataclasses import replace
from itertools import combinations

import numpy as np

from dl_split.core.columns import Bools, Floats, Ints
from dl_split.selection.problem import SIZE, Amounts, Problem, Scoring

_CANDIDATES = 96
_ROUNDS = 8


class Refinement:
    """A placement of kinds, and the search that improves it."""

    def __init__(self, scoring: Scoring, kinds: Amounts, allowed: Bools, counts: Ints, held: Floats) -> None:
        self.counts = counts
        """Kinds by bins."""
        self.held = held
        self._scoring, self._kinds, self._allowed = scoring, kinds, allowed
        self._steps_left = 2000 + 20 * held.shape[1]

    def run(self) -> None:
        """Try small groups first, so that large ones keep the bin that chance gave them where they can."""
        sizes = self._kinds.sizes
        # Sizes outrank shares. Raising their weight in steps reaches them at the least cost to the shares.
        size_weight = float(self.held.shape[1] ** 2)
        for limit in sorted({int(sizes[sizes <= 2 * 4**tier].max(initial=sizes.min())) for tier in range(12)}):
            self._descend(sizes <= limit, size_weight)
            if self._scoring.is_good(self.held):
                return
        for factor in (2**6, 2**60):
            if self._scoring.errors(self.held)[1]:
                self._descend(sizes > 0, size_weight * factor)

    def again(self, scoring: Scoring) -> Refinement:
        """A copy that is refined under other weights. Its sizes may stray at first, to get past a dead end."""
        copy = Refinement(scoring, self._kinds, self._allowed, self.counts.copy(), self.held.copy())
        for size_weight in (0, 4, 64):
            copy._descend(self._kinds.sizes > 0, size_weight)
        copy.run()
        return copy

    def _descend(self, movable: Bools, size_weight: float) -> None:
        pairs = list(combinations(np.flatnonzero(self._allowed.any(axis=0)).tolist(), 2))
        fruitless = 0
        while fruitless < len(pairs) and self._steps_left > 0:
            one, other = pairs[self._steps_left % len(pairs)]
            self._steps_left -= 1
            fruitless = 0 if self._swap(one, other, movable, size_weight) else fruitless + 1

    def _swap(self, one: int, other: int, movable: Bools, size_weight: float) -> bool:
        """Make the best swap between two bins, if any helps. A move is a swap for nothing."""
        given, taken = (self._candidates(a, b, movable, size_weight) for a, b in ((one, other), (other, one)))
        chosen = self._kinds.of(np.concatenate([given, taken]))
        strata, column = np.unique(chosen.stratum, return_inverse=True)
        if not len(strata):
            return False
        dense = np.zeros((len(given) + len(taken) + 2, len(strata)))
        dense[chosen.group + 1 + (chosen.group >= len(given)), column] = chosen.amount
        out, back = dense[: len(given) + 1], dense[len(given) + 1 :]

        missing = self._more_missing(one, strata, out, back) + self._more_missing(other, strata, back, out).T
        scale, gap = self._scoring.scale[strata], self._gap(one, other)[strata]
        x, y = (out * scale)[:, 1:], (back * scale)[:, 1:]
        shares = ((x - gap[1:]) * x).sum(axis=1)[:, None] + ((y + gap[1:]) * y).sum(axis=1) - 2 * x @ y.T
        gained = (back[:, SIZE] - out[:, SIZE, None]) * scale[SIZE]
        error = np.where(missing == missing.min(), shares + size_weight * gained * (gained + gap[SIZE]), np.inf)
        row, col = np.unravel_index(np.argmin(error), error.shape)
        if (missing[row, col], error[row, col]) >= (0, 0):
            return False
        for kinds, at, source, target in ((given, row, one, other), (taken, col, other, one)):
            if at:
                self.counts[kinds[at - 1], [source, target]] += (-1, 1)
        self.held[one, strata] += back[col] - out[row]
        self.held[other, strata] -= back[col] - out[row]
        return True

    def _gap(self, one: int, other: int) -> Floats:
        """By how much more the first bin exceeds its targets than the second does."""
        excess = self.held[[one, other]] * self._scoring.scale - self._scoring.targets[[one, other]]
        return np.asarray(excess[0] - excess[1])

    def _more_missing(self, place: int, strata: Ints, out: Floats, back: Floats) -> Floats:
        """How the urgency of what a bin lacks changes if it gives each row of `out` for each of `back`."""
        held, urgency = self.held[place, strata], self._scoring.problem.urgency[place, strata]
        change: Floats = ((out == held) * urgency) @ (back == 0).T - urgency[held == 0].sum()
        return change

    def _candidates(self, source: int, target: int, movable: Bools, size_weight: float) -> Ints:
        """The kinds that may go from one bin to another: all, or else the most promising and a few others."""
        kinds = np.flatnonzero(movable & (self.counts[:, source] > 0) & self._allowed[:, target])
        if len(kinds) <= _CANDIDATES:
            return kinds
        group, stratum, amount = self._kinds.group, self._kinds.stratum, self._kinds.amount
        scaled = amount * self._scoring.scale[stratum]
        error = scaled * (scaled - self._gap(source, target)[stratum]) * np.where(stratum == SIZE, size_weight, 1)
        urgency, held = self._scoring.problem.urgency, self.held
        missing = urgency[source, stratum] * (held[source, stratum] == amount)
        missing -= (urgency[target] * (held[target] == 0))[stratum]
        ranked = kinds[np.lexsort((np.bincount(group, error)[kinds], np.bincount(group, missing)[kinds]))]
        best, rest = np.split(ranked, [_CANDIDATES // 2])
        return np.concatenate([best, np.roll(np.sort(rest), self._steps_left * len(best))[: len(best)]])


def evened(scoring: Scoring, refinement: Refinement) -> Refinement:
    """For images with several labels: bring the class that is furthest from its targets closer.

    The search lowers a sum over all classes, and gets stuck where helping one class would hurt several others.
    So the classes that are worst off get more weight, round by round, and the best round is kept.
    """
    problem, is_class = scoring.problem, _is_class(scoring.problem)

    def deviations(held: Floats) -> Floats:
        return np.asarray(np.abs(held * scoring.scale - scoring.targets).max(axis=0) * is_class)

    def rank(one: Refinement) -> tuple[float, ...]:
        missing, sizes, shares = scoring.errors(one.held).tolist()
        return missing, sizes, deviations(one.held).max(), shares

    best, importance = refinement, problem.importance
    for _ in range(_ROUNDS):
        if not (off := deviations(refinement.held)).any():
            break
        importance = importance * (1 + (off / off.max()) ** 2)
        importance[SIZE + 1 :] /= importance[SIZE + 1 :].max()
        refinement = refinement.again(Scoring(replace(problem, importance=importance)))
        best = min(best, refinement, key=rank)
    return best


def has_several_labels(problem: Problem) -> bool:
    amounts = problem.amounts
    return bool(amounts.amount[_is_class(problem)[amounts.stratum]].sum() > amounts.sizes.sum())


def _is_class(problem: Problem) -> Bools:
    """Instances and fields matter less than classes do."""
    return np.asarray((problem.importance == 1) & (np.arange(len(problem.importance)) != SIZE))
