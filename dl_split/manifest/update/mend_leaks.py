"""Giving every group one home, when new images or new links have joined what was apart."""

from collections import defaultdict, deque
from dataclasses import replace

import numpy as np

from dl_split.core.columns import Bools, Ints, any_in_group, least_in_group, rows_by_code
from dl_split.core.splits import NOWHERE, TEST
from dl_split.core.states import Placed
from dl_split.groups.components import components
from dl_split.groups.links import SimilarLinks
from dl_split.manifest.lock import locked_split
from dl_split.manifest.model import Manifest
from dl_split.selection.chain import Chain, Probe

_LONG_CHAIN = 24


def mend(manifest: Manifest, probe: Probe) -> Manifest:
    """New images join their group. Where a group spans splits, the later follows the earlier.

    Two things are excluded instead: a new image that alone would join two splits by `similar` links, and
    the few images at which a long chain passes from one split to another.
    """
    links, locked = manifest.links, locked_split(manifest.lock, manifest.table)
    before = np.where(locked != NOWHERE, locked, manifest.home)
    cut = manifest.cut
    if _spanning(before, links.group, ~cut).any():
        unit = links.unit
        cut |= _chain_crossings(
            _earliest(before, unit), unit, links.uncut, any_in_group(locked != NOWHERE, unit), probe
        )
        known = _earliest(before, unit) != NOWHERE
        home = _earliest(before, links.joined_by(links.cutting(cut | ~known).uncut), ~cut)
        cut |= _bridges(home, unit, links.cutting(cut).uncut)
    links = links.cutting(cut)
    group = links.group
    home = np.where(locked != NOWHERE, locked, np.where(cut, before, _earliest(before, group)))

    placed = manifest.placed.copy()
    dropped = placed == Placed.DROPPED
    has_place = (before != NOWHERE) & (placed != Placed.WAITING) & ~(dropped & (before == TEST))
    waits = ~any_in_group(has_place, group)
    placed[~dropped & waits & (home != NOWHERE)] = Placed.WAITING
    placed[~waits & (placed == Placed.WAITING)] = ""
    placed[~dropped & (before != NOWHERE) & (home != before)] = Placed.MENDED
    placed[cut] = Placed.CUT
    return replace(manifest, home=home, placed=placed, links=links)


def _earliest(home: Ints, group: Ints, among: Bools | bool = True) -> Ints:
    return least_in_group(home, group, (home != NOWHERE) & among, NOWHERE)


def _spanning(home: Ints, group: Ints, among: Bools) -> Bools:
    """The rows of groups that have more than one home."""
    return any_in_group(among & (home != NOWHERE) & (home != _earliest(home, group)), group)


def _chain_crossings(home: Ints, unit: Ints, links: SimilarLinks, locked: Bools, probe: Probe) -> Bools:
    """Where excluding a few images of a chain spares moving many: the later end of each crossing link."""
    links = links.take((home[links.first] != NOWHERE) & (home[links.second] != NOWHERE))
    group = components(len(unit), unit[links.first], unit[links.second])[unit]
    crossing = links.take(home[links.first] != home[links.second])
    later = np.where(home[crossing.first] > home[crossing.second], crossing.first, crossing.second)
    at_crossing, cut = np.isin(unit, unit[later]), np.zeros(len(unit), bool)
    long = np.flatnonzero(any_in_group(at_crossing, group) & (np.bincount(group)[group] > _LONG_CHAIN))
    for positions in rows_by_code(group[long]):
        rows = long[positions]
        would_move = np.sum(home[rows] != home[rows].min())
        if 2 * at_crossing[rows].sum() <= would_move and not (locked[rows] & at_crossing[rows]).any():
            cut[rows] = at_crossing[rows] & (Chain.of(rows, unit, links, probe) is not None)
    return cut


def _bridges(home: Ints, unit: Ints, links: SimilarLinks) -> Bools:
    """Spread the homes over the new units, link by link. A unit that two homes reach is a bridge."""
    links = links.take((home[links.first] == NOWHERE) | (home[links.second] == NOWHERE))
    neighbours = defaultdict(list)
    for one, other in zip(unit[links.first].tolist(), unit[links.second].tolist(), strict=True):
        neighbours[one].append(other)
        neighbours[other].append(one)
    homes = {node: int(home[node]) for node in sorted(neighbours) if home[node] != NOWHERE}
    queue, bridges = deque(homes), set()
    while queue:
        for node in neighbours[queue.popleft()]:
            if node not in homes and node not in bridges:
                reached_by = {homes[neighbour] for neighbour in neighbours[node] if neighbour in homes}
                if len(reached_by) > 1:
                    bridges.add(node)
                else:
                    homes[node] = reached_by.pop()
                    queue.append(node)
    return np.isin(unit, list(bridges))
