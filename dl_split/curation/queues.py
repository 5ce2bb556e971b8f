"""What is worth a person's look, each queue with its most doubtful item first."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import repeat
from typing import NamedTuple

import numpy as np

from dl_split.checks.coverage.odd import odd_images
from dl_split.checks.population import Population
from dl_split.core.columns import Bools, blank, texts
from dl_split.core.settings import CheckSettings
from dl_split.core.splits import EXCLUDED, TRAIN
from dl_split.core.states import Basis
from dl_split.curation.pick import picks, pool_of
from dl_split.curation.suspects import suspects
from dl_split.manifest.target import Opened
from dl_split.scores.models_word import ModelsWord

_MOST_ORDERED = 1000
"""So many unlabelled images come in the order of `pick`. Once they have labels, the order is another."""


class Item(NamedTuple):
    rows: tuple[int, ...]
    """The image, and any that bear on it. For a link, its two ends."""
    why: str = ""
    suggested: str = ""
    link: int = -1
    """Among the recorded ones."""


@dataclass(frozen=True)
class Queues:
    target: Opened
    chosen: Bools
    said: ModelsWord | None = None

    @cached_property
    def links(self) -> list[Item]:
        """A likeness by look is less sure than shared pixels."""
        links, usable = self.target.links.recorded, self.target.usable
        order = np.lexsort((links.strength, links.basis == Basis.PIXELS))
        is_wanted = (self.chosen[links.first] | self.chosen[links.second]) & usable[links.first] & usable[links.second]
        order = order[is_wanted[order]]
        ends = zip(links.first[order].tolist(), links.second[order].tolist(), strict=True)
        return [Item(pair, link=at) for pair, at in zip(ends, order.tolist(), strict=True)]

    @cached_property
    def labels(self) -> list[Item]:
        found = suspects(self.target, self.said)
        return [Item((one.row, *one.witnesses[:4]), one.why, one.suggested) for one in found if self.chosen[one.row]]

    @cached_property
    def odd(self) -> list[Item]:
        target = self.target
        table = replace(target.table, measured=target.values.measured, split=np.where(target.usable, TRAIN, EXCLUDED))
        kinds = odd_images(Population("", table, target.links, target.pictures, target.settings, CheckSettings()))
        rows = ((row, one.kind) for one in kinds for row in np.searchsorted(table.path, texts(one.paths)).tolist())
        return [Item((row,), kind) for row, kind in rows if self.chosen[row]]

    @cached_property
    def to_label(self) -> Bools:
        return np.asarray(pool_of(self.target, self.chosen) & (self.target.table.label == ""))

    @cached_property
    def unlabelled(self) -> list[Item]:
        best = picks(self.target, self.to_label, _MOST_ORDERED, self.said.doubt if self.said else None)
        rest = np.setdiff1d(np.flatnonzero(self.to_label), [one.row for one in best]).astype(int).tolist()
        predicted = self.said.predicted if self.said else blank(len(self.chosen))
        return [Item((row,), why, predicted[row]) for row, why in (*best, *zip(rest, repeat("")))]

    def matching(self, where: str) -> list[Item]:
        rows = self.chosen & self.target.pictures.readable & self.target.selector.select(where or "all")
        return [Item((row,)) for row in np.flatnonzero(rows).tolist()]
