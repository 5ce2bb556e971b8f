"""Links spelled out for people."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from dl_split.core.columns import Bools, Ints, least_in_group
from dl_split.core.paths import PathLike, PathMatcher
from dl_split.core.summaries import Link
from dl_split.core.table import ImageTable
from dl_split.groups.links import Links


def explain(table: ImageTable, links: Links, among: Bools, rank: Ints | None = None) -> Iterator[tuple[int, int, Link]]:
    """The links between the rows `among`, each after its two rows.

    Copies and views are each paired with one of their kind: the one of lowest `rank`, or else the first.
    """
    rows = np.arange(len(table))
    order = rows if rank is None else rank * len(rows) + rows
    said = set()
    kinds: list[tuple[Literal["object", "copy"], Ints]] = [("copy", links.copy)]
    kinds += [("object", partner) for partner in links.objects]
    for kind, partner in kinds:
        chosen = least_in_group(order, partner, among, 0) % len(rows)
        for row in np.flatnonzero(among & (chosen != rows)).tolist():
            if (pair := (int(chosen[row]), row)) not in said:
                said.add(pair)
                how = "same bytes" if kind == "copy" else "same object id"
                yield *pair, Link(table.path[pair[0]], table.path[row], kind, 1.0, how)
    similar = links.similar.take(among[links.similar.first] & among[links.similar.second])
    for at in np.argsort(-similar.strength, kind="stable").tolist():
        first, second = int(similar.first[at]), int(similar.second[at])
        strength, transform = float(similar.strength[at]), similar.transform[at]
        yield first, second, Link(table.path[first], table.path[second], "similar", strength, transform)


def members_of_group(table: ImageTable, path: PathLike) -> Bools:
    [row] = PathMatcher(table.root, table.path.tolist()).find_each([path])
    members: Bools = table.group == table.group[row]
    return members
