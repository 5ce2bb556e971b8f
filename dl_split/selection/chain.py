"""Laying a group out from one end to the other, and finding where a piece of it can come free.

Tiles and pans are laid out in space, where their links place them. Other videos are laid out by who is near whom.
"""

import math
from bisect import bisect_left
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

from dl_split.core.columns import Bools, Ints
from dl_split.core.splits import NOWHERE
from dl_split.groups.components import walk
from dl_split.groups.links import SimilarLinks
from dl_split.selection.mosaic import Mosaic

_SHORTEST_CHAIN = 4
"""Images that are all within fewer links of each other are shots of one thing, and are never cut."""
_SMOOTHINGS = 30
_PROBED = 3
_MARGIN = 1.2
"""Frames are still alike where they have become too different to be linked."""


class Probe(Protocol):
    """Recorded links only hold a group together. A cut needs a closer look at its images."""

    def links(self, is_new: Bools, among: Bools) -> SimilarLinks: ...

    def neighbours(self, rows: Ints) -> SimilarLinks: ...

    def are_linked(self, some: Ints, others: Ints) -> bool: ...


@dataclass(frozen=True, slots=True)
class Chain:
    """Its beads are units, which no cut may part."""

    rows: Ints
    """In order, bead after bead."""
    weight: Ints
    """The images in each bead."""
    first: Ints
    second: Ints
    """Pairs of positions that no cut may pass between."""
    mosaic: Mosaic | None

    @classmethod
    def of(cls, rows: Ints, unit: Ints, links: SimilarLinks, probe: Probe) -> Self | None:
        """The chain that one group's rows form, or None if they link from end to end, as shots of one part do."""
        units, bead, weight = np.unique(unit[rows], return_inverse=True, return_counts=True)
        if len(units) <= _SHORTEST_CHAIN:
            return None
        links = links.take(np.isin(links.first, rows))

        def ends(pairs: SimilarLinks) -> tuple[Ints, Ints]:
            return np.searchsorted(units, unit[pairs.first]), np.searchsorted(units, unit[pairs.second])

        if mosaic := Mosaic.of(len(units), *ends(links), links.warp):
            order, (first, second) = mosaic.order, mosaic.farthest_overlaps()
        else:
            first, second = ends(links + probe.neighbours(rows))
            if (in_time := _in_time(len(units), first, second)) is None:
                return None
            order, (first, second) = in_time, np.argsort(in_time)[np.stack([first, second])]
        rows = rows[np.argsort(np.argsort(order)[bead], kind="stable")]
        is_clump = not mosaic and probe.are_linked(rows[:_PROBED], rows[-_PROBED:])
        return None if is_clump else cls(rows, weight[order], first, second, mosaic)

    def crossings(self, split: Ints) -> tuple[Ints, Ints]:
        """The pairs of rows that are too near to be in two splits, but are. A row in none has `NOWHERE`."""
        row = self.rows[np.cumsum(self.weight) - 1]
        found = [np.zeros((2, 0), np.int64)]
        for ends in self.mosaic.overlaps() if self.mosaic else [np.stack([self.first, self.second])]:
            one, other = split[row[ends]]
            found.append(row[ends[:, (one != other) & (one != NOWHERE) & (other != NOWHERE)]])
        first, second = np.hstack(found)
        return first, second

    def cut_off(self, wanted: float, shrinks: float, probe: Probe) -> Ints | None:
        """The rows to exclude so that about `wanted` images come free at one end, less `shrinks` for each row."""
        last = len(self.weight) - 1
        backwards = Chain(self.rows[::-1], self.weight[::-1], last - self.first, last - self.second, self.mosaic)
        chain = min(self, backwards, key=lambda one: one._best_cut(wanted, shrinks, 0)[:2])
        probed = 0
        for _ in range(2):
            cost, at, crossing = chain._best_cut(wanted, shrinks, probed)
            if not np.isfinite(cost):
                return None
            near, far = np.split(chain.rows, [chain.weight[: at + 1].sum()])
            probed = 0 if self.mosaic else reach(near[::-1], far, probe)
        gap = np.union1d(crossing, far[:probed])
        return gap if len(far) - len(gap) >= min(len(near), len(far)) / 2 and len(near) >= wanted / 20 else None

    def _best_cut(self, wanted: float, shrinks: float, least: int) -> tuple[float, int, Ints]:
        """The cheapest cut near the start, and the rows beyond it that reach back across it: `least` or more."""
        count, positions = len(self.weight), np.arange(len(self.weight))
        earliest = positions.copy()
        np.minimum.at(earliest, np.maximum(self.first, self.second), np.minimum(self.first, self.second))
        lost = np.maximum(np.cumsum(np.bincount(earliest, self.weight, count) - self.weight), least)
        piece, share = np.cumsum(self.weight), wanted - shrinks * lost
        cost = lost + np.abs(piece - share)
        cost[(piece + lost >= piece[-1]) | (np.abs(piece - share) > np.maximum(1, share / 2))] = np.inf
        at = int(np.argmin(cost))
        return float(cost[at]), at, self.rows[np.repeat((positions > at) & (earliest <= at), self.weight)]


def reach(near: Ints, far: Ints, probe: Probe) -> int:
    """How many of the rows `far` have to go, so that the rest link to none of `near`. Both lead away from the gap."""

    def is_clear(at: int) -> bool:
        return not probe.are_linked(near[:_PROBED], far[at : at + _PROBED])

    if not len(near) or not len(far) or is_clear(0):
        return 0
    return min(math.ceil(_MARGIN * bisect_left(range(len(far)), True, 1, key=is_clear)), len(far))


def _in_time(count: int, first: Ints, second: Ints) -> Ints | None:
    def hops(start: int) -> Ints:
        number = np.zeros(count, np.int64)
        for bead, source, _ in walk(count, first, second, start):
            number[bead] = number[source] + 1
        return number

    from_one_end = hops(int(np.argmax(hops(0))))
    if from_one_end.max() < _SHORTEST_CHAIN:
        return None
    place = (from_one_end - hops(int(np.argmax(from_one_end)))).astype(np.float64)
    # Averaging over the links orders the beads that are equally many hops along.
    ends, others = np.concatenate([first, second]), np.concatenate([second, first])
    for _ in range(_SMOOTHINGS):
        place = (place + np.bincount(ends, place[others]) / np.bincount(ends)) / 2
    return np.argsort(place.round(9), kind="stable")
