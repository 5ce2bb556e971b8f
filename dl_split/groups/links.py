"""The links between the rows of a table, and the groups that they form."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from dl_split.core.columns import Bools, Floats, Ints, Texts, blank, first_rows, ints, least_in_group, texts
from dl_split.core.paths import PathLike, PathMatcher
from dl_split.core.states import Basis
from dl_split.core.summaries import Grouping, Link
from dl_split.core.table import ImageTable, is_in_split
from dl_split.dataset.corrections.marks import linked_ids, without_unlinked
from dl_split.dataset.objects.origins import roboflow_sources
from dl_split.groups.components import components


@dataclass(frozen=True, slots=True)
class SimilarLinks:
    """Links as columns. `transform` and `warp` turn the first image into the second."""

    first: Ints
    second: Ints
    strength: Floats
    transform: Texts
    basis: Texts
    overlap: Floats
    """The share of the frame that the two have in common, in the image that shows less. NaN if it is unknown."""
    warp: Floats
    """For each link, the affine map between the two frames, which both span -1 to 1."""

    @classmethod
    def none(cls) -> Self:
        rows = np.zeros(0, np.int64)
        return cls(rows, rows, np.zeros(0), blank(0), blank(0), np.zeros(0), np.zeros((0, 2, 3)))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        first, second, strength, transform, basis, overlap, warp = json.loads(data)
        shaped = np.array(warp, float).reshape(-1, 2, 3)
        return cls(
            ints(first),
            ints(second),
            np.array(strength, float),
            texts(transform),
            texts(map(Basis, basis)),
            np.array(overlap, float),
            shaped,
        )

    def to_bytes(self) -> bytes:
        return json.dumps([column.tolist() for column in self._columns()]).encode()

    def __len__(self) -> int:
        return len(self.first)

    def __add__(self, other: Self) -> Self:
        return type(self)(*map(np.concatenate, zip(self._columns(), other._columns(), strict=True)))

    @property
    def ends(self) -> tuple[Ints, Ints]:
        return self.first, self.second

    def take(self, links: Bools | Ints) -> Self:
        return type(self)(*(column[links] for column in self._columns()))

    def renumbered(self, new_row: Ints) -> Self:
        """The links between other row numbers, sorted. A row whose new number is negative loses its links."""
        moved = replace(self, first=new_row[self.first], second=new_row[self.second])
        low, high = np.minimum(moved.first, moved.second), np.maximum(moved.first, moved.second)
        _, once = np.unique(low * (int(high.max(initial=0)) + 2) + high, return_index=True)
        is_kept: Bools = ((low >= 0) & (low != high))[once]
        return moved.take(once[is_kept])

    def crosses(self, split: Ints) -> Bools:
        """The links whose ends are in two splits, by each row's `split`."""
        one, other = split[self.first], split[self.second]
        return np.asarray((one != other) & is_in_split(one) & is_in_split(other))

    def spelled(self, at: int, paths: Texts) -> Link:
        one, other = paths[self.first[at]], paths[self.second[at]]
        overlap = None if np.isnan(self.overlap[at]) else float(self.overlap[at])
        return Link(one, other, "similar", float(self.strength[at]), self.transform[at], str(self.basis[at]), overlap)

    def _columns(self) -> list[NDArray[Any]]:
        return [getattr(self, column.name) for column in fields(self)]


