"""The images that add nothing, because a better file shows the same whole picture."""

from collections import defaultdict
from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from dl_split.core.columns import Bools, ints
from dl_split.core.states import Basis, Reason
from dl_split.core.table import ImageTable
from dl_split.dataset.corrections.file import Kind
from dl_split.dataset.corrections.marks import is_marked
from dl_split.dataset.values import Values
from dl_split.groups.links import Links

_MOST_LOST = 0.1
"""The share of the frame by which a duplicate may differ from the image that is kept."""


def duplicates(links: Links, measured: NDArray[np.void], usable: Bools) -> Bools:
    """All but the largest and sharpest of each picture. Along a slow pan, an image is kept wherever the view has moved
    on."""
    similar = links.similar.take((links.similar.basis == Basis.PIXELS) & (links.similar.overlap >= 1 - _MOST_LOST))
    copies = np.flatnonzero(links.copy != np.arange(len(usable)))
    neighbours: dict[int, list[tuple[int, float]]] = defaultdict(list)
    ends = (np.append(similar.first, copies), np.append(similar.second, links.copy[copies]))
    for one, other, lost in zip(
        *(end.tolist() for end in ends), [*(1 - similar.overlap), *[0.0] * len(copies)], strict=True
    ):
        neighbours[one].append((other, lost))
        neighbours[other].append((one, lost))
    rows = ints(sorted(neighbours))
    pixels = measured["width"][rows].astype(np.int64) * measured["height"][rows]
    # The blocks of a JPEG pass for sharpness.
    ranking = np.lexsort((-np.nan_to_num(measured["sharpness"][rows]), measured["format"][rows] == b"JPEG", -pixels))
    is_duplicate, is_seen = np.zeros((2, len(usable)), bool)
    for best in rows[ranking].tolist():
        if is_seen[best] or not usable[best]:
            continue
        is_seen[best], reached = True, [(best, 0.0)]
        for row, lost in reached:
            for other, more in neighbours[row]:
                if not is_seen[other] and lost + more <= _MOST_LOST + 1e-9:
                    is_seen[other] = is_duplicate[other] = True
                    reached.append((other, lost + more))
    return np.asarray(is_duplicate & usable)


def values_with_links(table: ImageTable, links: Links, measure: Callable[[], NDArray[np.void]] | None = None) -> Values:
    """Values that also know the flag `duplicate`."""

    def flag() -> Bools:
        measured = Values(table, measure).measured
        usable = (
            (measured["width"] > 0) & (table.reason != Reason.DROPPED) & ~is_marked(table.corrections, Kind.EXCLUDE)
        )
        return duplicates(links, measured, usable)

    return Values(table, measure, {"duplicate": cache(flag)})
