"""Matching each spot with its nearest in other images, without comparing all pairs.

Spots are divided among pivots, again and again, until each cell is small enough to search in full. Two near spots
land in one cell about half the time, and two images that overlap share many, so a few such trees are enough.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dl_split.core.columns import Bools, Ints, rows_by_code
from dl_split.core.threads import in_threads
from dl_split.groups.similar.tasks import Spread, bundles, slices
from dl_split.scan.spots import EVEN, Spots

TREES = 2
DEEP = 2_000_000
"""Among more spots than this, a pair is parted more often on its way down, and one more tree makes up for it."""
LEAF = 256
"""The usual number of spots in a cell that is searched in full. None has over twice as many."""
MOST_PIVOTS = 128
NEAREST = 4
"""How many matches a spot may have in each tree."""
RIVAL = 11
DISTINCT = 0.8
"""A match is distinct if it is under this share of the distance to the rival. That discards what every part has."""
NEAR = 0.94
"""A match with this cosine counts even if it is not distinct, since a picture may have hundreds of copies."""
SAME = 0.8
"""Among the few spots of one image, this cosine is enough."""
_COLUMN = 1023
_BLOCK = 2048

Looks = NDArray[np.int8]
Vectors = NDArray[np.float32]
Matches = NDArray[np.int64]
"""Two spots, the lower first, and whether they are distinct: 31, 31 and 1 bits, so that a sort groups them."""


@dataclass(frozen=True)
class SpotIndex:
    """A tree is planted once, among the images that are then searched. Later searches are among those or fewer."""

    spots: Spots
    image: NDArray[np.int32]
    """Which image each spot is in."""
    spread: Spread
    jobs: int
    _branches: dict[int, NDArray[np.uint8]] = field(default_factory=dict)

    def matches(self, is_searched: Bools, is_query: Bools, more_trees: int = 0) -> Matches:
        """Those of the queries' spots among the spots of the searched images, sorted."""
        tasks = self._tasks(is_searched[self.image], (is_searched & is_query)[self.image], more_trees)
        matches = np.concatenate([np.zeros(0, np.int64), *self.spread(_search_cells, tasks)])
        matches.sort()
        # Of a match that was found twice, the distinct one comes last.
        return np.asarray(matches[np.append(np.diff(matches >> 1) > 0, True)[: len(matches)]])

    def _tasks(self, is_searched: Bools, is_query: Bools, more_trees: int) -> Iterator[tuple[Any, ...]]:
        for tree in range(TREES + more_trees + (len(self.spots) > DEEP)):
            if tree not in self._branches:
                planted = slice(None) if is_searched.all() else is_searched
                self._branches[tree] = np.zeros(len(self.spots), np.uint8)
                self._branches[tree][planted] = _branches(self.spots["look"][planted], tree, self.jobs)
            cells = (cell[is_searched[cell]] for cell in rows_by_code(self._branches[tree]))
            for some in bundles((cell for cell in cells if is_query[cell].any()), 32 * LEAF):
                # Whole records are gathered several times as fast as one field of them.
                yield tree, [(cell, self.spots.take(cell), self.image[cell], is_query[cell]) for cell in some]


def unpack(matches: Matches) -> tuple[Ints, Ints, Bools]:
    return matches >> 32, matches >> 1 & 2**31 - 1, (matches & 1).astype(bool)


def is_mirrored(one: Looks, other: Looks) -> Bools:
    return np.asarray(np.einsum("ij,ij->i", one[:, EVEN:], other[:, EVEN:], dtype=np.int32) < 0)


def nearest_among(looks: Looks, few: Looks) -> tuple[Ints, Bools]:
    """For each spot the nearest of a few others, and whether that is near enough to be the same."""
    cosines = _cosines(_vectors(looks), _vectors(few))
    nearest = cosines.argmax(axis=1)
    return nearest, cosines[np.arange(len(looks)), nearest] > SAME


