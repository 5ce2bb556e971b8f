"""Which images to label next: those that bring the most of the pool close to a labelled one."""

import heapq
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dl_split.checks.coverage.odd import are_flat
from dl_split.core.columns import Bools, Floats, Ints, places_in_runs
from dl_split.curation.looks import looks_of, nearest_distance, squared_distances
from dl_split.groups.components import content_keys
from dl_split.manifest.target import Opened

_SAMPLE = 3000
_STRANGERS = 1000
"""Beside a fair sample of a large pool, its most unusual images are weighed, so that no rare kind is missed."""
_MOST_LABELLED = 5000
_MOST_WEIGHED = 2000
"""Later picks add too little for their order to matter."""


class Pick(NamedTuple):
    row: int
    reason: str


def pool_of(target: Opened, chosen: Bools) -> Bools:
    """The unlabelled ones among the images chosen, or all if each has a label. Never a blank frame."""
    measured, usable = target.values.measured, target.usable & chosen
    unlabelled = usable & (target.table.label == "")
    pool = unlabelled if unlabelled.any() else usable
    return np.asarray(pool & ~are_flat(measured["contrast"], measured["brightness"], target.usable))


def picks(target: Opened, pool: Bools, number: int, doubt: Floats | None = None) -> list[Pick]:
    """Best first. `doubt` runs from 0 where the model is sure to 1 where it is not, and is NaN where it has said
    nothing."""
    table, group = target.table, target.links.group
    in_order = np.argsort(content_keys(table), kind="stable")  # A fair order that no rename changes.
    rows, labelled = (in_order[among[in_order]] for among in (pool, target.usable & ~pool & (table.label != "")))
    if not len(rows):
        return []
    points = looks_of(target.pictures, target.values.measured, np.concatenate([rows, labelled[:_MOST_LABELLED]]))
    points, known = points[: len(rows)], points[len(rows) :]
    keen = np.ones(len(rows)) if doubt is None else (0.05 + np.nan_to_num(doubt[rows], nan=0.5)) ** 2
    weighed, weight = _weighed(points, keen)
    distances = squared_distances(points[weighed], points[weighed])
    nearest = nearest_distance(points[weighed], known) if len(known) else distances.max(axis=1) + 1
    taken = np.bincount(group[labelled], minlength=len(table)).clip(max=1)
    order = _greedy(distances, nearest, weight, keen[weighed], group[rows[weighed]], taken, min(number, _MOST_WEIGHED))
    owner = np.vstack([distances[order], nearest]).argmin(axis=0)
    covered = np.bincount(owner, weight, len(order) + 1)

    def reason(at: int, row: int) -> str:
        stands_for = round(covered[at])
        why = f"stands for {stands_for:,} images" if stands_for > 1 else "unlike any other"
        why += " that are unlike the labelled ones" if len(known) and stands_for > 1 else ""
        return f"the model is unsure; {why}" if doubt is not None and doubt[row] >= 0.5 else why

    chosen = [Pick(row, reason(at, row)) for at, row in enumerate(rows[weighed[order]].tolist())]
    rest = np.delete(rows, weighed[order])
    # The rest goes round the groups, so that none has a second image while another has none.
    own: Ints = group[rest]
    by_group, turn = np.argsort(own, kind="stable"), taken[own].astype(np.int64)
    turn[by_group] += places_in_runs(own[by_group])
    first_turns: Ints = np.argsort(turn, kind="stable")[: number - len(chosen)]
    rest = rest[first_turns]
    return chosen + [
        Pick(row, "of a group that has a label or a pick" if taken[group[row]] else "one more of the pool")
        for row in rest.tolist()
    ]


def _weighed(points: NDArray[np.float32], keen: Floats) -> tuple[Ints, Floats]:
    """Positions in the pool, and how many images each represents."""
    if len(points) <= _SAMPLE + _STRANGERS:
        return np.arange(len(points)), np.ones(len(points))
    oddness = nearest_distance(points[_SAMPLE:], points[:256]) * keen[_SAMPLE:]
    strangers = _SAMPLE + np.argsort(-oddness, kind="stable")[:_STRANGERS]
    weight = np.append(np.full(_SAMPLE, (len(points) - _STRANGERS) / _SAMPLE), np.ones(_STRANGERS))
    return np.append(np.arange(_SAMPLE), strangers), weight


def _greedy(
    distances: NDArray[np.float32],
    nearest: NDArray[np.float32],
    weight: Floats,
    keen: Floats,
    group: Ints,
    taken: Ints,
    number: int,
) -> list[int]:
    """One of each group that is not `taken`, which this counts up. A gain only ever shrinks, so few are worked out
    again."""
    nearest, weights = nearest.copy(), weight.astype(np.float32)

    def gain(at: int) -> float:
        return float(np.maximum(nearest - distances[at], 0) @ weights * keen[at])

    heap, order = [(-gain(at), at) for at in range(len(distances))], list[int]()
    heapq.heapify(heap)
    while heap and len(order) < number:
        _, at = heapq.heappop(heap)
        if taken[group[at]]:
            continue
        if heap and (entry := (-gain(at), at)) > heap[0]:
            heapq.heappush(heap, entry)
            continue
        order.append(at)
        taken[group[at]] += 1
        np.minimum(nearest, distances[at], out=nearest)
    return order
