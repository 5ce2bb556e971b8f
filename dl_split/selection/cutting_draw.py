"""A draw that cuts chains where whole groups cannot give the sizes asked."""

from dataclasses import dataclass, replace

import numpy as np

from dl_split.core.columns import Bools, Ints
from dl_split.core.splits import NOWHERE
from dl_split.groups.grouping import Links
from dl_split.selection.cuts import Chain
from dl_split.selection.draw import Draw
from dl_split.selection.problem import SIZE
from dl_split.selection.targets import reachable

_LARGE_GROUP = 24
"""Up to this many images, a group that unbalances only its class is left whole."""
_MOST_CUTS = 100
_GROUPS_TRIED = 5


@dataclass(frozen=True, slots=True)
class Drawn:
    bins: Ints
    cut: Bools


def draw_with_cuts(draw: Draw, links: Links, cut: Bools) -> Drawn:
    """Draw whole groups; then, while a bin falls far short, free a piece of a chain for it and draw again."""
    wished = draw
    for _ in range(_MOST_CUTS):
        group = links.groups(cut)
        bins = draw.run(group)
        rows = _rows_to_cut(draw, bins, group, links, cut) if len(links.similar) else None
        if rows is None:
            break
        cut = cut | rows
        draw = replace(wished, target=wished.target.without(cut))
    else:
        bins = draw.run(links.groups(cut))
    return Drawn(bins, cut)


def _rows_to_cut(draw: Draw, bins: Ints, group: Ints, links: Links, cut: Bools) -> Bools | None:
    strata, target = draw.strata, draw.target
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
                unit = links.units(cut)
                chain = Chain.of(np.flatnonzero(group == groups[at]), unit, links.uncut(cut))
                if chain and (units := chain.cut_off(short[place, column])) is not None:
                    return np.isin(unit, units)
    return None
