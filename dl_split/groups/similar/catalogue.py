"""The spots and signatures of a search's images, and the candidates that they give."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import starmap

import numpy as np
from numpy.typing import NDArray

from dl_split.core.columns import Bools, Ints
from dl_split.groups.similar.candidates import Candidates
from dl_split.groups.similar.frames.shortlists import frame_candidates
from dl_split.groups.similar.images import Images
from dl_split.groups.similar.spots.index import Matches, SpotIndex
from dl_split.groups.similar.spots.probes import Probes
from dl_split.groups.similar.spots.votes import AllSpots, probe_candidates, spot_candidates
from dl_split.groups.similar.tasks import Spread
from dl_split.scan.scanner import Scanner
from dl_split.scan.spots import aspect_of

_FEW = 2500
"""The frames of so many images take about as long as the search for their subjects, which goes on meanwhile."""


@dataclass(frozen=True)
class Catalogue:
    """Nothing is loaded before it is needed."""

    images: Images
    scanner: Scanner
    spread: Spread

    def matches(self, is_searched: Bools, is_query: Bools) -> Matches:
        return self._index.matches(is_searched, is_query)

    def by_spots(self, matches: Matches, is_query: Bools) -> Candidates:
        return spot_candidates(self.spots, matches, is_query, self.spread)

    def by_frames(self, is_searched: Bools, is_query: Bools) -> Iterator[Candidates]:
        """One lot. A worker starts on a few images at once, while many wait to be asked for, and get every thread."""
        spread, jobs = (self.spread, 1) if len(self.images) <= _FEW else (starmap, self._jobs)
        return spread(frame_candidates, [(self._signatures, np.flatnonzero(is_searched), is_query, jobs)])

    def probed(self, rows: Ints, is_searched: Bools, group: Ints) -> Candidates:
        """Outside their own groups. Several edits at once leave few spots, so these images look for more."""
        probes = Probes.of(self.images, rows, self.spread)
        matches = self._index.matches_of(probes.spots, probes.image, is_searched)
        return probe_candidates(self.spots, probes, matches, group, self.spread)

    @cached_property
    def spots(self) -> AllSpots:
        spots, image = self.scanner.spots(self.images.ids)
        return AllSpots(spots, image, np.sqrt(aspect_of(self.images.sizes))[image])

    @cached_property
    def _signatures(self) -> NDArray[np.uint8]:
        return self.scanner.signatures(self.images.ids)

    @cached_property
    def _index(self) -> SpotIndex:
        return SpotIndex(self.spots.spots, self.spots.image, self.spread, self._jobs)

    @property
    def _jobs(self) -> int:
        return self.scanner.run.options.jobs
