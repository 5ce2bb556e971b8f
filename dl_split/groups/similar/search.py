"""The search: find candidates, and have the linker work through them. Close-ups come first, where there are any."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from dl_split.core.columns import Bools, Ints
from dl_split.core.states import Basis
from dl_split.groups.links import SimilarLinks
from dl_split.groups.similar import rules
from dl_split.groups.similar.alignment import inverted
from dl_split.groups.similar.candidates import Candidates, pair_keys
from dl_split.groups.similar.comparer import compare, strangers
from dl_split.groups.similar.frames.shortlists import frame_candidates
from dl_split.groups.similar.images import Images
from dl_split.groups.similar.linker import Linker, MayJoin
from dl_split.groups.similar.measures import Measures
from dl_split.groups.similar.spots.index import Matches, SpotIndex
from dl_split.groups.similar.spots.probes import Probes
from dl_split.groups.similar.spots.votes import AllSpots, probe_candidates, spot_candidates
from dl_split.groups.similar.subjects.close_ups import CloseUps
from dl_split.groups.similar.subjects.finder import Found, Subjects, find_subjects
from dl_split.groups.similar.suspects import suspects, with_a_lead
from dl_split.groups.similar.tasks import Spread
from dl_split.groups.similar.transform import describe
from dl_split.scan.blur import keep_freed_memory
from dl_split.scan.scanner import Scanner
from dl_split.scan.spots import SMALLEST_SIDE, WIDEST

MOST_PASSES = 4
FEWEST_TRIES, TRIES_PER_FIND = 8, 8
"""The last resort starts with this many suspects, and each that it links pays for so many more."""
MOST_COMPARED = 5
"""Of a suspect's candidates."""

Closer = list[tuple[CloseUps, Bools]]
"""Each kind of close-up, with the images that it is meant for."""


