"""What many images have behind their subjects, such as a belt or a bench under a fixed camera."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from dl_split.core.columns import Bools
from dl_split.groups.similar.alignment import Warps, inverted, warp
from dl_split.groups.similar.measuring import PRE_BLUR
from dl_split.groups.similar.subjects.regions import GRID, Greys, level_of, regions_of, share_of, structure, unpainted
from dl_split.scan.blur import Stack, blur, detail, stack
from dl_split.scan.close_up import Regions

LEAST_SURFACE = 0.1
"""The share of the frame's rim in which the images must have one surface."""
HARSH = 5
_SIDE = 2 * GRID
_ROUNDING = 0.02
_RIM = np.pad(np.zeros((GRID - 2 * (GRID // 5),) * 2, bool), GRID // 5, constant_values=True)


@dataclass(frozen=True, slots=True)
class _Views:
    """Some images, laid into a backdrop's frame."""

    warps: Warps
    detail: Stack
    """At even contrast."""
    energy: Stack
    """Without that of straight lines, such as the streaks that fill an augmented copy's corners."""
    is_inside: Bools
    is_seen: Bools
    """Inside the image, and not painted over."""

    @classmethod
    def of(cls, greys: Greys, warps: Warps) -> Self:
        fine = detail(warp(stack(greys, PRE_BLUR, _SIDE), warps, _SIDE)[0], 1.3)
        # The window is small, so that a part's outline does not drown the surface beside it.
        gain = blur((blur(fine * fine, 0.6, GRID) + _ROUNDING) ** -0.5, 0.5, _SIDE)
        clear, shared = warp(unpainted(greys), warps, GRID)
        return cls(warps, fine * gain, structure(fine)[1], shared > 0, clear * shared > 0.98)

    def agreement(self, common: Stack) -> Stack:
        both, own, expected = (blur(each, 1.2, GRID) for each in (self.detail * common, self.detail**2, common**2))
        return np.asarray(both / np.sqrt(own * expected + 1e-6))


@dataclass(frozen=True, slots=True)
class Backdrop:
    """In the frame of one of its images. The warps lead from there into the others."""

    detail: Stack
    """What most of the images have, at even contrast. It fades where they differ."""
    is_stage: Bools
    """Where most of them have a surface of their own, however faint."""
    contrast: float
    """The energy of a usual image, in its median place."""

    @classmethod
    def of(cls, greys: Greys, warps: Warps) -> Self | None:
        """None if they share no surface, or share everything, as the copies of one picture do."""
        views = _Views.of(greys, warps)
        common = _median(views.detail, views.is_seen.repeat(2, axis=1).repeat(2, axis=2))
        agreement = _median(views.agreement(common), views.is_seen)
        own = _median(views.energy, views.is_seen) * (1 - agreement**2)
        backdrop = cls(
            common, (agreement < 0.6) & (own > 1.5 * _noise(own)), float(np.median(level_of(views.energy, 0.5)))
        )
        energy, all_round = structure(common)
        # Parts of one design share their edges too, and the middle of the frame.
        is_surface = (agreement > 0.7) & (all_round > 0.12 * energy)
        if is_surface[:, _RIM].mean() < LEAST_SURFACE:
            return None
        regions, is_shown = backdrop._subjects(views)
        return backdrop if np.mean(is_shown & (share_of(regions) > 0)) > 0.5 else None

    def subjects(self, greys: Greys, warps: Warps) -> tuple[Regions, Bools, Bools]:
        """What each image has in front of the backdrop, whether it shows that at all, and whether far too harshly."""
        views = _Views.of(greys, warps)
        return *self._subjects(views), level_of(views.energy, 0.5).ravel() > HARSH * self.contrast

    def _subjects(self, views: _Views) -> tuple[Regions, Bools]:
        agreement, is_expected = views.agreement(self.detail), blur(self.detail**2, 1.2, GRID) > 0.3
        own = views.energy * (1 - agreement**2)
        is_in_front = (agreement < 0.5) & (is_expected | (own > 10 * _noise(own)))
        is_subject = (views.is_inside & self.is_stage) | (views.is_seen & is_in_front)
        moved, inside = warp(is_subject.astype(np.float32), inverted(views.warps), GRID)
        is_tested = views.is_seen & is_expected
        is_shown = np.mean(is_tested & (agreement > 0.6), axis=(1, 2)) > 0.4 * is_tested.mean(axis=(1, 2)) + 0.02
        return regions_of(moved * inside > 0.5, sparsest=0.03, margin=1), is_shown


def _noise(unexplained: Stack) -> Stack:
    return level_of(unexplained, 1 / 3) + _ROUNDING


def _median(values: Stack, is_seen: Bools) -> Stack:
    """Over the pictures that show each pixel, or 0 where few do."""
    ranked, count = np.sort(np.where(is_seen, values, np.inf), axis=0), is_seen.sum(axis=0, keepdims=True)
    return np.where(count > 4, np.take_along_axis(ranked, count // 2, axis=0), 0)
