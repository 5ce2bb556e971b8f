"""Findings on groups that cost something, with the links to blame, and on look-alikes that ids keep apart."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from dl_split.checks.population import Population
from dl_split.core.columns import Bools, any_in_group
from dl_split.core.findings import Finding, finding
from dl_split.core.phrases import count, some
from dl_split.core.splits import TEST
from dl_split.core.summaries import Count, Link
from dl_split.core.table import ImageTable
from dl_split.groups.links import Links, explain

_MOST_NAMED = 3
_REMEDY = (
    "If a pair shows different objects, say so with `dl-split unlink` or in `dl-split review`, or give object ids."
)


def link_findings(population: Population, total: Count) -> Iterator[Finding]:
    yield from _large_group(population, total)
    yield from _dragged_along(population)
    yield from _alike_across_splits(population)


def _large_group(population: Population, total: Count) -> Iterator[Finding]:
    """A group spoils the sizes if they are off, and it has more images than they are off by."""
    table, links, images = population.table, population.links, sum(total.images)
    off = max(abs(np.subtract(total.images, total.target or total.images)))
    sizes = np.bincount(links.group[population.counted], minlength=1)
    if off <= max(1, population.limits.tolerance * images / 100) or sizes.max() <= off:
        return
    members = links.group == sizes.argmax()
    if blamed := _joints(table, links, members):
        message = f"A group of {count(sizes.max(), 'image')} spoils the sizes. It hangs together by {_listed(blamed)}."
        yield finding("large-group", message, _REMEDY, table.path[members])


def _joints(table: ImageTable, links: Links, members: Bools) -> list[Link]:
    """The `similar` links that join the largest pieces, when a group is put together from its strongest links."""
    similar = links.uncut.take(members[links.uncut.first])
    leader: dict[int, int] = {}
    size, joints = Counter(links.unit[members].tolist()), []

    def leader_of(unit: int) -> int:
        while unit in leader:
            unit = leader[unit]
        return unit

    for at in np.argsort(-similar.strength, kind="stable").tolist():
        small, large = sorted(
            (leader_of(int(links.unit[end[at]])) for end in (similar.first, similar.second)), key=size.__getitem__
        )
        if small != large:
            joints.append((-size[small], similar.strength[at], at))
            leader[small] = large
            size[large] += size[small]
    return [similar.spelled(at, table.path) for *_, at in sorted(joints)]


def _dragged_along(population: Population) -> Iterator[Finding]:
    if (named := population.named_by_hold_out) is None or not named.any():
        return
    table, links = population.table, population.links
    in_group = any_in_group(named, links.group)
    if paths := table.path[in_group & ~named & (table.split == TEST)].tolist():
        crossing = explain(table, links, in_group, rank=(~named).astype(np.int64))
        blamed = [link for first, second, link in crossing if named[first] != named[second]]
        message = (
            f"--hold-out takes along {count(len(paths), 'image')} that it does not name, by {_listed(blamed[::-1])}."
        )
        yield finding("hold-out-widened", message, f"They are linked to held-out images. {_REMEDY}", paths)


def _alike_across_splits(population: Population) -> Iterator[Finding]:
    table, alike = population.table, population.links.recorded.take(population.links.overruled)
    if len(alike := alike.take(alike.crosses(table.split))):
        closest = [alike.spelled(at, table.path) for at in np.argsort(-alike.strength, kind="stable").tolist()]
        yield finding(
            "look-alikes-apart",
            f"Images with different object ids look alike across splits, in {count(len(alike), 'pair')}:"
            f" {_listed(closest)}.",
            "The ids were trusted. If such a pair shows one object after all, give both images one id.",
            table.path[np.union1d(alike.first, alike.second)],
        )


def _listed(links: Sequence[Link]) -> str:
    def why(link: Link) -> str:
        return f"{link.basis or link.kind}, {link.strength:.2f}" if link.kind == "similar" else link.transform

    return some([f"{link.first} ~ {link.second} ({why(link)})" for link in links], _MOST_NAMED)
