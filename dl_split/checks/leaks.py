"""Leaks: groups that have images in two splits."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from dl_split.core.columns import Bools, Ints, any_in_group, least_in_group, rows_by_code
from dl_split.core.findings import Finding, finding
from dl_split.core.phrases import some
from dl_split.core.splits import NOWHERE, SPLITS
from dl_split.core.summaries import Link
from dl_split.core.table import ImageTable, is_in_split
from dl_split.groups.explain import explain
from dl_split.groups.links import Links


@dataclass(frozen=True, slots=True)
class Leaks:
    leaking: Bools
    """The val and test images whose group is also in an earlier split."""
    pairs: tuple[Link, ...]
    """The links that cross from one split to another, the surest first."""
    findings: tuple[Finding, ...]


def find_leaks(
    table: ImageTable, split: Ints, links: Links, remedy: str, code: str = "leak", group: Ints | None = None
) -> Leaks:
    """One finding for each group that spans splits. `split` may count excluded images that were trained on."""
    group, in_split = links.group if group is None else group, is_in_split(split)
    leaking = in_split & (split != least_in_group(split, group, in_split, NOWHERE))
    spanning = any_in_group(leaking, group) & in_split
    if not spanning.any():
        return Leaks(leaking, (), ())
    kinds_of: dict[int, set[str]] = defaultdict(set)
    pairs = []
    for first, second, link in explain(table, links, spanning, rank=split):
        if split[first] != split[second] and group[first] == group[second]:
            pairs.append(link)
            kinds_of[group[first]].add(link.kind)
    rows = np.flatnonzero(spanning)
    findings = []
    for positions in rows_by_code(group[rows]):
        members = rows[positions][np.argsort(split[rows[positions]], kind="stable")]
        sides = [
            f"{some(table.path[members[split[members] == side]].tolist(), 1)} in {SPLITS[side]}"
            for side in np.unique(split[members]).tolist()
        ]
        kinds = sorted(kinds_of[group[members[0]]]) or ["through an excluded image"]
        findings.append(finding(code, f"{', '.join(sides)} ({', '.join(kinds)}).", remedy, table.path[members]))
    return Leaks(leaking, tuple(pairs), tuple(findings))
