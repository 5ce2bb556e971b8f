"""Measuring a batch of pairs: lay one thumbnail over the other, and try again where they agree less than they might."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from dl_split.core.columns import Bools, Ints
from dl_split.groups.similar.alignment import Warps, align, correlation, warp
from dl_split.groups.similar.bending import bent
from dl_split.groups.similar.candidates import Candidates
from dl_split.groups.similar.close_fit import closely_fitted
from dl_split.groups.similar.images import Images
from dl_split.groups.similar.measures import LEAST_LIKENESS, Measures, unrelated
from dl_split.groups.similar.surfaces import ROUGH, Columns, compared, in_one_tone
from dl_split.scan.blur import Stack, stack
from dl_split.scan.close_up import CELLS, kept_in
from dl_split.scan.paint import is_paint, subdued
from dl_split.scan.thumbnail import Thumbnail

PRE_BLUR = 0.55
"""Removes what is too fine to survive resampling."""
_PULL = 1.5
"""Pixels by which a fit must move a warp to change what is measured."""


def measure(ones: Images, others: Images, warps: Warps, sides: tuple[int, int], candidates: Candidates) -> Measures:
    """Compare pairs at the first of `sides`. Either all of them are fitted closely, or none."""
    batch = _Batch(ones, others, sides, candidates)
    warps = batch.prepared(warps)
    batch.fit_and_compare(warps)
    batch.retry_as_the_spots_had_it(warps)
    batch.retry_in_one_tone()
    if not ones.are_close_ups:
        batch.retry_bent()
    return batch.measures


class _Batch:
    def __init__(self, ones: Images, others: Images, sides: tuple[int, int], candidates: Candidates) -> None:
        self._ones, self._others, self._side, self._candidates = ones, others, sides[0], candidates
        self._is_close = bool(candidates["is_fitted_closely"][0])
        first, second = ones.thumbnails_with(others)
        self._fixed = stack([one.grey for one in first], PRE_BLUR, sides[0])
        self._moving = stack([one.grey for one in second], PRE_BLUR, sides[1])
        self.measures = unrelated(len(first))
        self.measures["recoloured"] = _recoloured(first, second)

    def prepared(self, warps: Warps) -> Warps:
        """A warp that comes from the whole frames may be off by several pixels."""
        if self._is_close:
            return closely_fitted(self._fixed, self._moving, warps)
        if len(rough := np.flatnonzero(~self._candidates["by_spots"])) and self._side > 24:
            warps = warps.copy()
            warps[rough] = align(self._fixed[rough], self._moving[rough], warps[rough], 24, 6)[0]
        return warps

    def fit_and_compare(self, warps: Warps) -> None:
        candidates, measures = self._candidates, self.measures
        fixed, moving = (subdued(each, is_paint(each)) for each in (self._fixed, self._moving))
        better, likeness = align(fixed, moving, warps, min(48, self._side), 1 if self._is_close else 4)
        # An outline that is dark in one and light in the other misleads the fit, but not the many spots inside it.
        is_aligned = likeness >= LEAST_LIKENESS * np.where(candidates["has_many_votes"], 2, 1)
        is_pinned = candidates["is_pinned"] | self._is_close
        is_aligned &= ~is_pinned
        measures["warp"], measures["likeness"] = np.where(is_aligned[:, None, None], better, warps), likeness
        is_hopeful = is_aligned & (candidates["by_spots"] | (likeness >= 1.5 * LEAST_LIKENESS))
        if len(rows := np.flatnonzero(is_hopeful | candidates["has_many_votes"] | is_pinned)):
            self._take(rows, compared(*self._laid_over(rows, measures["warp"])))

    def retry_as_the_spots_had_it(self, warps: Warps) -> None:
        """The edge of a box or of a smeared border can pull the fit away."""
        candidates, measures = self._candidates, self.measures
        is_pulled = abs(measures["warp"] - warps).sum(axis=2).max(axis=1) * self._side / 2 > _PULL
        is_pulled &= candidates["leads"] & (measures["texture"] < 0.6) & (measures["evidence"] > 4)
        if len(rows := np.flatnonzero(is_pulled & candidates["by_spots"])):
            retried = compared(*self._laid_over(rows, warps)) | {"warp": warps[rows]}
            to_beat = measures["texture"][rows].clip(min=0.5)
            self._take(rows, retried, retried["texture"] > to_beat)

    def retry_in_one_tone(self) -> None:
        """A steep curve, as from equalising a part on a plain ground, changes contrast even within a cell."""
        measures = self.measures
        is_poor = (measures["texture"] < 0.4) | (measures["mismatch"] > 0.15)
        measures["is_retoned"] &= is_poor & (measures["likeness"] >= LEAST_LIKENESS) & (measures["evidence"] > 3)
        if len(rows := np.flatnonzero(measures["is_retoned"])):
            retried = compared(*in_one_tone(*self._laid_over(rows, measures["warp"])))
            has_helped: Bools = retried["mismatch"] < 0.7 * measures["mismatch"][rows]
            self._take(rows, retried, has_helped)
            # No one curve undoes the equalising of three colours.
            is_far_off: Bools = (measures["mismatch"] > 0.3) & (measures["likeness"] >= 1.5 * LEAST_LIKENESS)
            measures["is_retoned"][rows] = has_helped | is_far_off[rows]

    def retry_bent(self) -> None:
        self.measures["is_bent"] = _may_have_parallax(self.measures, self._candidates)
        if len(rows := np.flatnonzero(self.measures["is_bent"])):
            one, other, shared = self._laid_over(rows, self.measures["warp"])
            retried = compared(one, bent(one, other, shared), shared)
            self._take(rows, {"bent_texture": retried["texture"], "bent_mismatch": retried["mismatch"]})

    def _laid_over(self, rows: Ints, warps: Warps) -> tuple[Stack, Stack, Stack]:
        """The two pictures of some pairs, and what they share."""
        side, onto = self._side, warps[rows]
        moved, shared = warp(self._moving, onto, side, rows)
        if self._ones.regions is not None and self._others.regions is not None:
            own, theirs = kept_in(self._ones.regions[rows], side), kept_in(self._others.regions[rows], CELLS)
            shared *= (own > 0.5) & (warp(theirs, onto, side)[0] > 0.5)
            self.measures["common"][rows] = shared.sum(axis=(1, 2)) / (own.sum(axis=(1, 2)) + 1)
        return self._fixed[rows], moved, shared

    def _take(self, rows: Ints, found: Columns, is_better: Bools | slice = slice(None)) -> None:
        for name, values in found.items():
            self.measures[name][rows[is_better]] = values[is_better]


def _may_have_parallax(pairs: Measures, candidates: Candidates) -> Bools:
    """Two unedited pictures have the same spots and shapes, but their surfaces differ by more than noise."""
    texture = pairs["texture"]
    has_spots = candidates["has_many_votes"] | (candidates["leads"] & (texture >= 0.4))
    has_shapes = (pairs["likeness"] >= 2 * LEAST_LIKENESS) & (pairs["outline"] <= 0.12) & ~pairs["is_edited"]
    is_rough = (pairs["mismatch"] > ROUGH / 2) & (np.maximum(pairs["residue"], pairs["conflict"]) > 1)
    is_in_doubt = (texture > 0.2) & ((texture < 0.65) | ~candidates["stands_out"])
    return np.asarray(has_spots & has_shapes & is_rough & is_in_doubt)


def _recoloured(first: Sequence[Thumbnail], second: Sequence[Thumbnail]) -> NDArray[np.bool_]:
    """Whether both are coloured, in other hues. A grey copy of a colour image doesn't count."""
    one, other = (_chroma(half) for half in (first, second))
    are_coloured = np.minimum(abs(one).max(axis=(1, 2)), abs(other).max(axis=(1, 2))) > 12
    return np.asarray(are_coloured & (correlation(one, other) < 0.8))


def _chroma(thumbnails: Sequence[Thumbnail]) -> NDArray[np.float32]:
    """Sorted in each channel, so that where a colour lies does not matter."""
    channels = np.array([each.colour.reshape(-1, 3).T for each in thumbnails], np.float32)
    return np.sort(channels - channels.mean(axis=1, keepdims=True))
