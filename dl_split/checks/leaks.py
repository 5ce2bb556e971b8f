"""Leaks, which are groups with images in two splits, and what an audit for them finds."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dl_split.checks.population import Population
from dl_split.core.columns import Bools, Ints, any_in_group, least_in_group, rows_by_code
from dl_split.core.findings import Finding, finding
from dl_split.core.phrases import count, some
from dl_split.core.splits import NOWHERE, SPLITS, TEST, VAL
from dl_split.core.states import Reason
from dl_split.core.summaries import Link
from dl_split.core.table import ImageTable, is_in_split
from dl_split.groups.links import Links, explain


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
    by_split: Ints = np.argsort(split[rows], kind="stable")
    rows, findings = rows[by_split], []
    for positions in rows_by_code(group[rows]):
        members: Ints = rows[positions]
        paths, own, number = table.path[members], split[members], int(group[members][0])
        sides = [f"{some(paths[own == side].tolist(), 1)} in {SPLITS[side]}" for side in np.unique(own).tolist()]
        kinds = sorted(kinds_of[number]) or ["through an excluded image"]
        findings.append(finding(code, f"{', '.join(sides)} ({', '.join(kinds)}).", remedy, paths))
    return Leaks(leaking, tuple(pairs), tuple(findings))


@dataclass(frozen=True, slots=True)
class Audit:
    """The outcome of comparing a target with the disk, whatever kind of target it is."""

    target: Path
    population: Population
    leaks: Leaks
    findings: tuple[Finding, ...]
    decoded: int
    unlisted: int = 0
    """How many images on disk the population lacks."""

    @property
    def verified(self) -> dict[str, str]:
        """The kinds of link that no leak could hide behind, each with its name in a sentence."""
        population = self.population
        ids = "guessed object ids" if population.table.ids_are_guessed else "object ids"
        kinds = {
            "copy": "copies",
            "similar": "pixels" * (population.settings.similar == "on"),
            "object": ids * ("object" in population.table.fields),
        }
        return {kind: name for kind, name in kinds.items() if name}

    @property
    def unverified(self) -> tuple[str, ...]:
        table = self.population.table
        unplaced, unreadable = (
            int(np.sum(table.split == NOWHERE)) + self.unlisted,
            int(np.sum(table.reason == Reason.UNREADABLE)),
        )
        blind_spots = {
            "pixels, since --similar is off": "similar" not in self.verified,
            "object ids, since none are known": "object" not in self.verified,
            f"{count(unplaced, 'image')} in no split": unplaced,
            count(unreadable, "unreadable image"): unreadable,
        }
        return tuple(what for what, applies in blind_spots.items() if applies)

    @property
    def leaking(self) -> dict[str, int]:
        split = self.population.table.split
        return {SPLITS[side]: int(np.sum(self.leaks.leaking & (split == side))) for side in (VAL, TEST)}

    def summary(self, findings: Sequence[Finding]) -> str:
        sizes = {name: int(np.sum(self.population.table.split == at)) for at, name in enumerate(SPLITS)}
        leaks = [
            f"{n:,} of {sizes[name]:,} {name} images ({n / sizes[name]:.1%})" for name, n in self.leaking.items() if n
        ]
        errors, warnings = (sum(found.severity == severity for found in findings) for severity in ("error", "warning"))
        possible = sum(found.code in ("possible-leak", "look-alikes-apart") for found in findings)
        *first, last = (name for kind, name in self.verified.items() if not (possible and "guessed" in name))
        kinds = f"{', '.join(first)} or {last}" if first else last
        if leaks:
            opening = " and ".join(leaks) + " leak"
        elif possible:
            opening = f"{count(possible, 'leak')} possible, though none is sure by {kinds}"
        else:
            opening = (
                f"No image leaks by {kinds}" if "similar" in self.verified else f"No split shares {kinds} with another"
            )
        closing = f" Not verified: {'; '.join(self.unverified)}." if self.unverified else ""
        return f"{opening}; {count(errors, 'error')}, {count(warnings, 'warning')}.{closing}"
