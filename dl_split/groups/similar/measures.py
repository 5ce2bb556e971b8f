"""What is measured on two thumbnails, once one is laid over the other.

Parts of one kind share their edges, but not the surface between. So most measures mute the edges. They are taken
cell by cell, so that neither a change of tone nor a local difference spoils the whole.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from dl_split.core.columns import Bools, Ints
from dl_split.groups.similar.alignment import Warps, align, correlation, inner, slopes, warp
from dl_split.groups.similar.bending import bent
from dl_split.groups.similar.candidates import Candidates
from dl_split.groups.similar.close_fit import closely_fitted
from dl_split.groups.similar.images import Images
from dl_split.scan.blur import Stack, blur, detail, stack
from dl_split.scan.close_up import CELLS, kept_in
from dl_split.scan.paint import clear_of, is_paint, smoothed_over, subdued
from dl_split.scan.thumbnail import Thumbnail

MEASURES = np.dtype(
    [
        ("warp", np.float32, (2, 3)),
        # The correlation of all detail at even contrast, which is a link's strength.
        ("likeness", np.float32),
        # One minus the correlation with nothing muted: of fine and middle detail, and of coarse detail.
        ("distance", np.float32),
        ("outline", np.float32),
        # The correlation of the finest surface, and by how many standard deviations it is beyond chance.
        ("texture", np.float32),
        ("evidence", np.float32),
        # One minus the correlation of the surface, in the median cell.
        ("mismatch", np.float32),
        # Texture and mismatch again, for the few pairs that were also bent onto each other.
        ("is_bent", np.bool_),
        ("bent_texture", np.float32),
        ("bent_mismatch", np.float32),
        # How much the surface differs, as a multiple of what noise explains: in the median cell, and in the worst few.
        ("residue", np.float32),
        ("conflict", np.float32),
        # The share of the cells in which each has a surface, but not the same one.
        ("foreign", np.float32),
        # For close-ups, how much of the one's subject lies on the other's.
        ("common", np.float32),
        # Detail fills the frame, though it may all run one way.
        ("is_busy", np.bool_),
        # A plain ground was left out, and with it most of the frame.
        ("is_mostly_plain", np.bool_),
        # One has paint, or is far sharper or harsher than the other.
        ("is_edited", np.bool_),
        ("recoloured", np.bool_),
        # They agree poorly, and a steep curve of tone may be why.
        ("is_retoned", np.bool_),
        # The comparer fills in the rest. `grain` is 0 unless there was a second look.
        ("overlap", np.float32),
        ("is_small", np.bool_),
        ("could_be_reshot", np.bool_),
        ("is_resampled", np.bool_),
        ("is_distorted", np.bool_),
        ("grain", np.float32),
    ]
)
Measures = NDArray[np.void]
Columns = dict[str, NDArray[np.float32 | np.bool_]]

PRE_BLUR = 0.55
"""Removes what is too fine to survive resampling."""
CELL = 8
_PIXELS_OF_ENERGY = 30
"""A pixel of even texture adds about a thirtieth to a surface's energy; one on an edge or a flat adds nothing."""
_FINE = 13
"""The energy of slopes over that of detail, in a surface whose features are a few pixels wide."""
_ROUGH = 0.02
"""A mismatch that resampling does not explain."""
_PLAIN = 0.02
"""The square of a contrast that is little more than what rounding to whole grey levels leaves."""
_PULL = 1.5
"""Pixels by which a fit must move a warp to change what is measured."""
LEAST_LIKENESS = 0.3
"""Below this a pair is given up."""


def unrelated(count: int) -> Measures:
    """The measures of pairs that have nothing in common."""
    measures = np.zeros(count, MEASURES)
    measures["distance"] = measures["outline"] = measures["mismatch"] = measures["foreign"] = 1
    measures["residue"] = measures["conflict"] = np.inf
    return measures


