"""Widening the gaps in cut chains until nothing links across them.

The search records only enough links to hold a group together. Where a chain is cut, its two sides may still share
much, so they are compared again: first frame by frame, and then as `check` would compare them in an export.
"""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from dl_split.core.columns import Bools, Ints, any_in_group, rows_by_code
from dl_split.core.splits import EXCLUDED, NOWHERE
from dl_split.core.states import Placed
from dl_split.core.table import is_in_split
from dl_split.groups.search import Searcher
from dl_split.manifest.lock import locked_split
from dl_split.manifest.model import Manifest
from dl_split.selection.chain import Chain, reach


def with_wide_gaps(manifest: Manifest, searcher: Searcher, is_changed: Bools, is_placed: Bools) -> Manifest:
    """Look at the chains in which an image `is_changed`. One that `is_placed` from before is the last to go."""
    if not manifest.cut.any() or manifest.settings.similar == "off":
        return manifest
    whole = manifest.links.whole
    in_chain = any_in_group(manifest.cut, whole.group) & any_in_group(is_changed, whole.group)
    is_fixed = any_in_group(locked_split(manifest.lock, manifest.table) != NOWHERE, whole.unit)

    def cutting(state: Manifest, rows: Ints) -> Manifest:
        cut = np.isin(whole.unit, whole.unit[rows]) & ~is_fixed
        return state.placing(state.home, np.where(cut, Placed.CUT, state.placed))

    def parting(state: Manifest, first: Ints, second: Ints) -> Manifest:
        """Of a new image and an old one, the new one goes. Of two old ones, the later; else the larger side's."""
        size = np.bincount(state.links.group)[state.links.group]
        rank = np.where(is_fixed, -1, np.where(is_placed, state.home, EXCLUDED * (1 + size) - state.home))
        return cutting(state, np.where(rank[first] > rank[second], first, second))

    members = np.flatnonzero(in_chain)
    for positions in rows_by_code(whole.group[members]):
        if chain := Chain.of(members[positions], whole.unit, whole.similar, searcher):
            manifest = parting(manifest, *chain.crossings(_split_of(manifest)))
            for stretches in () if chain.mosaic else pairwise(_stretches(chain.rows, manifest)):
                manifest = cutting(manifest, _too_near(stretches, manifest, is_placed, searcher))

    while True:
        split = _split_of(manifest)
        found = searcher.links(in_chain & (split != NOWHERE), among=split != NOWHERE)
        across = found.take(found.crosses(split) & ~replace(whole, recorded=found).overruled)
        parted = parting(manifest, across.first, across.second)
        # The other links hold together what the gaps have left in pieces.
        before, manifest = manifest.cut, replace(parted, links=parted.links.joining(found))
        if np.array_equal(manifest.cut, before):
            return manifest


def _split_of(manifest: Manifest) -> Ints:
    return np.where(~manifest.cut & is_in_split(manifest.home), manifest.home, NOWHERE)


def _stretches(rows: Ints, manifest: Manifest) -> list[Ints]:
    """The runs of a chain's rows that have one home."""
    rows = rows[_split_of(manifest)[rows] != NOWHERE]
    return np.split(rows, np.flatnonzero(np.diff(manifest.home[rows])) + 1)


def _too_near(stretches: tuple[Ints, Ints], manifest: Manifest, is_placed: Bools, searcher: Searcher) -> Ints:
    """The rows to exclude on either side of one gap."""
    sides = [rows[~manifest.cut[rows]] for rows in (stretches[0][::-1], stretches[1])]  # Both lead away from the gap.
    if not all(map(len, sides)):
        return np.zeros(0, np.int64)
    keeps, gives = sorted(
        sides, key=lambda rows: manifest.home[rows[0]] if is_placed[rows].any() else EXCLUDED + len(rows)
    )
    # New images on the side that keeps its own must not cost the other side its old ones.
    old: Ints = gives[is_placed[gives]]
    near = keeps[: reach(old, keeps, searcher)]
    spared = near[~is_placed[near]]
    keeps = keeps[~np.isin(keeps, spared)]
    return np.concatenate([spared, gives[: reach(keeps, gives, searcher)]])
