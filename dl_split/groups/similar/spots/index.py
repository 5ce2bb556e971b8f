"""Matching each spot with its nearest in other images, without comparing all pairs.

Spots are divided among pivots, again and again, until each cell is small enough to search in full. Two near spots
land in one cell about half the time, and two images that overlap share many, so a few such trees are enough.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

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
_TASK = 32 * LEAF

Looks = NDArray[np.int8]
Vectors = NDArray[np.float32]
Matches = NDArray[np.int64]
"""Two spots, the lower first, and whether they are distinct: 31, 31 and 1 bits, so that a sort groups them."""


class _Cells(NamedTuple):
    """Their spots, one cell after another."""

    sizes: list[int]
    numbers: Ints
    spots: Spots
    image: NDArray[np.int32]
    is_query: Bools
    are_queries_sought: bool
    """Probes are not, since several of them show each place, and would be each other's rivals."""


@dataclass(frozen=True)
class SpotIndex:
    """A tree is planted once, among the images that are then searched. Later searches are among those or fewer."""

    spots: Spots
    image: NDArray[np.int32]
    """Which image each spot is in."""
    spread: Spread
    jobs: int
    _trees: dict[int, tuple[Vectors, NDArray[np.uint8]]] = field(default_factory=dict)
    """The first pivots of each, and the nearest of them to each spot."""

    def matches(self, is_searched: Bools, is_query: Bools) -> Matches:
        """Those of the queries' spots among the spots of the searched images, sorted."""
        is_member, is_asking = is_searched[self.image], (is_searched & is_query)[self.image]

        def cells(tree: int) -> Iterator[_Cells]:
            asking = (cell for cell in self._cells(tree, is_member).values() if is_asking[cell].any())
            for some in bundles(asking, _TASK):
                numbers: Ints = np.concatenate(some)
                # Whole records are gathered several times as fast as one field of them.
                spots = self.spots.take(numbers)
                yield _Cells(list(map(len, some)), numbers, spots, self.image[numbers], is_asking[numbers], True)

        return self._searched(cells, TREES)

    def matches_of(self, probes: Spots, image: NDArray[np.int32], is_searched: Bools) -> Matches:
        """For spots that are not in the index. They are numbered after those that are."""
        is_member = is_searched[self.image]

        def cells(tree: int) -> Iterator[_Cells]:
            members, branches = self._cells(tree, is_member), _branches(probes["look"], self._trees[tree][0], self.jobs)
            probing = {int(branches[own[0]]): own + len(self.spots) for own in rows_by_code(branches)}
            for some in bundles((np.append(members[at], own) for at, own in probing.items() if at in members), _TASK):
                numbers: Ints = np.concatenate(some)
                is_probe: Bools = numbers >= len(self.spots)
                # What is clipped is a probe's place, and is overwritten.
                spots, owner = self.spots.take(numbers, mode="clip"), self.image.take(numbers, mode="clip")
                own: Ints = numbers[is_probe] - len(self.spots)
                spots[is_probe], owner[is_probe] = probes.take(own), image[own]
                yield _Cells(list(map(len, some)), numbers, spots, owner, is_probe, False)

        # More trees find more, but only many probes are worth planting them.
        return self._searched(cells, TREES * (2 if 20 * len(probes) > len(self.spots) else 1))

    def _cells(self, tree: int, is_member: Bools) -> dict[int, Ints]:
        if tree not in self._trees:
            planted = slice(None) if is_member.all() else is_member
            pivots, branches = _pivots(looks := self.spots["look"][planted], tree), np.zeros(len(is_member), np.uint8)
            branches[planted] = _branches(looks, pivots, self.jobs)
            self._trees[tree] = pivots, branches
        branches = self._trees[tree][1]
        cells = (cell[is_member[cell]] for cell in rows_by_code(branches))
        return {int(branches[cell[0]]): cell for cell in cells if len(cell)}

    def _searched(self, cells: Callable[[int], Iterator[_Cells]], trees: int) -> Matches:
        trees += len(self.spots) > DEEP
        tasks = ((tree, some) for tree in range(trees) for some in cells(tree))
        matches = np.concatenate([np.zeros(0, np.int64), *self.spread(_search_cells, tasks)])
        matches.sort()
        # Of a match that was found twice, the distinct one comes last.
        is_last: Bools = np.append(np.diff(matches >> 1) > 0, True)[: len(matches)]
        return matches.compress(is_last)