def measure(
    ones: Images,
    others: Images,
    warps: Warps,
    sides: tuple[int, int],
    candidates: Candidates,
) -> Measures:
    """Compare pairs at the first of `sides`. A warp that comes from the whole frames may be off by several pixels."""
    first, second = ones.thumbnails_with(others)
    fixed = stack([one.grey for one in first], PRE_BLUR, sides[0])
    moving = stack([one.grey for one in second], PRE_BLUR, sides[1])
    if not candidates["by_spots"][0] and sides[0] > 24:
        warps, _ = align(fixed, moving, warps, 24, 6)
    if is_close := candidates["is_fitted_closely"][0]:
        warps = closely_fitted(fixed, moving, warps)
    measures = unrelated(len(first))
    unpainted = subdued(fixed, is_paint(fixed)), subdued(moving, is_paint(moving))
    better, likeness = align(*unpainted, warps, min(48, sides[0]), 1 if is_close else 4)
    # An outline that is dark in one and light in the other misleads the fit, but not the many spots inside it.
    is_aligned = likeness >= LEAST_LIKENESS * np.where(candidates["has_many_votes"], 2, 1)
    is_pinned = candidates["is_pinned"] | is_close
    is_aligned &= ~is_pinned
    measures["warp"], measures["likeness"] = np.where(is_aligned[:, None, None], better, warps), likeness
    is_hopeful = is_aligned & (candidates["by_spots"] | (likeness >= 1.5 * LEAST_LIKENESS))

    def laid_over(rows: Ints, onto: Warps) -> tuple[Stack, Stack, Stack]:
        moved, shared = warp(moving, onto, sides[0], rows)
        if ones.regions is not None and others.regions is not None:
            own, theirs = kept_in(ones.regions[rows], sides[0]), kept_in(others.regions[rows], CELLS)
            shared *= (own > 0.5) & (warp(theirs, onto, sides[0])[0] > 0.5)
            measures["common"][rows] = shared.sum(axis=(1, 2)) / (own.sum(axis=(1, 2)) + 1)
        return fixed[rows], moved, shared

    def take(rows: Ints, found: Columns, is_better: Bools | slice = slice(None)) -> None:
        for name, values in found.items():
            measures[name][rows[is_better]] = values[is_better]

    if len(kept := np.flatnonzero(is_hopeful | candidates["has_many_votes"] | is_pinned)):
        take(kept, _compared(*laid_over(kept, measures["warp"][kept])))
    # The edge of a box or of a smeared border can pull the fit away from where the spots had it right.
    is_pulled = abs(measures["warp"] - warps).sum(axis=2).max(axis=1) * sides[0] / 2 > _PULL
    is_pulled &= candidates["leads"] & (measures["texture"] < 0.6) & (measures["evidence"] > 4)
    if len(again := np.flatnonzero(is_pulled & candidates["by_spots"])):
        retried = _compared(*laid_over(again, warps[again])) | {"warp": warps[again]}
        to_beat = measures["texture"][again].clip(min=0.5)
        take(again, retried, retried["texture"] > to_beat)
    # A steep curve, as from equalising a part on a plain ground, changes contrast even within a cell.
    is_poor = (measures["texture"] < 0.4) | (measures["mismatch"] > 0.15)
    measures["is_retoned"] &= is_poor & (measures["likeness"] >= LEAST_LIKENESS)
    if len(again := np.flatnonzero(measures["is_retoned"])):
        retried = _compared(*_in_one_tone(*laid_over(again, measures["warp"][again])))
        retried["is_retoned"] = measures["is_retoned"][again] = retried["mismatch"] < 0.7 * measures["mismatch"][again]
        take(again, retried, retried["is_retoned"])
    measures["is_bent"] = _may_have_parallax(measures, candidates) & (not ones.are_close_ups)
    if len(again := np.flatnonzero(measures["is_bent"])):
        one, other, shared = laid_over(again, measures["warp"][again])
        retried = _compared(one, bent(one, other, shared), shared)
        take(again, {"bent_texture": retried["texture"], "bent_mismatch": retried["mismatch"]})
    measures["recoloured"] = _recoloured(first, second)
    return measures


def _may_have_parallax(pairs: Measures, candidates: Candidates) -> Bools:
    """Two unedited pictures have the same spots and shapes, but their surfaces differ by more than noise."""
    texture = pairs["texture"]
    has_spots = candidates["has_many_votes"] | (candidates["leads"] & (texture >= 0.4))
    has_shapes = (pairs["likeness"] >= 2 * LEAST_LIKENESS) & (pairs["outline"] <= 0.12) & ~pairs["is_edited"]
    is_rough = (pairs["mismatch"] > _ROUGH / 2) & (np.maximum(pairs["residue"], pairs["conflict"]) > 1)
    is_in_doubt = (texture > 0.2) & ((texture < 0.65) | ~candidates["stands_out"])
    return np.asarray(has_spots & has_shapes & is_rough & is_in_doubt)


