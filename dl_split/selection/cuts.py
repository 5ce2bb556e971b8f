"""Cutting a chain of similar images, such as a video, that is too long for the sizes asked."""

import math
from bisect import bisect_left
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from dl_split.core.columns import Bools, Floats, Ints
from dl_split.core.splits import NOWHERE
from dl_split.groups.links import Links, SimilarLinks
from dl_split.selection.draw import Draw
from dl_split.selection.problem import SIZE
from dl_split.selection.targets import reachable

_SHORTEST_CHAIN = 4
"""Images that are all within fewer links of each other are shots of one thing, and are never cut."""
_SMOOTHINGS = 30
_LARGE_GROUP = 24
"""Up to this many images, a group that unbalances only its class is left whole."""
_MOST_CUTS = 100
_GROUPS_TRIED = 5
_PROBED = 3
_MARGIN = 1.2
"""Frames still share a sliver where it has become too thin to be found."""

Probe = Callable[[Ints, Ints], bool]
"""Whether any of a few rows shows what one of a few others does."""


def reach(near: Ints, far: Ints, are_linked: Probe) -> int:
    """How many of the rows `far` have to go, so that the rest link to none of `near`. Both lead away from the gap."""

    def is_clear(at: int) -> bool:
        return not are_linked(near[:_PROBED], far[at : at + _PROBED])

    if not len(near) or not len(far) or is_clear(0):
        return 0
    return min(math.ceil(_MARGIN * bisect_left(range(len(far)), True, 1, key=is_clear)), len(far))


@dataclass(frozen=True, slots=True)
class Chain:
    """A group laid out from one end to the other. Its beads are units, which no cut may part."""

    rows: Ints
    """In order, bead after bead."""
    weight: Ints
    """The images in each bead."""
    first: Ints
    second: Ints
    """The two positions that each link joins."""
    strength: Floats

    @classmethod
    def of(cls, rows: Ints, unit: Ints, links: SimilarLinks) -> Self | None:
        """The chain that one group's rows form, or None if they form a clump."""
        units, weight = np.unique(unit[rows], return_counts=True)
        links = links.take(np.isin(links.first, rows) & (unit[links.first] != unit[links.second]))
        first, second = np.searchsorted(units, unit[links.first]), np.searchsorted(units, unit[links.second])
        neighbours: list[list[int]] = [[] for _ in units]
        for one, other in zip(first.tolist(), second.tolist(), strict=True):
            neighbours[one].append(other)
            neighbours[other].append(one)
        from_one_end = _hops(neighbours, int(np.argmax(_hops(neighbours, 0))))
        if from_one_end.max() < _SHORTEST_CHAIN:
            return None
        place = (from_one_end - _hops(neighbours, int(np.argmax(from_one_end)))).astype(np.float64)
        # Averaging over the links orders the units that are equally many hops along.
        ends, others = np.concatenate([first, second]), np.concatenate([second, first])
        for _ in range(_SMOOTHINGS):
            place = (place + np.bincount(ends, place[others]) / np.bincount(ends)) / 2
        order = np.argsort(place.round(9), kind="stable")
        position = np.argsort(order)
        return cls(
            rows[np.argsort(position[np.searchsorted(units, unit[rows])], kind="stable")],
            weight[order],
            position[first],
            position[second],
            links.strength,
        )

    def cut_off(self, wanted: float, shrinks: float, are_linked: Probe) -> Ints | None:
        """The rows to exclude so that about `wanted` images come free at one end, less `shrinks` for each of those rows.

        Shots of one part link from end to end, so no gap parts them.
        """
        last = len(self.weight) - 1
        backwards = Chain(self.rows[::-1], self.weight[::-1], last - self.first, last - self.second, self.strength)
        chain, gap = min(self, backwards, key=lambda one: one._best_cut(wanted)[:2]), np.zeros(0, np.int64)
        for _ in range(2):
            cost, at, crossing = chain._best_cut(piece := max(wanted - shrinks * len(gap), 1))
            near, far = np.split(chain.rows, [chain.weight[: at + 1].sum()])
            gap = np.union1d(crossing, far[: reach(near[::-1], far, are_linked)])
            if not np.isfinite(cost) or len(far) - len(gap) < min(piece, len(far)) / 2 or piece < wanted / 20:
                return None
        return gap

    def _best_cut(self, wanted: float) -> tuple[float, int, Ints]:
        """The cheapest cut near the start, and the rows just beyond it that link back across it."""
        count = len(self.weight)
        low, high = np.minimum(self.first, self.second), np.maximum(self.first, self.second)
        earliest = np.arange(count)
        np.minimum.at(earliest, high, low)

        def spanning(starts: Ints, stops: Ints, values: Floats | Ints) -> Floats:
            """For a cut after each position, the sum of the values whose span it parts."""
            return np.cumsum(np.bincount(starts, values, count) - np.bincount(stops, values, count))

        lost = spanning(earliest, np.arange(count), self.weight)
        bond = spanning(low, high, self.strength) / np.maximum(spanning(low, high, np.ones(len(low))), 1)
        piece, total = np.cumsum(self.weight), self.weight.sum()
        cost = lost + bond.round(6) + np.abs(piece - wanted) / 2
        cost[(lost > total / 4) | (piece + lost >= total) | (np.abs(piece - wanted) > max(1, wanted / 2))] = np.inf
        at = int(np.argmin(cost))
        excluded = (np.arange(count) > at) & (earliest <= at)
        return float(cost[at]), at, self.rows[np.repeat(excluded, self.weight)]


