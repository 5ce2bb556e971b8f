"""The search: find candidates, compare the best of each image first, and link those that a rule accepts."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from dl_split.core.columns import Bools, Ints
from dl_split.core.states import Basis
from dl_split.groups.components import components
from dl_split.groups.links import SimilarLinks
from dl_split.groups.similar import rules
from dl_split.groups.similar.alignment import IDENTITY, inverted
from dl_split.groups.similar.candidates import CANDIDATE, CROWD, Candidates
from dl_split.groups.similar.comparer import Images, compare
from dl_split.groups.similar.frames.shortlists import frame_candidates
from dl_split.groups.similar.measures import Measures, unrelated
from dl_split.groups.similar.rules import Background
from dl_split.groups.similar.spots.index import SpotIndex
from dl_split.groups.similar.spots.votes import AllSpots, spot_candidates
from dl_split.groups.similar.tasks import Spread
from dl_split.groups.similar.transform import describe
from dl_split.scan.blur import keep_freed_memory

MayJoin = Callable[[NDArray[np.int32], NDArray[np.int32], Bools], Bools]
"""Whether links between these images, by `look` or not, will join their groups."""

CLUMP = 5
"""So many copies of one picture fill each other's lists of neighbours."""
MOST_PASSES = 4
STRANGERS = 24
MOST_SHOTS = 100
"""A folder of up to this many images may well show mostly one object."""


@dataclass(frozen=True)
class Search:
    """Some distinct images, in the order of their hashes. No result depends on the number of jobs."""

    images: Images
    signatures: NDArray[np.uint8]
    spots: AllSpots
    may_join: MayJoin
    spread: Spread
    jobs: int

    def links(self, is_new: Bools, has_crowd: bool = True) -> SimilarLinks:
        """Those with a new image at one end or both. They connect what belongs together, but are not all its pairs."""
        linker, is_searched, is_query = _Linker(self), np.ones(len(is_new), bool), is_new
        for number in range(MOST_PASSES):
            candidates = self.candidates(is_searched, is_query)
            if number or not has_crowd:  # In later passes, the crowd is no longer all there.
                candidates["stands_out"] = candidates["leads"] = False
            linker.work_through(candidates)
            # A clump hides what is near it. One member stands for it, and looks again.
            is_spare, is_query = linker.clumps(is_searched, is_new)
            is_searched &= ~is_spare
            if not is_query.any():
                break
        linker.adopt_loners()
        return _as_links(linker.linked, linker.measures, self.images.sizes)

    def neighbours(self) -> SimilarLinks:
        """For the images of one chain: each with all that are near it, where `links` stops at one."""
        everything = np.ones(len(self.signatures), bool)
        candidates = self.candidates(everything, everything)
        candidates = candidates[np.unique(_pair_keys(candidates["image"], candidates["other"]), return_index=True)[1]]
        measures = compare(self.images, candidates, self.spread, looks_twice=False)
        is_near = rules.are_near(measures, self.strangers()[0])
        return _as_links(candidates[is_near], measures[is_near], self.images.sizes)

    def strangers(self) -> tuple[Measures, Measures]:
        """Random pairs, aligned and as they lie. Images are in the order of their hashes, so neighbours will do."""
        pairs = np.zeros((2, STRANGERS), CANDIDATE)
        pairs["image"] = np.linspace(0, len(self.signatures) - 2, STRANGERS)
        pairs["other"], pairs["warp"], pairs["by_spots"] = pairs["image"] + 1, IDENTITY, True
        pairs["is_pinned"][1] = True
        measures = compare(self.images, pairs.ravel(), self.spread, looks_twice=False)
        return measures[:STRANGERS], measures[STRANGERS:]

    def candidates(self, is_searched: Bools, is_query: Bools) -> Candidates:
        keep_freed_memory()
        # The search has threads of its own. BLAS's would only compete with them, and ignore `jobs`.
        with threadpool_limits(1, user_api="blas"):
            by_spots = spot_candidates(self.spots, self._index, is_searched, is_query)
            return np.concatenate(
                [by_spots, frame_candidates(self.signatures, np.flatnonzero(is_searched), is_query, self.jobs)]
            )

    @cached_property
    def _index(self) -> SpotIndex:
        return SpotIndex(self.spots.spots["look"], self.spots.image, self.spread, self.jobs)


