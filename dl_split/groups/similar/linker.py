"""Work through each image's nearest neighbours, and link those that the rules accept."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dl_split.core.columns import Bools, Ints
from dl_split.groups.grouping import components
from dl_split.groups.similar import rules
from dl_split.groups.similar.comparer import Comparer, Keys, is_among, pair_keys, split_keys
from dl_split.groups.similar.index import nearest
from dl_split.groups.similar.matches import Neighbours
from dl_split.groups.similar.measures import Measures
from dl_split.groups.similar.vectors import distinctive_vectors
from dl_split.scan.signature import OUTLINE, TEXTURE, VIEWS, views

CROWD = 8
"""The neighbour of this rank is taken for a look-alike, and serves as the rival of those before it."""

ALWAYS_LINKED = 2
"""Neighbours after this many are passed over if other links already lead to them."""

ADJACENT = 3
"""Two images are adjacent if the ranks they give each other, counted from 0, add up to less than this."""

FARTHEST = 0.5
"""Unrelated images come this close by chance."""

PROMISING = 0.72
"""A neighbour is compared if its signature is within this share of the distance to the crowd."""

DENSE = 0.45
"""A crowd this near may be many shots of one object, so its nearest is compared in any case."""

MOST_PASSES = 4


@dataclass(frozen=True, slots=True)
class Shortlist:
    """The neighbours of some images in one view, with `row` counting all images."""

    queries: Ints
    neighbours: Neighbours

    def keys(self, lines: Ints, rank: int | Ints) -> Keys:
        found = self.neighbours
        return pair_keys(self.queries[lines], found.row[lines, rank], found.orientation[lines, rank])

    def is_adjacent(self, lines: Ints, rank: int) -> Bools:
        """Whether these neighbours rank their queries highly too, as consecutive frames do."""
        if rank >= ADJACENT:
            return np.zeros(len(lines), bool)
        others = self.neighbours.row[lines, rank]
        other_lines = np.searchsorted(self.queries, others).clip(max=len(self.queries) - 1)
        their_nearest = self.neighbours.row[other_lines, : ADJACENT - rank]
        returns = (their_nearest == self.queries[lines, None]).any(axis=1)
        # An old image has no shortlist to consult.
        return np.asarray(returns | ((self.queries[other_lines] != others) & (rank == 0)))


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
        goes_on = [np.zeros(len(each.queries), bool) for each in shortlists]
        goes_on[TEXTURE] = shortlists[TEXTURE].neighbours.distance[:, -1] < DENSE
        for rank in range(CROWD):
            for shortlist, going in zip(shortlists, goes_on, strict=True):
                found = shortlist.neighbours
                other, distance = found.row[:, rank], found.distance[:, rank]
                is_promising = distance < np.minimum(PROMISING * found.distance[:, -1], FARTHEST)
                is_wanted = (other >= 0) & (is_promising | (going & (distance < FARTHEST)))
                if rank >= ALWAYS_LINKED:
                    is_wanted &= self._group[shortlist.queries] != self._group[other]
                lines = np.flatnonzero(is_wanted)
                keys, is_adjacent = shortlist.keys(lines, rank), shortlist.is_adjacent(lines, rank)
                self._judge(shortlists, lines, keys, is_adjacent)
                going[:] = self._group[shortlist.queries] == self._group[other]

    def _judge(self, shortlists: list[Shortlist], lines: Ints, keys: Keys, is_adjacent: Bools) -> None:
        """Link the pairs that are certain, or that stand out from their rivals in every view."""
        is_open = ~is_among(keys, self._links)
        lines, keys, is_adjacent = lines[is_open], keys[is_open], is_adjacent[is_open]
        pairs = self._comparer.measures(keys)
        is_linked = rules.is_certain(pairs)
        doubtful = np.flatnonzero(rules.is_plausible(pairs) & ~is_linked)
        for shortlist in shortlists:
            rivals = self._rivals(shortlist, lines[doubtful])
            doubtful = doubtful[rules.stands_out(pairs[doubtful], rivals, is_adjacent[doubtful])]
        is_linked[doubtful] = True
        if is_linked.any():
            self._links = np.sort(np.append(self._links, np.unique(keys[is_linked])), kind="stable")
            first, second, _ = split_keys(keys[is_linked])
            self._group = components(len(self._group), self._group[first], self._group[second])[self._group]

    def _rivals(self, shortlist: Shortlist, lines: Ints) -> Measures:
        """Measure each image against the last of its neighbours."""
        last = np.count_nonzero(shortlist.neighbours.row[lines] >= 0, axis=1) - 1
        rivals = rules.stand_in_rivals(len(lines))
        rivals[last > 0] = self._comparer.measures(shortlist.keys(lines[last > 0], last[last > 0]))
        rivals[last < CROWD - 1] = rules.without_a_crowd(rivals[last < CROWD - 1])
        return rivals

    def _spare_members_of_clumps(self, is_new: Bools) -> Bools:
        """All but one of each set of images that are certainly the same, and enough to pass for a crowd."""
        first, second, _ = split_keys(self._links[rules.is_certain(self._comparer.measures(self._links))])
        clump = components(len(is_new), first, second)
        is_spare = np.bincount(clump)[clump] >= CROWD
        # Only a new image may look for links, so it is a new one that stays.
        members = np.flatnonzero(is_spare & is_new)
        is_spare[members[np.unique(clump[members], return_index=True)[1]]] = False
        return is_spare