def _hops(neighbours: list[list[int]], start: int) -> Ints:
    hops = {start: 0}
    queue = deque([start])
    while queue:
        node = queue.popleft()
        for neighbour in neighbours[node]:
            if neighbour not in hops:
                hops[neighbour] = hops[node] + 1
                queue.append(neighbour)
    return np.array([hops[node] for node in range(len(neighbours))])


def draw_with_cuts(draw: Draw, links: Links, are_linked: Probe) -> tuple[Ints, Bools]:
    """Draw whole groups; then, while a bin falls far short, free a piece of a chain for it and draw again.

    Returns each image's bin, and the images that are cut.
    """
    wished = draw
    for _ in range(_MOST_CUTS):
        bins = draw.run(links.group)
        rows = _rows_to_cut(draw, bins, links, are_linked) if len(links.similar) else None
        if rows is None:
            break
        links = links.cutting(links.cut | rows)
        draw = replace(wished, target=wished.target.without(links.cut))
    else:
        bins = draw.run(links.group)
    return bins, links.cut


def _rows_to_cut(draw: Draw, bins: Ints, links: Links, are_linked: Probe) -> Bools | None:
    strata, target, group = draw.strata, draw.target, links.group
    entries = target.counted[strata.rows] & (strata.stratum <= strata.classes)
    rows, stratum = strata.rows[entries], strata.stratum[entries]
    wished = target.amounts(rows, stratum, np.ones_like(rows), 1 + strata.classes)
    held, fixed = np.zeros_like(wished), np.zeros_like(wished)
    np.add.at(held, (bins[rows], stratum), 1)
    is_free = draw.placed[rows] == NOWHERE
    np.add.at(fixed, (bins[rows[~is_free]], stratum[~is_free]), 1)
    is_open = draw.allowed[rows[is_free]].any(axis=0)
    wanted = reachable(wished, fixed, is_open, target.slack)
    short = wanted - held
    is_far_short = (short > np.maximum(2, wanted / 4)) | ((held == 0) & (wanted >= 1))
    smallest_bin = wanted[wanted[:, SIZE] > 0, SIZE].min(initial=_LARGE_GROUP)

    # Classes first: mending them mends the totals too.
    for place, column in sorted(np.argwhere(is_far_short).tolist(), key=lambda at: (at[1] == SIZE, -short[*at])):
        spare = is_free & (stratum == column) & (short[bins[rows], column] < 0) & draw.allowed[rows, place]
        groups, sizes = np.unique(group[rows[spare]], return_counts=True)
        too_big = max(short[place, column], smallest_bin if column == SIZE else _LARGE_GROUP)
        for at in np.argsort(-sizes, kind="stable")[:_GROUPS_TRIED].tolist():
            if sizes[at] > too_big:
                chain = Chain.of(np.flatnonzero(group == groups[at]), links.unit, links.uncut)
                # Each gap shrinks the whole, and with it what every bin should get.
                shrinks = is_far_short[:, column].sum() * wanted[place, column] / wanted[:, column].sum()
                if chain and (gap := chain.cut_off(short[place, column], shrinks, are_linked)) is not None:
                    return np.isin(links.unit, links.unit[gap])
    return None
