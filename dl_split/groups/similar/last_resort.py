"""A search for the originals of a few suspects, which would be too slow for all images."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dl_split.core.columns import Bools, Ints, places_in_runs
from dl_split.groups.similar.alignment import inverted
from dl_split.groups.similar.candidates import CROWD, Candidates, ends_of
from dl_split.groups.similar.catalogue import Catalogue
from dl_split.groups.similar.comparer import compare
from dl_split.groups.similar.linker import Linker
from dl_split.groups.similar.measures import Measures
from dl_split.groups.similar.subjects.close_ups import CloseUps
from dl_split.scan.spots import SMALLEST_SIDE

FEWEST_TRIES, TRIES_PER_FIND = 8, 8
"""It starts with this many suspects, and each that it links pays for so many more."""
MOST_FITTED = 5
"""Of the candidates that a suspect's probes give."""
MOST_EARLIER = 2 * CROWD


class Closer(NamedTuple):
    """A kind of close-up."""

    close_ups: CloseUps
    catalogue: Catalogue
    shortlists: Candidates
    is_meant: Bools
    """For each image, whether it may be found by this kind."""


@dataclass(frozen=True, slots=True)
class LastResort:
    catalogue: Catalogue
    linker: Linker
    is_searched: Bools
    is_edited: Bools
    closer: list[Closer]

    def search_for(self, suspects: Ints) -> None:
        """Try a sample of them, and go on for as long as that pays."""
        count = FEWEST_TRIES + self.linker.augmented // 8
        while len(some := suspects[:count]):
            left = np.unique(some)
            for closer in self.closer:
                left = np.setdiff1d(left, self._by_close_ups(closer, left))
            if len(left):
                left = np.setdiff1d(left, self._by_whole_images(left))
            suspects, count = suspects[count:], TRIES_PER_FIND * (len(some) - len(left))

    def _by_whole_images(self, rows: Ints) -> Ints:
        # With more candidates, an image that is merely one of many look-alikes would sooner be far ahead with one.
        earlier = _earlier(self.linker.shortlists, rows[self.is_edited[rows]])
        return self._adopted(*_compared(self.catalogue, rows, self.is_searched, self.linker.group, earlier))

    def _by_close_ups(self, closer: Closer, rows: Ints) -> Ints:
        close_ups = closer.close_ups
        has_spots = close_ups.images.sizes.max(axis=1) >= SMALLEST_SIDE
        asking = np.flatnonzero(np.isin(close_ups.rows, rows) & closer.is_meant[close_ups.rows] & has_spots)
        if not len(asking):
            return asking
        edited: Ints = asking[self.is_edited[close_ups.rows][asking]]
        # The whole frames may lay two images over each other, however little is left of the subject's own spots.
        framed = close_ups.between_close_ups(_earlier(self.linker.shortlists, close_ups.rows[edited]))
        framed["is_fitted_closely"] = True
        group, earlier = self.linker.group[close_ups.rows], np.append(_earlier(closer.shortlists, edited), framed)
        candidates, pairs, is_probed = _compared(closer.catalogue, asking, np.ones(len(group), bool), group, earlier)
        return self._adopted(*close_ups.between_images(candidates, pairs), is_probed)

    def _adopted(self, candidates: Candidates, pairs: Measures, is_probed: Bools) -> Ints:
        """The probes' candidates go first, since among the others are copies that merely have the same paint."""
        first = self.linker.adopt_best(candidates[is_probed], pairs[is_probed])
        is_left: Bools = ~np.isin(candidates["image"], first)
        return np.append(first, self.linker.adopt_best(candidates[is_left], pairs[is_left]))


def _earlier(shortlists: Candidates, rows: Ints) -> Candidates:
    """The few best pairs that each of these images was in, on its own list or on another's."""
    own, theirs = (shortlists[np.isin(end, rows)] for end in ends_of(shortlists))
    theirs["other"], theirs["image"] = ends_of(theirs)
    theirs["warp"] = inverted(theirs["warp"])
    both = np.append(own, theirs)
    both = both[np.lexsort((both["rank"], both["image"]))]
    both = both[np.sort(np.unique(ends_of(both), axis=1, return_index=True)[1])]
    image, _ = ends_of(both)
    return both.compress(places_in_runs(image) < MOST_EARLIER)


def _compared(
    catalogue: Catalogue, rows: Ints, is_searched: Bools, group: Ints, earlier: Candidates
) -> tuple[Candidates, Measures, Bools]:
    """The best candidates of their probes, and the earlier ones. Also returns which are the former."""
    probed = catalogue.probed(rows, is_searched, group)
    probed = probed[probed["rank"] < MOST_FITTED]
    probed["is_fitted_closely"] = True
    own, other = group[ends_of(earlier)]
    candidates = np.append(probed, earlier.compress(own != other))
    return candidates, compare(catalogue.images, candidates, catalogue.spread), np.arange(len(candidates)) < len(probed)
