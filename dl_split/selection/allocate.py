"""The one allocator: it places whole groups in bins, be they splits or folds."""

import numpy as np

from dl_split.core.columns import Ints
from dl_split.selection.deal import deal, rarest_strata
from dl_split.selection.problem import Keys, Problem, scrambled
from dl_split.selection.refine import Refinement

_MOST_KINDS = 3000
_FEW_GROUPS = 400
_ATTEMPTS_WITH_FEW = 6


def allocate(problem: Problem, seed: int) -> Ints:
    """Each group's bin. The same problem and seed give the same answer in any order of the groups."""
    if not len(problem.keys):
        return np.zeros(0, np.int64)
    # Many groups leave many ways to a good result; with few, the search can get stuck.
    attempts = []
    for attempt in range(_ATTEMPTS_WITH_FEW if len(problem.keys) <= _FEW_GROUPS else 1):
        refinement, bin_of = _attempt(problem, scrambled(scrambled(problem.keys, seed), attempt))
        if refinement.is_good():
            return bin_of
        attempts.append((refinement.score(), attempt, bin_of))
    return min(attempts)[2]


def _attempt(problem: Problem, luck: Keys) -> tuple[Refinement, Ints]:
    bin_of = deal(problem, luck)
    groups, kind, examples = _kinds(problem, luck)
    bins = problem.allowed.shape[1]
    counts = np.bincount(kind * bins + bin_of[groups], minlength=len(examples) * bins).reshape(-1, bins)
    held = problem.held + problem.amounts.in_bins(bin_of, problem.held.shape)
    refinement = Refinement(problem, problem.amounts.of(examples), problem.allowed[examples], counts, held)
    refinement.run()
    # Within a kind, luck alone decides which groups take the places that the search gave to the kind.
    bin_of[groups[np.argsort(kind, kind="stable")]] = np.repeat(np.tile(np.arange(bins), len(examples)), counts.ravel())
    return refinement, bin_of


def _kinds(problem: Problem, luck: Keys) -> tuple[Ints, Ints, Ints]:
    """The groups that the search may move, in the order of their luck; their kinds; and a group of each kind."""
    amounts = problem.amounts
    entries = scrambled(scrambled(amounts.stratum.astype(np.uint64), 0) + amounts.amount.astype(np.uint64), 0)
    fingerprint = np.add.reduceat(entries, amounts.starts) + np.packbits(problem.allowed, axis=1)[:, 0]
    by_luck = np.argsort(luck, kind="stable")
    _, firsts, kind = np.unique(fingerprint[by_luck], return_index=True, return_inverse=True)
    chosen = np.argsort(firsts)
    if len(chosen) > _MOST_KINDS:
        stratum = amounts.stratum[rarest_strata(problem)][by_luck[firsts[chosen]]]
        by_stratum = np.argsort(stratum, kind="stable")
        turn = np.arange(len(chosen)) - np.searchsorted(stratum[by_stratum], stratum[by_stratum])
        chosen = chosen[by_stratum[np.argsort(turn, kind="stable")][: max(_MOST_KINDS, np.sum(turn < 4))]]
    number = np.full(len(firsts), -1)
    number[chosen] = np.arange(len(chosen))
    kept = number[kind] >= 0
    return by_luck[kept], number[kind][kept], by_luck[firsts[chosen]]
