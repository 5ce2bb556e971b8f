"""For images with several labels: bringing the class that is furthest from its targets closer.

The search lowers a sum over all classes, and gets stuck where helping one class would hurt several others.
So the classes that are worst off get more weight, round by round, and the best round is kept.
"""

from dataclasses import replace

import numpy as np

from dl_split.core.columns import Bools, Floats
from dl_split.selection.problem import SIZE, Problem
from dl_split.selection.refine import Refinement
from dl_split.selection.scoring import Scoring

_ROUNDS = 8


def evened(scoring: Scoring, refinement: Refinement) -> Refinement:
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