class _Linker:
    """Holds the links made so far, and the groups that they form."""

    def __init__(self, search: Search) -> None:
        self._search = search
        self._group = np.arange(len(search.signatures))
        self._compared = np.zeros(0, np.int64)
        self.linked, self.measures, self._is_sure = np.zeros(0, CANDIDATE), unrelated(0), np.zeros(0, bool)
        self._leads = [(self.linked, self.measures)]

    def work_through(self, candidates: Candidates) -> None:
        """Go down each image's candidates, for as long as they look promising or keep being linked."""
        for by_spots in (True, False):
            goes_on = np.zeros(len(self._group), bool)
            # Where spots have proved to work for both images, their frames have little to add.
            has_partner = (np.bincount(self._group)[self._group] >= CLUMP) & (not by_spots)
            for rank in range(CROWD):
                some = candidates[(candidates["rank"] == rank) & (candidates["by_spots"] == by_spots)]
                is_idle = has_partner[some["image"]] & has_partner[some["other"]]
                is_worth_it = (some["is_promising"] | goes_on[some["image"]]) & ~is_idle
                self._judge(self._unsettled(some[is_worth_it | (some["is_promising"] & some["stands_out"])]))
                goes_on[:] = False
                goes_on[some["image"][self._group[some["image"]] == self._group[some["other"]]]] = True

    def adopt_loners(self) -> None:
        """A lead on one side alone would chain look-alikes. It may still give a lone image its one link."""
        candidates, measures = map(np.concatenate, zip(*self._leads, strict=True))
        sizes = np.bincount(self._group)[self._group]
        loner = np.where(sizes[candidates["other"]] == 1, candidates["other"], candidates["image"])
        best_first = np.argsort(-measures["texture"], kind="stable")
        chosen = best_first[np.unique(loner[best_first], return_index=True)[1]]
        chosen = chosen[sizes[loner[chosen]] == 1]
        self._link(candidates[chosen], measures[chosen], np.zeros(len(chosen), bool))

    def _unsettled(self, candidates: Candidates) -> Candidates:
        """One pair speaks for two groups. If it fails, another has its turn at the next rank."""
        candidates = candidates[np.lexsort((~candidates["leads"], ~candidates["stands_out"]))]
        pairs = _pair_keys(candidates["image"], candidates["other"]) * 2 + candidates["by_spots"]
        ends = self._group[candidates["image"]], self._group[candidates["other"]]
        chosen = np.flatnonzero((ends[0] != ends[1]) & ~np.isin(pairs, self._compared))
        chosen = chosen[np.unique(_pair_keys(*ends)[chosen], return_index=True)[1]]
        self._compared = np.append(self._compared, pairs[chosen])
        return candidates[chosen]

    def _judge(self, candidates: Candidates) -> None:
        if not len(candidates):
            return
        pairs = compare(self._search.images, candidates, self._search.spread)
        is_ahead = candidates["by_spots"] & (candidates["stands_out"] | candidates["leads"])
        is_alone = np.bincount(self._group)[self._group] == 1
        # Between two groups, a mere warped copy would chain look-alikes.
        has_loner = is_alone[candidates["image"]] | is_alone[candidates["other"]]
        is_copy = rules.one_exposure(pairs) | (rules.warped_copy(pairs) & has_loner)
        # A background can only count against a pair, and many folders never need it measured.
        is_same, is_rare = rules.same_surface(pairs, Background()), rules.rare_detail(pairs, is_ahead, Background())
        if ((is_same | is_rare) & ~is_copy).any():
            is_rare = rules.rare_detail(pairs, is_ahead, self._background)
            is_same = rules.same_surface(pairs, self._background or Background())
        is_linked = is_copy | is_same | (is_rare & candidates["stands_out"])
        is_linked |= rules.next_frame(pairs, candidates) | rules.plain_picture(pairs, candidates)
        self._leads.append((candidates[is_rare & ~is_linked], pairs[is_rare & ~is_linked]))
        is_sure = is_copy | is_same | (pairs["distance"] <= rules.IDENTICAL)
        self._link(candidates[is_linked], pairs[is_linked], is_sure[is_linked])

    def _link(self, candidates: Candidates, measures: Measures, is_sure: Bools) -> None:
        self.linked, self.measures = np.append(self.linked, candidates), np.append(self.measures, measures)
        self._is_sure = np.append(self._is_sure, is_sure)
        joined = candidates[self._search.may_join(candidates["image"], candidates["other"], ~rules.by_pixels(measures))]
        self._group = components(len(self._group), self._group[joined["image"]], self._group[joined["other"]])[
            self._group
        ]

    @cached_property
    def _background(self) -> Background | None:
        if len(self._group) <= 2 * CROWD:
            return None
        aligned, pinned = self._search.strangers()
        # Nearly all pairs share a background. What only some share may be shots of one part.
        anywhere, in_place = (max(float(np.quantile(each["evidence"], 0.25)), 0) for each in (aligned, pinned))
        texture, mismatch = (float(np.median(aligned[name]).clip(0, 1)) for name in ("texture", "mismatch"))
        return Background(texture, mismatch, anywhere * (len(self._group) > MOST_SHOTS), max(in_place - anywhere, 0))

    def clumps(self, is_searched: Bools, is_new: Bools) -> tuple[Bools, Bools]:
        """The spare members of each large set of sure copies, and the one member that stays."""
        ends = self.linked["image"], self.linked["other"]
        is_tight = (
            self._is_sure
            & (self.measures["overlap"] >= rules.MOST_OF_THE_FRAME)
            & (self._group[ends[0]] == self._group[ends[1]])
        )
        clump = components(len(is_new), ends[0][is_tight], ends[1][is_tight])
        is_spare = is_searched & (np.bincount(clump[is_searched], minlength=len(clump))[clump] >= CLUMP)
        # Only a new image may look for links, so it is a new one that stays: the one that has made the most.
        members, stays = np.flatnonzero(is_spare & is_new), np.zeros(len(is_new), bool)
        members = members[np.argsort(-np.bincount(np.append(*ends), minlength=len(stays))[members], kind="stable")]
        stays[members[np.unique(clump[members], return_index=True)[1]]] = True
        return is_spare & ~stays, stays


def _as_links(candidates: Candidates, measures: Measures, sizes: Ints) -> SimilarLinks:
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


def _pair_keys(one: NDArray[np.integer], other: NDArray[np.integer]) -> Ints:
    return np.asarray(np.minimum(one, other).astype(np.int64) << 31 | np.maximum(one, other))