@dataclass(frozen=True)
class Search:
    """Some distinct images, in the order of their hashes. No result depends on the number of jobs."""

    images: Images
    scanner: Scanner
    may_join: MayJoin
    spread: Spread

    def links(self, is_new: Bools, has_crowd: bool = True) -> SimilarLinks:
        """Those with a new image at one end or both. They connect what belongs together, but are not all its pairs."""
        with _own_threads():
            linker = self._linker(is_new, has_crowd)
        return _as_links(linker.linked, linker.measures, self.images.sizes)

    def neighbours(self) -> SimilarLinks:
        """For the images of one chain: each with all that are near it, where `links` stops at one."""
        everything = np.ones(len(self.images), bool)
        with _own_threads():
            candidates = self._candidates(self._index.matches(everything, everything), everything, everything)
        candidates = candidates[np.unique(pair_keys(candidates["image"], candidates["other"]), return_index=True)[1]]
        measures = compare(self.images, candidates, self.spread, looks_twice=False)
        is_near = rules.are_near(measures, strangers(self.images, self.spread)[0])
        return _as_links(candidates[is_near], measures[is_near], self.images.sizes)

    def _linker(self, is_new: Bools, has_crowd: bool) -> Linker:
        linker = Linker(self.images, self.may_join, self.spread)
        is_searched, is_query = np.ones(len(is_new), bool), is_new
        closer: Closer = []
        for number in range(MOST_PASSES):
            matches = self._index.matches(is_searched, is_query)
            candidates = self._candidates(matches, is_searched, is_query)
            if number == 0 and not self.images.are_close_ups:
                found = find_subjects(self.images, self._spots, matches, is_new, self.spread)
                del matches
                closer = list(self._look_closer(found, linker, is_new, has_crowd))
                signs = with_a_lead(candidates, self.images.sizes), found.is_harsh(len(is_new))
            if number or not has_crowd:  # In later passes, the crowd is no longer all there.
                candidates["stands_out"] = candidates["leads"] = False
            linker.work_through(candidates)
            # A clump hides what is near it. One member stands for it, and looks again.
            is_spare, is_query = linker.clumps(is_searched, is_new)
            is_searched &= ~is_spare
            if not is_query.any():
                break
        if has_crowd and not self.images.are_close_ups:
            for rows in suspects(self.images, linker, is_new, *signs, self.spread):
                self._last_resort(linker, rows, is_searched, closer)
        linker.adopt_loners()
        return linker

    def _look_closer(
        self, found: Found, linker: Linker, is_new: Bools, has_crowd: bool
    ) -> Iterator[tuple[CloseUps, Bools]]:
        """Start the linker off with what the close-ups show."""
        if closer := self._among_close_ups(found.subjects, is_new, has_crowd):
            close_ups, theirs = closer
            linker.take_over(*close_ups.between_images(theirs.linked, theirs.measures))
            linker.close_ups = close_ups.without_films(theirs.elusive, is_new)
            linker.augmented += theirs.augmented
            yield close_ups, is_new
        # Two usual images have nothing more to show when equalised, but the flaws of their camera.
        is_harsh = found.is_harsh(len(is_new))
        if closer := self._among_close_ups(found.equalised, is_new & (is_harsh | is_harsh[~is_new].any()), has_crowd):
            close_ups, theirs = closer
            linked, measures = close_ups.between_images(theirs.linked, theirs.measures)
            is_kept = is_harsh[linked["image"]] | is_harsh[linked["other"]]
            linker.take_over(linked[is_kept], measures[is_kept])
            yield close_ups, is_harsh

    def _among_close_ups(self, subjects: Subjects, is_new: Bools, has_crowd: bool) -> tuple[CloseUps, Linker] | None:
        """They are searched like any other images."""
        if not is_new[subjects["image"]].any():
            return None
        close_ups = CloseUps.of(self.images, subjects, self.scanner.run.cache, self.spread)
        if len(rows := close_ups.rows) < 2:
            return None

        def may_join(one: NDArray[np.integer], other: NDArray[np.integer], by_look: Bools) -> Bools:
            return self.may_join(rows[one], rows[other], by_look)

        return close_ups, replace(self, images=close_ups.images, may_join=may_join)._linker(is_new[rows], has_crowd)

    def _candidates(self, matches: Matches, is_searched: Bools, is_query: Bools) -> Candidates:
        by_spots = spot_candidates(self._spots, matches, is_query, self.spread)
        by_frames = frame_candidates(self._signatures, np.flatnonzero(is_searched), is_query, self._jobs)
        return np.concatenate([by_spots, by_frames])

    def _last_resort(self, linker: Linker, rows: Ints, is_searched: Bools, closer: Closer) -> None:
        """Try a sample of the suspects, and go on for as long as that pays."""
        count = FEWEST_TRIES + linker.augmented // 8
        while len(some := rows[:count]):
            is_left = np.isin(np.arange(len(is_searched)), some)
            for close_ups, is_meant in closer:
                has_spots = close_ups.images.sizes.max(axis=1) >= SMALLEST_SIDE
                if (is_asked := (is_left & is_meant)[close_ups.rows] & has_spots).any():
                    search, group = replace(self, images=close_ups.images), linker.group[close_ups.rows]
                    theirs = search._probed(is_asked, np.ones(len(group), bool), group)
                    is_left &= ~linker.adopt_best(*close_ups.between_images(*theirs), are_whole=False)
            if is_left.any():
                is_left &= ~linker.adopt_best(*self._probed(is_left, is_searched, linker.group), are_whole=True)
            rows, count = rows[count:], TRIES_PER_FIND * (len(some) - int(is_left.sum()))

    def _probed(self, is_query: Bools, is_searched: Bools, group: Ints) -> tuple[Candidates, Measures]:
        """Several edits at once leave few spots, so these images look for more, and a few votes are worth a try."""
        probes = Probes.of(self.images, np.flatnonzero(is_query), self.spread)
        matches = self._index.matches_of(probes.spots, probes.image, is_searched)
        candidates = probe_candidates(self._spots, probes, matches, group, self.spread)
        candidates = candidates[candidates["rank"] < MOST_COMPARED]
        candidates["is_fitted_closely"] = True
        return candidates, compare(self.images, candidates, self.spread)

    @cached_property
    def _signatures(self) -> NDArray[np.uint8]:
        return self.scanner.signatures(self.images.ids)

    @cached_property
    def _spots(self) -> AllSpots:
        aspects = np.clip(self.images.sizes[:, 0] / self.images.sizes[:, 1], 1 / WIDEST, WIDEST)
        spots, image = self.scanner.spots(self.images.ids)
        return AllSpots(spots, image, np.sqrt(aspects, dtype=np.float32)[image])

    @cached_property
    def _index(self) -> SpotIndex:
        return SpotIndex(self._spots.spots, self._spots.image, self.spread, self._jobs)

    @property
    def _jobs(self) -> int:
        return self.scanner.run.options.jobs


def _own_threads() -> threadpool_limits:
    """The search has threads of its own. BLAS's would only compete with them, and ignore `jobs`."""
    keep_freed_memory()
    return threadpool_limits(1, user_api="blas")


def _as_links(candidates: Candidates, measures: Measures, sizes: Ints) -> SimilarLinks:
    # Of two links between one pair the first is kept, and one by pixels holds where one by look may not.
    order = np.argsort(~rules.by_pixels(measures), kind="stable")
    candidates, measures = candidates[order], measures[order]
    image, other = candidates["image"].astype(np.int64), candidates["other"].astype(np.int64)
    warps = np.where((image < other)[:, None, None], measures["warp"], inverted(measures["warp"]))
    first, second = np.minimum(image, other), np.maximum(image, other)
    return SimilarLinks(
        first,
        second,
        np.maximum(measures["likeness"], measures["texture"]).astype(np.float64).clip(0, 1).round(3),
        describe(warps, sizes[first], sizes[second]),
        np.where(rules.by_pixels(measures), Basis.PIXELS, Basis.LOOK).astype(object),
        measures["overlap"].astype(np.float64).round(2),
        warps.astype(np.float64).round(3),
    )
