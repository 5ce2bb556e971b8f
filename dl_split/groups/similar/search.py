"""The search: find candidates, and have the linker work through them. Close-ups come first, where there are any."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from dl_split.core.columns import Bools, Ints
from dl_split.core.states import Basis
from dl_split.groups.links import SimilarLinks
from dl_split.groups.similar import rules
from dl_split.groups.similar.alignment import inverted
from dl_split.groups.similar.candidates import Candidates, pair_keys
from dl_split.groups.similar.catalogue import Catalogue
from dl_split.groups.similar.comparer import compare, strangers
from dl_split.groups.similar.last_resort import Closer, LastResort
from dl_split.groups.similar.linker import Linker, MayJoin
from dl_split.groups.similar.measures import Measures
from dl_split.groups.similar.subjects.close_ups import CloseUps
from dl_split.groups.similar.subjects.finder import Found, Subjects, find_subjects
from dl_split.groups.similar.suspects import looking_edited, suspects
from dl_split.groups.similar.transform import describe
from dl_split.scan.blur import keep_freed_memory

MOST_PASSES = 4


@dataclass(frozen=True)
class Search:
    """Of some distinct images, in the order of their hashes. No result depends on the number of jobs."""

    catalogue: Catalogue
    may_join: MayJoin

    def links(self, is_new: Bools, has_crowd: bool = True) -> SimilarLinks:
        """Those with a new image at one end or both. They connect what belongs together, but are not all its pairs."""
        with _own_threads():
            linker = self._linker(is_new, has_crowd)
        return _as_links(linker.linked, linker.measures, self.catalogue.images.sizes)

    def neighbours(self) -> SimilarLinks:
        """For the images of one chain: each with all that are near it, where `links` stops at one."""
        catalogue, images, spread = self.catalogue, self.catalogue.images, self.catalogue.spread
        everything = np.ones(len(images), bool)
        with _own_threads():
            by_spots = catalogue.by_spots(catalogue.matches(everything, everything), everything)
            candidates = np.concatenate([by_spots, *catalogue.by_frames(everything, everything)])
        candidates = candidates[np.unique(pair_keys(candidates["image"], candidates["other"]), return_index=True)[1]]
        measures = compare(images, candidates, spread, looks_twice=False)
        is_near = rules.are_near(measures, strangers(images, spread)[0])
        return _as_links(candidates[is_near], measures[is_near], images.sizes)

    def _linker(self, is_new: Bools, has_crowd: bool) -> Linker:
        catalogue, images, spread = self.catalogue, self.catalogue.images, self.catalogue.spread
        linker = Linker(images, self.may_join, spread)
        is_searched, is_query = np.ones(len(is_new), bool), is_new
        for number in range(MOST_PASSES):
            matches = catalogue.matches(is_searched, is_query)
            by_spots, by_frames = catalogue.by_spots(matches, is_query), catalogue.by_frames(is_searched, is_query)
            if number == 0:
                linker.shortlists = by_spots
            if number == 0 and not images.are_close_ups:
                found = find_subjects(images, catalogue.spots, matches, is_new, spread)
                del matches
                closer = list(self._look_closer(found, linker, is_new, has_crowd))
            candidates = np.concatenate([by_spots, *by_frames])
            if number or not has_crowd:  # In later passes, the crowd is no longer all there.
                candidates["stands_out"] = candidates["leads"] = False
            linker.work_through(candidates)
            # A clump hides what is near it. One member stands for it, and looks again.
            is_spare, is_query = linker.clumps(is_searched, is_new)
            is_searched &= ~is_spare
            if not is_query.any():
                break
        if has_crowd and not images.are_close_ups:
            is_edited = looking_edited(images, linker, is_new, found)
            last_resort = LastResort(catalogue, linker, is_searched, is_edited, closer)
            for some in suspects(images, linker, is_new, is_edited):
                last_resort.search_for(some)
        linker.adopt_loners()
        return linker

    def _look_closer(self, found: Found, linker: Linker, is_new: Bools, has_crowd: bool) -> Iterator[Closer]:
        """Start the linker off with what the close-ups show."""
        if closer := self._among_close_ups(found.subjects, is_new, has_crowd):
            close_ups, theirs = closer
            linker.take_over(*close_ups.between_images(theirs.linked, theirs.measures))
            linker.close_ups = close_ups.without_films(theirs.elusive, is_new)
            linker.augmented += theirs.augmented
            yield Closer(close_ups, self._catalogue_of(close_ups), theirs.shortlists, is_new)
        # Two usual images have nothing more to show when equalised, but the flaws of their camera.
        is_harsh = found.is_harsh(len(is_new))
        if closer := self._among_close_ups(found.equalised, is_new & (is_harsh | is_harsh[~is_new].any()), has_crowd):
            close_ups, theirs = closer
            linked, measures = close_ups.between_images(theirs.linked, theirs.measures)
            is_kept = is_harsh[linked["image"]] | is_harsh[linked["other"]]
            linker.take_over(linked[is_kept], measures[is_kept])
            yield Closer(close_ups, self._catalogue_of(close_ups), theirs.shortlists, is_harsh)

    def _among_close_ups(self, subjects: Subjects, is_new: Bools, has_crowd: bool) -> tuple[CloseUps, Linker] | None:
        """They are searched like any other images."""
        if not is_new[subjects["image"]].any():
            return None
        whole = self.catalogue
        close_ups = CloseUps.of(whole.images, subjects, whole.scanner.run.cache, whole.spread)
        if len(rows := close_ups.rows) < 2:
            return None

        def may_join(one: NDArray[np.integer], other: NDArray[np.integer], by_look: Bools) -> Bools:
            return self.may_join(rows[one], rows[other], by_look)

        return close_ups, Search(self._catalogue_of(close_ups), may_join)._linker(is_new[rows], has_crowd)

    def _catalogue_of(self, close_ups: CloseUps) -> Catalogue:
        """A new one each time, so that no spots stay in memory which nothing may ask for again."""
        return replace(self.catalogue, images=close_ups.images)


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
