"""From images to the allocator's problem, and from its answer back to images."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from threadpoolctl import threadpool_limits

from dl_split.core.columns import Bools, Floats, Ints, Texts, factorize, least_in_group
from dl_split.core.splits import NOWHERE
from dl_split.core.table import ImageTable
from dl_split.selection.allocate import allocate
from dl_split.selection.problem import SIZE, Amounts, Keys, Problem, scrambled
from dl_split.selection.targets import Target, reachable

_SECONDARY = 0.5
"""How much instances and fields matter, beside the images of a class."""
_SMALL_STRATUM = 10


@dataclass(frozen=True, slots=True)
class Strata:
    """What is to be balanced: one entry for each stratum that each image has an amount of.

    SIZE comes first, then the classes, then their instances and the fields.
    """

    rows: Ints
    stratum: Ints
    amount: Ints
    classes: int
    count: int

    @classmethod
    def of(cls, table: ImageTable, fields: Sequence[Texts] = ()) -> Self:
        everyone = np.arange(len(table))
        rows, classes, instances, names = table.label_entries()
        parts: list[tuple[Ints, Ints, Ints | None, int]] = [
            (everyone, everyone * 0, None, 1),
            (rows, classes, None, len(names)),
        ]
        if (instances > 1).any():
            parts.append((rows, classes, instances, len(names)))
        for column in fields:
            value, values = factorize(column)
            pairs, pair = np.unique(classes * len(values) + value[rows], return_inverse=True)
            parts += [(everyone, value, None, len(values)), (rows, pair, None, len(pairs))]
        offsets = np.cumsum([0, *(width for *_, width in parts)])
        return cls(
            np.concatenate([part[0] for part in parts]),
            np.concatenate([part[1] + offset for part, offset in zip(parts, offsets, strict=False)]),
            np.concatenate([np.ones_like(part[0]) if part[2] is None else part[2] for part in parts]),
            len(names),
            int(offsets[-1]),
        )


@dataclass(frozen=True, slots=True)
class Draw:
    """Everything that decides a draw. All arrays have a row for each image."""

    strata: Strata
    target: Target
    keys: Keys
    placed: Ints
    """The bin of each image that stays where it is, or NOWHERE. A group is placed or free as a whole."""
    allowed: Bools
    """Images by bins. A group may go where all of its images may."""
    seed: int
    order: Ints | None = None
    """Ranks that replace the draw: the lowest go to the first bin."""

    def run(self, group: Ints) -> Ints:
        """Each image's bin. A free group in which no image counts stays NOWHERE."""
        free = self.target.counted & (self.placed == NOWHERE)
        if not free.any():
            return self.placed
        groups = np.unique(group[free])
        number = np.full(len(group), -1)
        number[groups] = np.arange(len(groups))
        problem = self._problem(group, groups, number[group])
        if self.order is None:
            with threadpool_limits(1, user_api="blas"):  # Its products are too small to gain from threads.
                bins = allocate(problem, self.seed)
        else:
            latest = -least_in_group(-self.order, group, free, 0)[groups]
            bins = _in_order(problem, np.lexsort((scrambled(problem.keys, self.seed), latest)))
        own = number[group]
        return np.where(own >= 0, bins[own], self.placed)

    def _problem(self, group: Ints, groups: Ints, number: Ints) -> Problem:
        strata, target = self.strata, self.target
        counted = target.counted[strata.rows] & (strata.amount > 0)
        rows, stratum, amount = strata.rows[counted], strata.stratum[counted], strata.amount[counted]
        wished = target.amounts(rows, stratum, amount, strata.count)
        asked = wished > 0
        free = number[rows] >= 0
        held = np.zeros_like(wished)
        cells: tuple[Ints, Ints] = self.placed[rows][~free], stratum[~free]
        np.add.at(held, cells, amount[~free])
        rows, stratum, amount = number[rows[free]], stratum[free], amount[free]

        allowed = np.ones((len(groups), len(wished)), bool)
        barred_rows, barred_bins = np.nonzero(~self.allowed & (number >= 0)[:, None])
        allowed[number[barred_rows], barred_bins] = False
        # A bin of size 0 stays empty, unless a group has nowhere else to go.
        allowed &= asked[:, SIZE] | ~(allowed & asked[:, SIZE]).any(axis=1, keepdims=True)

        is_open = np.asarray(allowed.any(axis=0))
        targets = reachable(wished, held, is_open, target.slack)
        targets[:, SIZE] = target.whole_sizes(targets[:, SIZE])
        importance = np.ones(strata.count)
        secondary = slice(1 + strata.classes, None)
        importance[secondary] = _SECONDARY * np.minimum(1, wished.sum(axis=0)[secondary] / _SMALL_STRATUM)
        keys = least_in_group(self.keys.astype(np.int64), group, number >= 0, 0)[groups].astype(np.uint64)
        amounts = Amounts.summed(rows, stratum, amount, len(groups))
        urgency = self._urgency(asked & is_open[:, None])
        return Problem(amounts, keys, allowed, held, targets, urgency, importance)

    def _urgency(self, asked: Bools) -> Floats:
        """Every class in the first bin, before every class in the others, before no bin left empty."""
        bins, classes = len(asked), slice(1, 1 + self.strata.classes)
        urgency = np.zeros(asked.shape)
        urgency[:, SIZE] = 1
        urgency[:, classes] = bins + 1
        urgency[0, classes] *= bins * self.strata.classes + 1
        urgency[-1] = 0  # The last bin only takes what is left over.
        return urgency * asked


def _in_order(problem: Problem, order: Ints) -> Ints:
    """Fill one bin after another, ending each at the group that comes closest to its size."""
    sizes = problem.amounts.sizes[order]
    wanted = np.maximum(problem.targets - problem.held, 0)[:, SIZE]
    needs_one = (problem.urgency[:, SIZE] > 0) & (problem.held[:, SIZE] == 0)
    middles = np.cumsum(sizes) - sizes / 2
    bins = np.zeros(len(order), np.int64)
    start = 0
    for place, boundary in enumerate(np.cumsum(wanted).tolist()):
        end = min(int(np.searchsorted(middles, boundary, side="right")), len(order) - int(needs_one[place + 1 :].sum()))
        end = max(end, start + int(needs_one[place]))
        bins[order[start:end]] = place
        start = end
    return bins
