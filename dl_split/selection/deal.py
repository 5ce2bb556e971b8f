"""The first, fair deal of groups to bins."""

import numpy as np

from dl_split.core.columns import Ints, rows_by_code
from dl_split.selection.problem import SIZE, Keys, Problem, scrambled


def rarest_strata(problem: Problem) -> Ints:
    """For each group, the entry of its rarest stratum."""
    amounts = problem.amounts
    holders = np.bincount(amounts.stratum)
    holders[SIZE] += 1
    return np.lexsort((holders[amounts.stratum], amounts.group))[amounts.starts]


def deal(problem: Problem, luck: Keys) -> Ints:
    """Deal large groups first and rare strata first, each batch in proportion to what the bins still need.

    A batch is laid around a circle in the order of its luck, and the circle is turned by a random angle
    before it is divided. So a group's chance of a bin is that bin's share, however large the group is.
    """
    amounts = problem.amounts
    entry = rarest_strata(problem)
    stratum, weight = amounts.stratum[entry], amounts.amount[entry]
    holders = np.bincount(amounts.stratum)
    rarity = np.argsort(np.argsort(holders, kind="stable"))[stratum]
    tier = np.frexp(amounts.sizes)[1].astype(np.int64) // 2
    freedom = np.unique(np.packbits(problem.allowed, axis=1)[:, 0], return_inverse=True)[1]
    batch = ((tier.max() - tier) * len(holders) + rarity) * (freedom.max() + 1) + freedom

    by_luck = np.argsort(luck, kind="stable")
    angle = scrambled(luck, 0) / 2.0**64
    held, bin_of = problem.held.copy(), np.zeros(len(luck), np.int64)
    for positions in rows_by_code(batch[by_luck]):
        groups = by_luck[positions]
        leader = groups[0]
        allowed = problem.allowed[leader]
        need = np.maximum(problem.targets - held, 0)[:, stratum[leader]] * allowed
        shares = np.cumsum(need if need.any() else allowed)
        ends = np.cumsum(weight[groups])
        around = ((ends - weight[groups] / 2) / ends[-1] + angle[leader]) % 1
        bin_of[groups] = np.searchsorted(shares / shares[-1], around, side="right")
        dealt = amounts.of(groups)
        np.add.at(held, (bin_of[groups][dealt.group], dealt.stratum), dealt.amount)
    return bin_of
