"""The one allocator: it places whole groups in bins, be they splits or folds."""

import numpy as np

from dl_split.core.columns import Floats, Ints, places_in_runs, rows_by_code
from dl_split.selection.problem import SIZE, Keys, Problem, Scoring, scrambled
from dl_split.selection.refine import Refinement, evened, has_several_labels

_MOST_KINDS = 3000
_MOST_KINDS_WITH_SEVERAL_LABELS = 20_000
_FEW_GROUPS = 400
_ATTEMPTS_WITH_FEW = 6
_MOST_NUMBERS_TO_TRY_ALL = 2_000_000


def allocate(problem: Problem, seed: int) -> Ints:
    """Each group's bin. The same problem and seed give the same answer in any order of the groups."""
    scoring, luck = Scoring(problem), scrambled(problem.keys, seed)
    if np.log(problem.allowed.sum(axis=1)).sum() < np.log(_MOST_NUMBERS_TO_TRY_ALL / problem.held.size):
        return _best_of_all(scoring, luck)
    # Many groups leave many ways to a good result; with few, the search can get stuck.
    attempts = []
    for attempt in range(_ATTEMPTS_WITH_FEW if len(luck) <= _FEW_GROUPS else 1):
        held, bin_of = _deal_and_refine(scoring, scrambled(luck, attempt))
        if scoring.is_good(held):
            return bin_of
        attempts.append((scoring.errors(held).tolist(), attempt, bin_of))
    return min(attempts)[2]


def _best_of_all(scoring: Scoring, luck: Keys) -> Ints:
    """Try every placement of a handful of groups. Among equals, luck decides."""
    problem, groups = scoring.problem, np.argsort(luck, kind="stable")
    choices = [np.flatnonzero(problem.allowed[group]) for group in groups]
    amounts = problem.amounts.in_bins(np.arange(len(luck)), (len(luck), problem.held.shape[1]))
    held = problem.held[None]
    for group, bins in zip(groups, choices, strict=True):
        added = np.eye(len(problem.held))[bins, :, None] * amounts[group]
        held = (held[:, None] + added).reshape(-1, *problem.held.shape)
    best = int(np.lexsort(scoring.errors(held)[::-1])[0])
    bin_of = np.zeros(len(luck), np.int64)
    for group, bins in zip(groups[::-1], choices[::-1], strict=True):
        best, choice = divmod(best, len(bins))
        bin_of[group] = bins[choice]
    return bin_of


def _deal_and_refine(scoring: Scoring, luck: Keys) -> tuple[Floats, Ints]:
    problem = scoring.problem
    bin_of = _deal(problem, luck)
    is_multi_label = has_several_labels(problem)
    groups, kind, examples = _kinds(problem, luck, _MOST_KINDS_WITH_SEVERAL_LABELS if is_multi_label else _MOST_KINDS)
    bins = problem.allowed.shape[1]
    counts = np.bincount(kind * bins + bin_of[groups], minlength=len(examples) * bins).reshape(-1, bins)
    held = problem.held + problem.amounts.in_bins(bin_of, problem.held.shape)
    refinement = Refinement(scoring, problem.amounts.of(examples), problem.allowed[examples], counts, held)
    refinement.run()
    if is_multi_label:
        refinement = evened(scoring, refinement)
    # Within a kind, luck alone decides which groups take the places that the search gave to the kind.
    places = np.repeat(np.tile(np.arange(bins), len(examples)), refinement.counts.ravel())
    bin_of[groups[np.argsort(kind, kind="stable")]] = places
    return refinement.held, bin_of


def _kinds(problem: Problem, luck: Keys, most: int) -> tuple[Ints, Ints, Ints]:
    """The groups that the search may move, in the order of their luck; their kinds; and a group of each kind."""
    amounts = problem.amounts
    entries = scrambled(scrambled(amounts.stratum.astype(np.uint64), 0) + amounts.amount.astype(np.uint64), 0)
    fingerprint = np.add.reduceat(entries, amounts.starts) + np.packbits(problem.allowed, axis=1)[:, 0]
    by_luck = np.argsort(luck, kind="stable")
    _, firsts, kind = np.unique(fingerprint[by_luck], return_index=True, return_inverse=True)
    chosen = np.argsort(firsts)
    if len(chosen) > most:
        groups: Ints = by_luck[firsts][chosen]
        stratum = amounts.stratum[_rarest_strata(problem)][groups]
        by_stratum = np.argsort(stratum, kind="stable")
        turn = places_in_runs(stratum[by_stratum])
        by_turn: Ints = np.argsort(turn, kind="stable")[: max(most, np.count_nonzero(turn < 4))]
        chosen = chosen[by_stratum][by_turn]
    number = np.full(len(firsts), -1)
    number[chosen] = np.arange(len(chosen))
    kept = number[kind] >= 0
    return by_luck[kept], number[kind][kept], by_luck[firsts[chosen]]


def _rarest_strata(problem: Problem) -> Ints:
    """For each group, the entry of its rarest stratum."""
    amounts = problem.amounts
    holders = np.bincount(amounts.stratum)
    holders[SIZE] += 1
    return np.lexsort((holders[amounts.stratum], amounts.group))[amounts.starts]


def _deal(problem: Problem, luck: Keys) -> Ints:
    """Deal large groups first and rare strata first, each batch in proportion to what the bins still need.

    A batch is laid around a circle in the order of its luck, and the circle is turned by a random angle
    before it is divided. So a group's chance of a bin is that bin's share, however large the group is.
    """
    amounts = problem.amounts
    entry = _rarest_strata(problem)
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
