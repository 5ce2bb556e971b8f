"""How good a placement is. All sums are of whole numbers, which makes them exact on any machine."""

import numpy as np

from dl_split.core.columns import Floats
from dl_split.selection.problem import SIZE, Problem

_UNIT = 2**19
"""A whole stratum, in the whole numbers that errors are counted in."""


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