def unpack(matches: Matches) -> tuple[Ints, Ints, Bools]:
    return matches >> 32, matches >> 1 & 2**31 - 1, (matches & 1).astype(bool)


def is_mirrored(one: Looks, other: Looks) -> Bools:
    return np.asarray(np.einsum("ij,ij->i", one[:, EVEN:], other[:, EVEN:], dtype=np.int32) < 0)


def nearest_among(looks: Looks, few: Looks) -> tuple[Ints, Bools]:
    """For each spot the nearest of a few others, and whether that is near enough to be the same."""
    cosines = _cosines(_vectors(looks), _vectors(few))
    nearest = cosines.argmax(axis=1)
    return nearest, cosines[np.arange(len(looks)), nearest] > SAME


def _search_cells(tree: int, cells: _Cells) -> Matches:
    looks, is_query = np.ascontiguousarray(cells.spots["look"]), cells.is_query
    members = np.split(np.arange(len(looks)), np.cumsum(cells.sizes[:-1], dtype=np.int64))
    leaves = (leaf for cell in members for leaf in _leaves(looks, cell, is_query, tree))
    sides = [(leaf[is_query[leaf]], leaf if cells.are_queries_sought else leaf[~is_query[leaf]]) for leaf in leaves]
    vectors = _vectors(looks)
    nearest, cosine = map(np.concatenate, zip(*(_nearest(vectors, *each) for each in sides), strict=True))
    # The square of a distance is twice one minus the cosine.
    is_distinct = 1 - cosine[:, -1 - NEAREST :] < DISTINCT**2 * (1 - cosine[:, :1])
    line, column = np.nonzero(is_distinct | (cosine[:, -1 - NEAREST :] > NEAR))
    one: Ints = np.concatenate([queries for queries, _ in sides]).take(line)
    other: Ints = nearest[line, column - 1 - NEAREST]
    is_elsewhere: Bools = cells.image[one] != cells.image[other]
    one, other = cells.numbers[one], cells.numbers[other]
    found: Matches = np.minimum(one, other) << 32 | np.maximum(one, other) << 1 | is_distinct[line, column]
    return found.compress(is_elsewhere)


def _nearest(vectors: Vectors, queries: Ints, leaf: Ints) -> tuple[Ints, Vectors]:
    """For each query, the members from its rival up to the nearest, as a rule itself, and their cosines."""
    # In a leaf with no rival, nothing is distinct.
    members = leaf if len(leaf) > RIVAL else np.resize(leaf, RIVAL + 1)
    cosines = _cosines(vectors.take(queries, axis=0), vectors.take(members, axis=0))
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
    own = looks.take(members, axis=0)
    for part in rows_by_code(_branches(own, _pivots(own, tree))):
        if len(part) < len(members):
            yield from _leaves(looks, members[part], is_query, tree)
        else:  # No pivot tells these apart, so any few of them are as good as the nearest.
            yield from np.array_split(members, len(members) // LEAF)


def _pivots(looks: Looks, tree: int) -> Vectors:
    if len(looks) <= 2 * LEAF:
        return np.ones((1, looks.shape[1]), np.float32)
    count = min(3 * len(looks) // (2 * LEAF), MOST_PIVOTS)
    # Images are in the order of their hashes, so a stride is a random sample.
    sample = _vectors(looks[tree :: max(len(looks) // (32 * count), TREES)])
    pivots = sample[np.linspace(0, len(sample) - 1, count).astype(np.int64)]
    # Moving each pivot to the middle of its spots, once, makes the cells rounder.
    own = _cosines(sample, pivots).argmax(axis=1)
    sample[:, EVEN:] *= np.sign(np.einsum("ij,ij->i", sample[:, EVEN:], pivots[own, EVEN:]))[:, None]
    return _vectors((own == np.arange(count)[:, None]).astype(np.float32) @ sample)


def _branches(looks: Looks, pivots: Vectors, jobs: int = 1) -> NDArray[np.uint8]:
    """The nearest pivot of each spot."""

    def assign(block: slice) -> NDArray[np.uint8]:
        return np.asarray(_cosines(looks[block].astype(np.float32), pivots).argmax(axis=1), np.uint8)

    return np.concatenate([np.zeros(0, np.uint8), *in_threads(assign, slices(len(looks), _BLOCK), jobs)])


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
