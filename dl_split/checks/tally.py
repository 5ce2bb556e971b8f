"""Counting the images and groups of each class in each split, against the target."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from dl_split.checks.population import Entries, Population
from dl_split.core.columns import Floats, Ints, explode
from dl_split.core.splits import EXCLUDED, TEST
from dl_split.core.states import NOTES, Reason
from dl_split.core.summaries import Count, Tally
from dl_split.selection.targets import reachable


def tally(population: Population) -> Tally:
    table, counted = population.table, population.counted
    everyone = np.arange(len(table))
    others = np.flatnonzero(population.table.in_split & ~counted)
    kinds = ("unlabelled", "waiting", "outside --from-set")
    kind = np.where(table.unlabelled[others], 0, np.where(table.waiting[others], 1, 2))
    reasons = Counter(NOTES[reason or Reason.DROPPED] for reason in table.reason[table.split == EXCLUDED].tolist())
    return Tally(
        classes=counts_by(population, *explode(table.label)),
        total=counts_by(population, everyone, np.zeros_like(everyone), ["all"], is_total=True)[0],
        uncounted=tuple(row for row in _counts(population, others, kind, kinds, None) if any(row.images)),
        excluded=dict(reasons.most_common()),
    )


def counts_by(
    population: Population, rows: Ints, value: Ints, names: Sequence[str], is_total: bool = False
) -> tuple[Count, ...]:
    """A count for each name. Each entry says that a row has a value, which is an index into `names`."""
    targets = _targets(population, rows, value, len(names), is_total)
    counted = population.counted[rows]
    counts = _counts(population, rows[counted], value[counted], names, targets)
    return tuple(row for row in counts if is_total or any(row.images))


def _counts(
    population: Population, rows: Ints, value: Ints, names: Sequence[str], targets: Floats | None
) -> list[Count]:
    images, groups = (one.tolist() for one in population.count(Entries(rows, value, list(names))))
    return [
        Count(
            name,
            tuple(images[at]),
            tuple(groups[at]),
            None if targets is None else tuple(targets[:3, at].round(2).tolist()),
        )
        for at, name in enumerate(names)
    ]


def _targets(population: Population, rows: Ints, value: Ints, values: int, is_total: bool) -> Floats | None:
    """What was asked for, given that test holds the held-out images and that `--new train` leaves it alone."""
    if (target := population.target) is None:
        return None
    rows, value = rows[target.counted[rows]], value[target.counted[rows]]
    wished = target.amounts(rows, value, np.ones_like(rows), values)
    is_open = (np.arange(len(wished)) != TEST) | (population.settings.new != "train")
    stays = population.table.split[rows] == TEST
    if is_open[TEST]:
        stays &= population.held_out[rows]
    held = np.zeros_like(wished)
    held[TEST] = np.bincount(value[stays], minlength=values)
    targets = reachable(wished, held, is_open, target.slack)
    return target.whole_sizes(targets[:, 0])[:, None].astype(np.float64) if is_total else targets