@dataclass(frozen=True, slots=True)
class Surface:
    """The detail of aligned pairs at one scale, with its edges muted. All but the last have a value for each cell."""

    both: Stack
    energy: Stack
    """The sum of the two pictures' products, and what it would be if they were the same."""
    weights: Stack
    is_even: NDArray[np.bool_]
    """Whether the two have about as much detail."""
    area: Stack
    """The share of the cell that has a surface."""
    weight: Stack
    """For each pixel."""

    @classmethod
    def of(cls, one: Stack, other: Stack, clear: Stack, floor: float, cells: int) -> Self:
        """`clear` is at half the first scale. Contrast below `floor` is rounding, and is not magnified."""
        (across, down), side, half = slopes(one + other), one.shape[1], clear.shape[1]
        sigma = 1.0 if half < side else 1.3
        xx, yy, xy = (blur(product, sigma, half) for product in (across * across, down * down, across * down))
        xx += floor
        yy += floor
        # 1 where the detail runs in all directions, 0 on an edge.
        isotropy = np.square(4 * (xx * yy - xy * xy) / np.square(xx + yy))
        is_surface = np.square(isotropy) * clear
        weight = is_surface / (xx + yy)
        weights = blur(weight, 0.6, cells) + 1e-9
        weight = weight if half == side else blur(weight, 0.5, side)
        weighted = one * weight
        first, second, both = (
            blur(each, 0.6, cells) for each in (weighted * one, other * other * weight, weighted * other)
        )
        energy = np.sqrt(first * second) + 1e-9
        return cls(both, energy, weights, first + second < 2.5 * energy, blur(is_surface, 0.6, cells), weight)

    def excess(self, share: float, noise: Stack) -> Stack:
        """Each cell's difference, as a multiple of the `noise` and of a `share` of its own contrast."""
        return np.asarray((self.energy - self.both) / (share * self.energy + noise * self.weights))


