"""Comparing the best candidates of each image first, and linking those that a rule accepts."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from dl_split.core.columns import Bools, Floats, Ints, any_in_group
from dl_split.groups.components import components
from dl_split.groups.similar import rules
from dl_split.groups.similar.candidates import CANDIDATE, CROWD, Candidates, ends_of, pair_keys
from dl_split.groups.similar.comparer import compare, strangers
from dl_split.groups.similar.images import Images
from dl_split.groups.similar.measures import LEAST_LIKENESS, Measures, unrelated
from dl_split.groups.similar.rules import Background
from dl_split.groups.similar.subjects.close_ups import CloseUps
from dl_split.groups.similar.tasks import Spread

MayJoin = Callable[[NDArray[np.integer], NDArray[np.integer], Bools], Bools]
"""Whether links between these images, by `look` or not, will join their groups."""

HEAD_START = 3
"""The ranks of candidates by spots that are judged before the first by frames."""
CLUMP = 5
"""So many copies of one picture fill each other's lists of neighbours."""
MOST_SHOTS = 100
"""A folder of up to this many images may well show mostly one object."""


class Linker:
    """Holds the links made so far, and the groups that they form."""

    def __init__(self, images: Images, may_join: MayJoin, spread: Spread) -> None:
        self._images, self._may_join, self._spread = images, may_join, spread
        self.close_ups: CloseUps | None = None
        """Once they are set, they may refute a link."""
        self.shortlists = np.zeros(0, CANDIDATE)
        """The first candidates by spots, most of which are never compared."""
        self.group = np.arange(len(images))
        self._compared, self._has_another_exposure = np.zeros(0, np.int64), np.zeros(len(images), bool)
        self.linked, self.measures, self._is_sure = np.zeros(0, CANDIDATE), unrelated(0), np.zeros(0, bool)
        self._misfits = np.zeros(0, np.int64)
        self._leads = [(self.linked, self.measures)]
        self.elusive = np.zeros(0, CANDIDATE)
        """The pairs of close-ups that share many spots, but are not plainly of one rigid thing."""
        self.augmented = 0
        """How many copies were found that are turned or scaled beyond doubt."""

    def take_over(self, linked: Candidates, measures: Measures) -> None:
        """Links that another search has made."""
        self._link(linked, measures, np.zeros(len(linked), bool))

    def work_through(self, candidates: Candidates) -> None:
        """Go down each image's candidates, for as long as they look promising or keep being linked."""
        # Each round waits for the last, so the two kinds share most of theirs.
        turn = candidates["rank"] + HEAD_START * ~candidates["by_spots"]
        goes_on = np.zeros((2, len(self.group)), bool)
        for number in range(CROWD + HEAD_START):
            if number <= HEAD_START:
                # Where spots have proved to work for both images, their frames have little to add.
                has_partners = self._sizes >= CLUMP
            some = candidates[turn == number]
            (image, other), kind = ends_of(some), some["by_spots"].astype(np.intp)
            is_idle = ~some["by_spots"] & has_partners[image] & has_partners[other]
            is_worth_it = (some["is_promising"] | goes_on[kind, image]) & ~is_idle
            self._judge(self._unsettled(some[is_worth_it | (some["is_promising"] & some["stands_out"])]))
            goes_on[:] = False
            is_joined: Bools = self.group[image] == self.group[other]
            goes_on[kind[is_joined], image[is_joined]] = True

    def adopt_best(self, candidates: Candidates, pairs: Measures) -> Ints:
        """Link each image to the best of its candidates, if no other group comes near that. Returns which were."""
        weight = rules.weight_of(pairs)
        order = np.lexsort((-weight, ends_of(candidates)[0]))
        candidates, pairs, weight = candidates[order], pairs[order], weight[order]
        image, other = ends_of(candidates)
        _, best, owner = np.unique(image, return_index=True, return_inverse=True)
        group, runner_up = self.group[other], np.zeros(len(best))
        is_rival: Bools = group != group[best][owner]
        np.maximum.at(runner_up, owner, weight * is_rival)
        candidates, pairs = candidates[best], pairs[best]
        hold: Floats = self.clusters()[1][image[best]]
        is_linked = rules.best_by_far(pairs, runner_up, hold) & ~self._are_in_series(candidates)
        self.take_over(candidates[is_linked], pairs[is_linked])
        adopted: Ints = image[best][is_linked]
        return adopted

    def clusters(self) -> tuple[Ints, Floats]:
        """What firm links alone would join, and for each image the weight of the best other link of its cluster."""
        ends, is_firm = ends_of(self.linked), rules.is_firm(self.measures)
        cluster, hold = components(len(self.group), *ends[:, is_firm]), np.zeros(len(self.group))
        one, other = cluster[ends]
        weight: Floats = rules.weight_of(self.measures) * (one != other)
        for end in (one, other):
            np.maximum.at(hold, end, weight)
        return cluster, hold[cluster]

    def plausible(self) -> Candidates:
        """The shortlists, without the pairs that have few votes and proved not to lie on each other at all."""
        return self.shortlists.compress(~np.isin(pair_keys(*ends_of(self.shortlists)), self._misfits))

    def adopt_loners(self) -> None:
        """A lead on one side alone would chain look-alikes. It may still give a lone image its one link."""
        candidates, measures = map(np.concatenate, zip(*self._leads, strict=True))
        is_alone, (image, other) = self.is_alone, ends_of(candidates)
        loner = np.where(is_alone[other], other, image)
        has_loner, best_first = is_alone[loner], np.argsort(-measures["texture"], kind="stable")
        chosen = best_first[np.unique(loner[best_first], return_index=True)[1]]
        chosen = chosen[has_loner[chosen]]
        self._link(candidates[chosen], measures[chosen], np.zeros(len(chosen), bool))

    def _unsettled(self, candidates: Candidates) -> Candidates:
        """One pair speaks for two groups. If it fails, another has its turn at the next rank."""
        candidates = candidates[np.lexsort((~candidates["leads"], ~candidates["stands_out"]))]
        ends, kind = ends_of(candidates), candidates["by_spots"]
        pairs, groups = pair_keys(*ends) * 2 + kind, self.group[ends]
        chosen = np.flatnonzero(groups[0] != groups[1])
        chosen = chosen[~np.isin(pairs[chosen], self._compared)]
        chosen = chosen[np.unique((pair_keys(*groups) * 2 + kind)[chosen], return_index=True)[1]]
        self._compared = np.append(self._compared, pairs[chosen])
        return candidates[chosen]

    def _judge(self, candidates: Candidates) -> None:
        if not len(candidates):
            return
        pairs = compare(self._images, candidates, self._spread)
        is_misfit: Bools = (pairs["likeness"] < LEAST_LIKENESS) & candidates["by_spots"] & ~candidates["has_many_votes"]
        self._misfits = np.append(self._misfits, pair_keys(*ends_of(candidates)).compress(is_misfit))
        may_speak = self._may_speak(candidates, pairs)
        is_copy = rules.one_exposure(pairs) | (rules.warped_copy(pairs) & may_speak)
        stands_out = candidates["stands_out"] | (rules.is_striking(pairs) & may_speak)
        is_ahead = candidates["by_spots"] & (stands_out | candidates["leads"])
        is_ahead &= ~rules.one_design(pairs, candidates)
        # A background can only count against a pair, and many folders never need it measured.
        is_same, is_rare = rules.same_surface(pairs, Background()), rules.rare_detail(pairs, is_ahead, Background())
        is_moved = rules.other_viewpoint(pairs, Background())
        if ((is_same | is_rare | is_moved) & ~is_copy).any():
            is_moved = rules.other_viewpoint(pairs, self._background)
            is_rare = rules.rare_detail(pairs, is_ahead, self._background)
            is_same = rules.same_surface(pairs, self._background or Background())
        is_linked = is_copy | is_same | is_moved | (is_rare & stands_out & ~rules.is_a_relative(pairs, candidates))
        if self._images.are_close_ups:
            self.elusive = np.append(self.elusive, candidates[rules.is_elusive(pairs, candidates, is_linked)])
        else:
            is_linked |= rules.next_frame(pairs, candidates) | rules.plain_picture(pairs, candidates)
        is_refuted = self._refuted(candidates, pairs, is_linked | is_rare)
        is_linked, is_lead = is_linked & ~is_refuted, is_rare & ~is_linked & ~is_refuted
        self._leads.append((candidates[is_lead], pairs[is_lead]))
        is_sure = is_copy | is_same | (pairs["distance"] <= rules.IDENTICAL)
        self._link(candidates[is_linked], pairs[is_linked], is_sure[is_linked])
        self.augmented += int(np.count_nonzero(is_linked & is_sure & rules.is_augmented(pairs)))

    def _may_speak(self, candidates: Candidates, pairs: Measures) -> Bools:
        """Whether a pair that is merely warped or striking may join its groups. It always may if one is alone."""
        has_loner: Bools = self.is_alone[ends_of(candidates)].any(axis=0)
        return has_loner | (rules.is_weighty(pairs) & ~self._are_in_series(candidates))

    def _are_in_series(self, candidates: Candidates) -> Bools:
        """Both groups hold several exposures. Editing hides what tells such apart, so a copy would only chain them."""
        is_in_series = any_in_group(self._has_another_exposure, self.group)
        return np.asarray(is_in_series[ends_of(candidates)].all(axis=0))

    def _refuted(self, candidates: Candidates, pairs: Measures, is_alike: Bools) -> Bools:
        """The pairs that agree in nothing but a backdrop or a shape."""
        if self._images.are_close_ups:
            return rules.is_too_slight(pairs)
        is_refuted = is_alike & ~rules.is_beyond_doubt(pairs) & self._are_staged(candidates)
        if self.close_ups and is_refuted.any():
            is_refuted[is_refuted] = self.close_ups.differ(candidates[is_refuted], pairs[is_refuted], self._spread)
        return is_refuted

    def _are_staged(self, candidates: Candidates) -> Bools:
        return self.close_ups.are_staged(candidates) if self.close_ups else np.zeros(len(candidates), bool)

    def _link(self, candidates: Candidates, measures: Measures, is_sure: Bools) -> None:
        self.linked, self.measures = np.append(self.linked, candidates), np.append(self.measures, measures)
        self._is_sure = np.append(self._is_sure, is_sure)
        image, other = ends = ends_of(candidates)
        self._has_another_exposure[image[rules.are_two_exposures(measures)]] = True
        joined = self.group[ends[:, self._may_join(image, other, ~rules.by_pixels(measures))]]
        self.group = components(len(self.group), *joined)[self.group]

    @property
    def is_alone(self) -> Bools:
        return np.asarray(self._sizes == 1)

    @property
    def _sizes(self) -> Ints:
        """Of each image's group."""
        return np.bincount(self.group)[self.group]

    @cached_property
    def _background(self) -> Background | None:
        if len(self.group) <= 2 * CROWD:
            return None
        aligned, pinned = strangers(self._images, self._spread)
        # Nearly all pairs share a background. What only some share may be shots of one part.
        anywhere, in_place = (max(float(np.quantile(each["evidence"], 0.25)), 0) for each in (aligned, pinned))
        texture = float(np.median(aligned["texture"]).clip(0, 1))
        return Background(texture, anywhere * (len(self.group) > MOST_SHOTS), max(in_place - anywhere, 0))

    def clumps(self, is_searched: Bools, is_new: Bools) -> tuple[Bools, Bools]:
        """The spare members of each large set of sure copies, and the one member that stays."""
        ends = ends_of(self.linked)
        one, other = self.group[ends]
        is_tight = self._is_sure & (self.measures["overlap"] >= rules.MOST_OF_THE_FRAME) & (one == other)
        clump = components(len(is_new), *ends[:, is_tight])
        is_spare = is_searched & (np.bincount(clump[is_searched], minlength=len(clump))[clump] >= CLUMP)
        # Only a new image may look for links, so it is a new one that stays: the one that has made the most.
        members, stays = np.flatnonzero(is_spare & is_new), np.zeros(len(is_new), bool)
        links: Ints = np.bincount(ends.ravel(), minlength=len(stays))[members]
        members = members[np.argsort(-links, kind="stable")]
        _, first = np.unique(clump[members], return_index=True)
        stays[members[first]] = True
        return is_spare & ~stays, stays
