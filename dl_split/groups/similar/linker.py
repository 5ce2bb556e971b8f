"""Work through each image's nearest neighbours, and link those that the rules accept."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray

from dl_split.core.columns import Bools, Ints
from dl_split.groups.components import components
from dl_split.groups.similar import rules
from dl_split.groups.similar.comparer import Comparer, Keys, is_among, pair_keys, split_keys
from dl_split.groups.similar.index import nearest
from dl_split.groups.similar.matches import Neighbours
from dl_split.groups.similar.measures import Measures, unrelated
from dl_split.groups.similar.vectors import distinctive_vectors
from dl_split.scan.signature import OUTLINE, TEXTURE, VIEWS, views

CROWD = 8
"""The neighbour of this rank is taken for a look-alike, and serves as the rival of those before it."""

ALWAYS_LINKED = 2
"""Neighbours after this many are passed over if other links already lead to them."""

FARTHEST = 0.5
"""Unrelated images come this close by chance."""

PROMISING = 0.72
"""A neighbour is compared if its signature is within this share of the distance to the crowd."""

DENSE = 0.45
"""A crowd this near may be many shots of one object, so its nearest is compared in any case."""

MOST_PASSES = 4

MOST_SHOTS = 100
"""A folder of up to this many images may well show mostly one object."""

STRANGERS = 24


@dataclass(frozen=True, slots=True)
class Shortlist:
    """The neighbours of some images in one view, with `row` counting all images."""

    queries: Ints
    neighbours: Neighbours

    def keys(self, lines: Ints, rank: int | Ints) -> Keys:
        found = self.neighbours
        return pair_keys(self.queries[lines], found.row[lines, rank], found.orientation[lines, rank])

    def place_of(self, lines: Ints, rows: NDArray[np.integer]) -> Ints:
        """The rank of each row among the neighbours on its line, or `CROWD` if it isn't there."""
        is_there = self.neighbours.row[lines] == rows[:, None]
        return np.where(is_there.any(axis=1), is_there.argmax(axis=1), CROWD)

    def rank_sum(self, lines: Ints, rank: int) -> Ints:
        """Add the rank that these neighbours give their queries in return. It is low for consecutive frames."""
        others = self.neighbours.row[lines, rank]
        other_lines = np.searchsorted(self.queries, others).clip(max=len(self.queries) - 1)
        # An old image has no shortlist to consult, and is assumed to return about the same rank.
        is_old = self.queries[other_lines] != others
        return rank + np.where(is_old, rank + 1, self.place_of(other_lines, self.queries[lines]))

    def is_dense(self) -> Bools:
        """Whether all of a query's neighbours are near."""
        return np.asarray(((self.neighbours.distance < DENSE) | (self.neighbours.row < 0)).all(axis=1))