def _search_cells(tree: int, cells: list[tuple[Ints, Spots, NDArray[np.int32], Bools]]) -> Matches:
    found = [np.zeros(0, np.int64)]
    for spots, records, image, is_query in cells:
        looks = np.ascontiguousarray(records["look"])
        leaves = list(_leaves(looks, np.arange(len(spots)), is_query, tree))
        asking = np.concatenate([leaf[is_query[leaf]] for leaf in leaves])
        vectors = _vectors(looks)
        nearest, cosine = map(
            np.concatenate, zip(*(_nearest(vectors, leaf, is_query[leaf]) for leaf in leaves), strict=True)
        )
        # The square of a distance is twice one minus the cosine.
        is_distinct = 1 - cosine[:, -1 - NEAREST :] < DISTINCT**2 * (1 - cosine[:, :1])
        nearest, is_near = nearest[:, -1 - NEAREST :], cosine[:, -1 - NEAREST :] > NEAR
        line, column = np.nonzero((is_distinct | is_near) & (image[nearest] != image[asking, None]))
        one, other = spots[asking[line]], spots[nearest[line, column]]
        found.append(np.minimum(one, other) << 32 | np.maximum(one, other) << 1 | is_distinct[line, column])
    return np.concatenate(found)


def _nearest(all_vectors: Vectors, leaf: Ints, is_query: Bools) -> tuple[Ints, Vectors]:
    """For each query, the members from its rival up to itself, and their cosines."""
    # In a leaf with no rival, nothing is distinct.
    members = leaf if len(leaf) > RIVAL else np.resize(leaf, RIVAL + 1)
    vectors = all_vectors.take(members, axis=0)
    cosines = _cosines(vectors.compress(is_query, axis=0), vectors)
    cosines += 2
    # With the column in the low bits there are no ties, and a partition is far quicker than an argpartition.
    keys = cosines.view(np.int32)
    keys &= ~_COLUMN
    keys |= np.arange(len(members), dtype=np.int32)
    keys.partition(-RIVAL - 1, axis=1)
    keys = np.sort(keys[:, -RIVAL - 1 :], axis=1)
    return members[keys & _COLUMN], keys.view(np.float32) - 2


def _leaves(looks: Looks, members: Ints, is_query: Bools, tree: int) -> Iterator[Ints]:
    if not is_query[members].any():
        return
    if len(members) <= 2 * LEAF:
        yield members
        return
    for part in rows_by_code(_branches(looks.take(members, axis=0), tree)):
        if len(part) < len(members):
            yield from _leaves(looks, members[part], is_query, tree)
        else:  # No pivot tells these apart, so any few of them are as good as the nearest.
            yield from np.array_split(members, len(members) // LEAF)


def _branches(looks: Looks, tree: int, jobs: int = 1) -> NDArray[np.uint8]:
    """The nearest pivot of each spot."""
    if len(looks) <= 2 * LEAF:
        return np.zeros(len(looks), np.uint8)
    count = min(3 * len(looks) // (2 * LEAF), MOST_PIVOTS)
    # Images are in the order of their hashes, so a stride is a random sample.
    sample = _vectors(looks[tree :: max(len(looks) // (32 * count), TREES)])
    pivots = sample[np.linspace(0, len(sample) - 1, count).astype(np.int64)]
    # Moving each pivot to the middle of its spots, once, makes the cells rounder.
    own = _cosines(sample, pivots).argmax(axis=1)
    sample[:, EVEN:] *= np.sign(np.einsum("ij,ij->i", sample[:, EVEN:], pivots[own, EVEN:]))[:, None]
    pivots = _vectors((own == np.arange(count)[:, None]).astype(np.float32) @ sample)

    def assign(block: slice) -> NDArray[np.uint8]:
        return np.asarray(_cosines(looks[block].astype(np.float32), pivots).argmax(axis=1), np.uint8)

    return np.concatenate(list(in_threads(assign, slices(len(looks), _BLOCK), jobs)))


def _vectors(looks: Looks | Vectors) -> Vectors:
    vectors = looks.astype(np.float32)
    vectors /= np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None] + 1e-9
    return vectors


def _cosines(some: Vectors, others: Vectors) -> Vectors:
    """As they lie or mirrored, whichever is nearer."""
    # With two distinct operands, BLAS is not asked for its slower symmetric product.
    others = np.ascontiguousarray(others.T)
    cosines = some[:, EVEN:] @ others[EVEN:]
    np.abs(cosines, out=cosines)
    cosines += some[:, :EVEN] @ others[:EVEN]
    return np.asarray(cosines)