def _compared(fixed: Stack, moved: Stack, shared: Stack) -> Columns:
    side = fixed.shape[1]
    half, cells = side // 2, max(side // CELL, 4)
    kept = shared * _paint_out(fixed, moved, shared)
    clear = (blur(kept, 0.7, half) > 0.9).astype(np.float32)
    fine = detail(fixed, 1.3), detail(moved, 1.3)
    halves = blur(fixed, 0.7, half), blur(moved, 0.7, half)
    middle = detail(halves[0], 1.5), detail(halves[1], 1.5)
    coarse = [detail(blur(each, 0.7, half // 2), 2) * blur(clear, 0.5, half // 2) for each in halves]
    distances = [
        1.0001 - correlation(one * mask, other * mask) for (one, other), mask in ((fine, shared), (middle, clear))
    ]

    grain, surface = Surface.of(*fine, clear, 0.08, cells), Surface.of(*middle, clear, 0.03, cells)
    counts, mismatch = blur(clear, 0.6, cells) > 0.3, 1 - surface.both / surface.energy
    # Where the finest detail differs least, all that differs is noise. Little of it survives at the next scale.
    noise = _quantile((grain.energy - grain.both) / grain.weights, counts, 0.25)[:, None, None]
    telling = _telling(grain, surface)
    counts &= telling > 0
    excess = surface.excess(0.15, 0.6 * noise + 0.01)
    is_foreign = counts & (excess > 1.3) & (mismatch > 0.6) & surface.is_even

    amount = inner(grain.energy, telling) + 1e-9
    texture, root = inner(grain.both, telling) / amount, np.sqrt(grain.weight * blur(telling, 0.4, side))
    # Blurring after the edges are muted averages out noise, without smearing them over the surface.
    smooth = correlation(blur(fine[0] * root, 0.8, half), blur(fine[1] * root, 0.8, half))
    pixels = np.minimum(_PIXELS_OF_ENERGY * amount * (side / cells) ** 2, kept.sum(axis=(1, 2)))
    # Neighbouring pixels of a smooth surface say the same thing, so two of them may agree roughly by chance.
    independent, typical = np.minimum(inner(grain.area, telling) / amount / _FINE, 1), _quantile(mismatch, counts, 0.5)
    pixels *= independent ** np.clip(typical / _ROUGH, 0, 2)
    return {
        "distance": np.sqrt(distances[0] * distances[1]),
        "outline": 1 - correlation(coarse[0], coarse[1]),
        "texture": texture,
        "evidence": np.maximum(texture / 2, smooth / 3.5) * np.sqrt(pixels),
        "mismatch": typical,
        "residue": _quantile(surface.excess(0.01, 0.3 * noise + 0.003), counts, 0.5),
        "conflict": _quantile(excess, counts, 0.95),
        "foreign": is_foreign.sum(axis=(1, 2)) / np.maximum(counts.sum(axis=(1, 2)), 1),
        "is_mostly_plain": telling.mean(axis=(1, 2)) < 0.5,
        "is_edited": (kept.sum(axis=(1, 2)) < 0.97 * shared.sum(axis=(1, 2))) | (grain.is_even.mean(axis=(1, 2)) < 0.7),
        "is_retoned": surface.is_even.mean(axis=(1, 2)) < 0.65,
        "is_busy": (abs(middle[0]) > 1).mean(axis=(1, 2)) > 0.5,
    }


def _telling(grain: Surface, surface: Surface) -> Stack:
    """0 for the cells of a plain ground, which would drown a small subject, unless the two share even its noise."""
    is_plain = (surface.energy < _PLAIN * surface.weights).astype(np.float32)
    agrees = inner(grain.both, is_plain) > 0.6 * inner(grain.energy, is_plain)
    return np.asarray(1 - is_plain * ~agrees[:, None, None])


def _in_one_tone(fixed: Stack, moved: Stack, shared: Stack) -> tuple[Stack, Stack, Stack]:
    """Give both pictures of each pair the grey levels of the one with less contrast, rank by rank."""
    kept = shared * _paint_out(fixed, moved, shared)
    both = np.stack([fixed, moved])
    spread = (abs(smoothed_over(each, kept)).std(axis=(1, 2)) for each in both)
    gentler = np.argmin(list(spread), axis=0)
    # What is not seen sorts last, in both alike.
    both = np.where(kept, both, 256).reshape(2, len(fixed), -1)
    levels = np.sort(both[gentler, np.arange(len(fixed))])
    # Short whole numbers sort several times as fast.
    np.put_along_axis(both, np.argsort((both * 200).astype(np.uint16), kind="stable"), levels[None], axis=2)
    one, other = (smoothed_over(each.reshape(fixed.shape), kept) for each in both)
    return one, other, kept


def _paint_out(fixed: Stack, moved: Stack, shared: Stack) -> Stack:
    """Smooth over, in place, what is pure black or white in just one picture: a cut-out, a bar or a border.

    Returns 0 for those pixels, and 1 elsewhere.
    """
    is_painted = (is_paint(fixed) | is_paint(moved)) & (abs(fixed - moved) > 24) & (shared > 0)
    kept = np.ones_like(fixed)
    if len(some := np.flatnonzero(is_painted.sum(axis=(1, 2)) > 8)):
        kept[some] = clear_of(is_painted[some])
        for pictures in (fixed, moved):
            pictures[some] = smoothed_over(pictures[some], kept[some])
    return kept


def _quantile(values: NDArray[np.floating], counts: NDArray[np.bool_], share: float) -> NDArray[np.float32]:
    """Over the cells that count, or 1 where none does."""
    ranked = np.sort(np.where(counts, values, np.inf).reshape(len(values), -1), axis=1)
    number = counts.sum(axis=(1, 2))
    return np.where(number > 0, ranked[np.arange(len(values)), (number * share).astype(np.int64)], 1)


def _recoloured(first: Sequence[Thumbnail], second: Sequence[Thumbnail]) -> NDArray[np.bool_]:
    """Whether both are coloured, in other hues. A grey copy of a colour image doesn't count."""
    one, other = (_chroma(half) for half in (first, second))
    are_coloured = np.minimum(abs(one).max(axis=(1, 2)), abs(other).max(axis=(1, 2))) > 12
    return np.asarray(are_coloured & (correlation(one, other) < 0.8))


def _chroma(thumbnails: Sequence[Thumbnail]) -> NDArray[np.float32]:
    """Sorted in each channel, so that where a colour lies does not matter."""
    colours = np.array([each.colour for each in thumbnails], np.float32).reshape(len(thumbnails), -1, 3)
    return np.sort(colours - colours.mean(axis=2, keepdims=True), axis=1)
