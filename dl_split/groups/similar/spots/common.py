"""The images whose spots many other images have too, as they do if all share a backdrop."""

from collections.abc import Iterator

import numpy as np

from dl_split.core.columns import Bools, Ints
from dl_split.groups.similar.candidates import CROWD
from dl_split.groups.similar.spots.index import NEAREST, Matches, unpack
from dl_split.groups.similar.spots.votes import FEWEST_VOTES, AllSpots
from dl_split.groups.similar.tasks import slices

FEWEST_COMMON = 20
MOST_IMAGES = 256
_VERY_MANY = 150
_MATCHES_AT_ONCE = 2**20


def common_spots(spots: AllSpots, matches: Matches, among: Bools) -> Iterator[tuple[int, Ints]]:
    """Some of these images, those with most such spots first, each with the images that it shares any with."""

    def both_ways() -> Iterator[tuple[Ints, Ints]]:
        for part in slices(len(matches), _MATCHES_AT_ONCE):
            one, other, _ = unpack(matches[part])
            yield from ((one, other), (other, one))

    matched = np.zeros(len(spots.image), np.int32)
    for own, _ in both_ways():
        np.add.at(matched, own, np.int32(1))
    counts = np.bincount(spots.image[matched >= NEAREST], minlength=len(among)) * among
    if not len(chosen := np.flatnonzero(counts >= FEWEST_COMMON)[:MOST_IMAGES]):
        return
    is_chosen = np.isin(spots.image, chosen)
    pairs = [np.array([own, theirs]).compress(is_chosen[own], axis=1) for own, theirs in both_ways()]
    images, partners = spots.image[np.hstack(pairs)]
    for image in chosen[np.argsort(-counts[chosen], kind="stable")].tolist():
        others, shared = np.unique(partners[images == image], return_counts=True)
        # In a small crowd an image shares several spots with each, and in a large one a few with very many.
        if np.count_nonzero(shared >= FEWEST_VOTES) >= CROWD or len(others) >= _VERY_MANY:
            yield image, others