class Linker:
    """Holds the links made so far, and the groups that they form."""

    def __init__(self, signatures: NDArray[np.uint8], comparer: Comparer, jobs: int) -> None:
        self._views = views(signatures)
        self._comparer = comparer
        self._jobs = jobs
        self._links: Keys = np.empty(0, np.int64)
        self._group = np.arange(len(signatures))

    def link(self, is_new: Bools) -> Keys:
        """Return the links, sorted, that involve a new image."""
        # A flat frame has nothing to compare.
        is_searched = np.asarray(self._views[:, OUTLINE].any(axis=(1, 2)))
        is_query = is_new & is_searched
        for _ in range(MOST_PASSES):
            if not is_query.any() or np.count_nonzero(is_searched) < 2:
                break
            shortlists = [self._shortlist(view, is_searched, is_query) for view in range(VIEWS)]
            self._link_neighbours(shortlists)
            # A clump fills the shortlists of everything near it. Let one member stand for it, and look again.
            is_spare = self._spare_members_of_clumps(is_new) & is_searched
            is_searched &= ~is_spare
            is_query[:] = False
            for shortlist in shortlists:
                is_query[shortlist.queries] |= is_spare[shortlist.neighbours.row].any(axis=1)
            is_query &= is_searched
        return self._links

    def _shortlist(self, view: int, is_searched: Bools, is_query: Bools) -> Shortlist:
        rows = np.flatnonzero(is_searched)
        vectors = distinctive_vectors(self._views[:, view], rows, self._jobs)
        found = nearest(vectors, is_query[rows], CROWD, self._jobs)
        found.row[:] = np.where(found.row < 0, -1, rows[found.row])
        return Shortlist(np.flatnonzero(is_query), found)

    def _link_neighbours(self, shortlists: list[Shortlist]) -> None:
        """Go down the shortlists, for as long as neighbours look promising or keep being linked."""
        outline, texture = shortlists[OUTLINE], shortlists[TEXTURE]
        every_line = np.arange(len(texture.queries))
        goes_on = [np.zeros(len(every_line), bool) for _ in shortlists]
        goes_on[TEXTURE] = texture.is_dense()
        # Noise can all but drown a texture. A look-alike that is a neighbour in both views is then worth a look.
        is_faint = outline.is_dense() & ~texture.is_dense()
        for rank in range(CROWD):
            for shortlist, going in zip(shortlists, goes_on, strict=True):
                found = shortlist.neighbours
                other, distance = found.row[:, rank], found.distance[:, rank]
                is_promising = distance < np.minimum(PROMISING * found.distance[:, -1], FARTHEST)
                is_wanted = (other >= 0) & (is_promising | (going & (distance < FARTHEST)))
                if shortlist is texture:
                    is_wanted |= (other >= 0) & is_faint & (outline.place_of(every_line, other) < CROWD)
                if rank >= ALWAYS_LINKED:
                    is_wanted &= self._group[shortlist.queries] != self._group[other]
                lines = np.flatnonzero(is_wanted)
                keys, rank_sum = shortlist.keys(lines, rank), shortlist.rank_sum(lines, rank)
                self._judge(shortlists, lines, keys, rank_sum)
                going[:] = self._group[shortlist.queries] == self._group[other]

    def _judge(self, shortlists: list[Shortlist], lines: Ints, keys: Keys, rank_sum: Ints) -> None:
        """Link the pairs that are certain, or that stand out from their rivals in every view."""
        is_open = ~is_among(keys, self._links)
        lines, keys, rank_sum = lines[is_open], keys[is_open], rank_sum[is_open]
        pairs = self._comparer.measures(keys)
        is_linked = self._is_certain(pairs)
        doubtful = np.flatnonzero(rules.is_plausible(pairs) & ~is_linked)
        # A turned rival doesn't share a fixed background. An unturned pair has to beat it unturned as well.
        is_unturned = split_keys(keys)[2] == 0
        for as_they_lie, shortlist in product((np.zeros_like(is_unturned), is_unturned), shortlists):
            rivals = self._rivals(shortlist, lines[doubtful], as_they_lie[doubtful])
            doubtful = doubtful[rules.stands_out(pairs[doubtful], rivals, rank_sum[doubtful])]
        is_linked[doubtful] = True
        if is_linked.any():
            self._links = np.sort(np.append(self._links, np.unique(keys[is_linked])), kind="stable")
            first, second, _ = split_keys(keys[is_linked])
            self._group = components(len(self._group), self._group[first], self._group[second])[self._group]

    def _is_certain(self, pairs: Measures) -> Bools:
        """Whether these pairs need no rivals."""
        is_certain = rules.is_certain(pairs)
        # Strangers can only count against a pair, and most folders never need them measured.
        hopeful = np.flatnonzero(~is_certain & rules.is_same_under_noise(pairs, unrelated(1)))
        if len(hopeful):
            is_certain[hopeful] = rules.is_same_under_noise(pairs[hopeful], self._strangers())
        return is_certain

    def _strangers(self) -> Measures:
        """Measure pairs taken at random, to see what different objects have in common here."""
        if len(self._group) <= MOST_SHOTS:
            return unrelated(1)
        # Rows are in the order of their hashes, so those next to each other are random pairs.
        rows = np.linspace(0, len(self._group) - 2, STRANGERS).astype(np.int64)
        return self._comparer.measures(pair_keys(rows, rows + 1, np.zeros(STRANGERS, np.int8)))

    def _rivals(self, shortlist: Shortlist, lines: Ints, as_they_lie: Bools) -> Measures:
        """Measure each image against the last of its neighbours, unturned or in its best orientation."""
        found = shortlist.neighbours
        last = np.count_nonzero(found.row[lines] >= 0, axis=1) - 1
        orientation = np.where(as_they_lie, 0, found.orientation[lines, last])
        keys = pair_keys(shortlist.queries[lines], found.row[lines, last], orientation)
        rivals = rules.stand_in_rivals(len(lines))
        rivals[last > 0] = self._comparer.measures(keys[last > 0])
        rivals[last < CROWD - 1] = rules.without_a_crowd(rivals[last < CROWD - 1])
        return rivals

    def _spare_members_of_clumps(self, is_new: Bools) -> Bools:
        """All but one of each set of images that are certainly the same, and enough to pass for a crowd."""
        first, second, _ = split_keys(self._links[self._is_certain(self._comparer.measures(self._links))])
        clump = components(len(is_new), first, second)
        is_spare = np.bincount(clump)[clump] >= CROWD
        # Only a new image may look for links, so it is a new one that stays.
        members = np.flatnonzero(is_spare & is_new)
        is_spare[members[np.unique(clump[members], return_index=True)[1]]] = False
        return is_spare