@dataclass(frozen=True)
class Links:
    """Every link of a table. What follows from them is worked out once, when it is first asked for."""

    content: Texts
    ids: tuple[Texts, ...]
    """Rows are linked by an equal content, or an equal id in one of these columns. Empty cells link nothing."""
    recorded: SimilarLinks
    """All that the search found. Use `similar` for those that hold."""
    cut: Bools
    """The rows that are left out to part a chain, and so join no group."""
    given_ids: Texts | None = None
    by_hand: Texts | None = None
    """The ids that `link` corrections give."""

    @classmethod
    def of(cls, table: ImageTable, similar: SimilarLinks, cut: Bools | None = None, with_ids: bool = True) -> Self:
        ids, given = [], None
        if with_ids and (named := table.fields.get("object")) is not None:
            ids = [roboflow_sources(table.path), texts(map(str.casefold, named.tolist()))]
            given = None if table.ids_are_guessed or np.array_equal(named, ids[0]) else ids[1]
            ids = [one if one is given else without_unlinked(one, table.corrections) for one in ids]
        ids.append(by_hand := linked_ids(table.corrections))
        cut = np.zeros(len(table), bool) if cut is None else cut
        return cls(table.sha256, tuple(one for one in ids if one.any()), similar, cut, given, by_hand)

    def cutting(self, cut: Bools) -> Self:
        """The same links with these rows cut, and no others."""
        return self if np.array_equal(cut, self.cut) else replace(self, cut=cut)

    @property
    def whole(self) -> Self:
        """The same links with no row cut."""
        return self.cutting(np.zeros_like(self.cut))

    def joining(self, found: SimilarLinks) -> Self:
        """With those of the links `found` that join two groups."""
        found = found.take(self.group[found.first] != self.group[found.second])
        return replace(self, recorded=(self.recorded + found).renumbered(np.arange(len(self.cut))))

    @cached_property
    def copy(self) -> Ints:
        """For each row, the first with its content."""
        return first_rows(self.content)

    @cached_property
    def objects(self) -> tuple[Ints, ...]:
        """For each kind of id and each row, the first row with its id."""
        return tuple(map(first_rows, self.ids))

    def is_overruled(self, first: NDArray[np.integer], second: NDArray[np.integer], by_look: Bools) -> Bools:
        """Images that were given different ids are different objects, however alike they look."""
        if self.given_ids is None:
            return np.zeros(len(first), bool)
        one, other = self.given_ids[first], self.given_ids[second]
        overruled: Bools = by_look & (one != other) & (one != "") & (other != "")
        return overruled

    @cached_property
    def overruled(self) -> Bools:
        return self.is_overruled(self.recorded.first, self.recorded.second, self.recorded.basis == Basis.LOOK)

    @cached_property
    def similar(self) -> SimilarLinks:
        return self.recorded.take(~self.overruled)

    @cached_property
    def uncut(self) -> SimilarLinks:
        return self.similar.take(~self.cut[self.similar.first] & ~self.cut[self.similar.second])

    @cached_property
    def unit(self) -> Ints:
        """The groups that `object` and `copy` links alone form. No cut ever parts one."""
        rows = np.arange(len(self.cut))
        kept = rows[~self.cut]
        partners = []
        for partner in (self.copy, *self.objects):
            first_kept, own = rows.copy(), partner[kept]
            first_kept[own[::-1]] = kept[::-1]
            partners.append(first_kept[own])
        return components(len(rows), np.tile(kept, len(partners)), np.concatenate(partners))

    @cached_property
    def group(self) -> Ints:
        """Each row's group, numbered by its first row."""
        return self.joined_by(self.uncut)

    def grouping(self, present: Bools) -> Grouping:
        def shared(partner: Ints) -> Bools:
            return np.bincount(partner[present], minlength=len(partner))[partner] > 1

        similar = np.zeros(len(present), bool)
        similar[self.similar.first] = similar[self.similar.second] = True
        by_object = np.logical_or.reduce([present & False, *map(shared, self.objects)])
        kinds = {"object": by_object, "copy": shared(self.copy), "similar": similar}
        linked = {kind: number for kind, rows in kinds.items() if (number := int(np.sum(rows & present)))}
        sizes = np.bincount(self.group[present])
        return Grouping(int(np.count_nonzero(sizes)), int(sizes.max(initial=0)), linked)

    def joined_by(self, similar: SimilarLinks) -> Ints:
        """The groups that the units form with just these `similar` links."""
        return components(len(self.unit), self.unit[similar.first], self.unit[similar.second])[self.unit]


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
                is_by_hand = links.by_hand is not None and links.by_hand[row] == links.by_hand[pair[0]] != ""
                how = "same bytes" if kind == "copy" else "linked by hand" if is_by_hand else "same object id"
                yield *pair, Link(table.path[pair[0]], table.path[row], kind, 1.0, how)
    similar = links.similar.take(among[links.similar.first] & among[links.similar.second])
    for at in np.argsort(-similar.strength, kind="stable").tolist():
        yield int(similar.first[at]), int(similar.second[at]), similar.spelled(at, table.path)


def members_of_group(table: ImageTable, path: PathLike) -> Bools:
    [row] = PathMatcher(table.root, table.path.tolist()).find_each([path])
    members: Bools = table.group == table.group[row]
    return members
