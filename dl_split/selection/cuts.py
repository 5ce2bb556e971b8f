"""Cutting a chain of similar images, such as a video, that is too long for the sizes asked."""

from dataclasses import replace

import numpy as np

from dl_split.core.columns import Bools, Ints, any_in_group
from dl_split.core.splits import NOWHERE
from dl_split.groups.links import Links
from dl_split.selection.chain import Chain, Probe
from dl_split.selection.draw import Draw
from dl_split.selection.problem import SIZE
from dl_split.selection.targets import reachable

_LARGE_GROUP = 24
"""Up to this many images, a group that unbalances only its class is left whole."""
_MOST_CUTS = 100
_GROUPS_TRIED = 5


def draw_with_cuts(draw: Draw, links: Links, probe: Probe) -> tuple[Ints, Links]:
    """Draw whole groups; then, while a bin falls far short, free a piece of a chain for it and draw again.

    Returns each image's bin, and the links with their cuts.
    """
    wished, served = draw, np.zeros(draw.allowed.shape[1], bool)
    for _ in range(_MOST_CUTS):
        bins = draw.run(links.group)
        if not len(links.similar) or not (cut := _next_cut(draw, bins, links, probe, served)):
            break
        place, rows = cut
        served[place] = True
        # The links that held each piece together may have run through the gap.
        pieces = any_in_group(rows, links.group) & ~rows
        links = links.cutting(links.cut | rows).joining(probe.links(pieces, pieces))
        draw = replace(wished, target=wished.target.without(links.cut))
    else:
        bins = draw.run(links.group)
    return bins, links


def _next_cut(draw: Draw, bins: Ints, links: Links, probe: Probe, served: Bools) -> tuple[int, Bools] | None:
    """The bin that gains a piece, and the rows to cut. A `served` bin has had one, sized for the gaps to come."""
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
    for place, column in sorted(
        np.argwhere(is_far_short).tolist(), key=lambda at: (served[at[0]], at[1] == SIZE, -short[*at])
    ):
        spare = is_free & (stratum == column) & (short[bins[rows], column] < 0) & draw.allowed[rows, place]
        groups, sizes = np.unique(group[rows[spare]], return_counts=True)
        too_big = max(short[place, column], smallest_bin if column == SIZE else _LARGE_GROUP)
        for at in np.argsort(-sizes, kind="stable")[:_GROUPS_TRIED].tolist():
            if sizes[at] > too_big:
                members = np.flatnonzero(group == groups[at])
                chain = Chain.of(members, links.unit, links.uncut, probe)
                # Each gap shrinks the whole, and with it what every bin should get.
                shrinks = max(is_far_short[~served, column].sum(), 1) * wanted[place, column] / wanted[:, column].sum()
                if chain and (gap := chain.cut_off(short[place, column], shrinks, probe)) is not None:
                    return place, np.isin(links.unit, links.unit[gap])
    return None
