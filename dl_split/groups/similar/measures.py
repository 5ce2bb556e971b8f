"""What is measured on two thumbnails, once they are aligned."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dl_split.groups.similar.alignment import Warps, align, correlation, inner, overlap, slopes, warp
from dl_split.scan.blur import Pictures, blur, detail, stack
from dl_split.scan.thumbnail import Thumbnail

MEASURES = np.dtype(
    [
        ("warp", np.float32, (2, 3)),
        # The correlation at even contrast. 0 if the two could not be aligned.
        ("likeness", np.float32),
        # One minus the correlation: the geometric mean over fine, middle and coarse detail, and coarse alone.
        ("distance", np.float32),
        ("coarse_distance", np.float32),
        # The correlation of the surface between the edges, and roughly how many pixels of it agree.
        ("texture", np.float32),
        ("evidence", np.float32),
        # Roughly how many pixels of surface the plainer of the two has, whether they agree or not.
        ("surface", np.float32),
        # The worst local difference, as a multiple of what noise and resampling could cause there.
        ("conflict", np.float32),
        ("recoloured", np.bool_),
    ]
)
Measures = NDArray[np.void]

SMALLEST_SIDE = 8
PRE_BLUR = 0.55
"""Removes what is too fine to survive resampling."""


@dataclass(frozen=True, slots=True)
class Band:
    """The detail of aligned pairs at one scale, at equal contrast, and zero outside `shared`."""

    first: Pictures
    second: Pictures
    shared: Pictures

    @property
    def side(self) -> int:
        return len(self.first[0])


def unrelated(count: int) -> Measures:
    """The measures of pairs that have nothing in common."""
    measures = np.zeros(count, MEASURES)
    measures["distance"] = measures["coarse_distance"] = 1
    measures["conflict"] = np.inf
    return measures


def measure(first: Sequence[Thumbnail], second: Sequence[Thumbnail], side: int) -> Measures:
    """Compare pairs that are already oriented alike, at `side` pixels."""
    fixed, moving = (stack([each.grey for each in half], PRE_BLUR, side) for half in (first, second))
    alignment = align(fixed, moving)
    measures = unrelated(len(first))
    kept = np.flatnonzero(alignment.likeness)
    if len(kept):
        measures[kept] = _measure_aligned(fixed[kept], moving[kept], alignment.warps[kept])
    measures["warp"], measures["likeness"] = alignment.warps, alignment.likeness
    measures["recoloured"] = _recoloured(first, second)
    return measures


def _measure_aligned(fixed: Pictures, moving: Pictures, warps: Warps) -> Measures:
    fine, middle, _ = bands = _bands(fixed, warp(moving, warps), warps)
    distances = [np.maximum(1 - correlation(band.first, band.second), 0) for band in bands]
    measures = unrelated(len(fixed))
    measures["distance"] = np.cbrt(np.prod(np.add(distances, 1e-4), axis=0))
    measures["coarse_distance"] = distances[-1]

    weights = _surface_weights(fine, middle.shared)
    full_weights = blur(weights, 0.5, fine.side)
    first, second = fine.first * full_weights, fine.second * full_weights
    measures["evidence"] = inner(first, second)
    measures["surface"] = np.minimum(inner(first, first), inner(second, second))
    # Blurring after the edges are muted averages out noise without smearing them over the surface.
    surface = Band(blur(first, 0.8, middle.side), blur(second, 0.8, middle.side), middle.shared)
    measures["texture"] = correlation(surface.first, surface.second)
    measures["conflict"] = _conflict(fine, middle, surface, weights)
    return measures


def _bands(first: Pictures, second: Pictures, warps: Warps) -> list[Band]:
    bands: list[Band] = []
    full_side = first.shape[1]
    # A wider blur reaches farther in from the border.
    for shrink, sigma, inside in ((1, 1.1, 0.86), (2, 1.1, 0.82), (4, 2.0, 0.8)):
        side = max(full_side // shrink, SMALLEST_SIDE)
        if shrink > 1:
            first, second = blur(first, PRE_BLUR, side), blur(second, PRE_BLUR, side)
        shared = overlap(warps, side, inside)
        one, other = detail(first, sigma) * shared, detail(second, sigma) * shared
        gain = np.sqrt((inner(abs(one), shared) + 1e-3) / (inner(abs(other), shared) + 1e-3))[:, None, None]
        one /= gain
        other *= gain
        bands.append(Band(one, other, shared))
    return bands


def _surface_weights(fine: Band, inside: Pictures) -> Pictures:
    """Keep only the quiet places. Parts of one kind share their edges, but not what lies between."""
    half = inside.shape[1]
    across, down = slopes(fine.first + fine.second)
    xx, yy = blur(across * across, 1.0, half) + 0.08, blur(down * down, 1.0, half) + 0.08
    xy = blur(across * down, 1.0, half)
    # 1 where the detail runs in all directions, 0 on an edge.
    isotropy = 4 * (xx * yy - xy * xy) / (xx + yy) ** 2
    energy = blur(fine.first**2 + fine.second**2, 1.0, half) + 0.05
    usual_energy = np.exp(inner(np.log(energy), inside) / (inner(inside, inside) + 1e-6))[:, None, None]
    quietness = isotropy**2 / (1 + energy / (4 * usual_energy))
    return np.asarray(quietness / np.sqrt(energy))


def _conflict(fine: Band, middle: Band, surface: Band, weights: Pictures) -> NDArray[np.float32]:
    """Find a crack, a patch of other texture or a moved object: anything but even noise."""
    patches = max(fine.side // 6, 2)
    fine_difference, fine_energy = _by_patch(fine, patches)
    middle_difference, middle_energy = _by_patch(middle, patches)
    surface_difference, surface_energy = _by_patch(surface, patches)
    noise = _calmest(fine_difference, blur(fine.shared, 0.6, patches))
    surface_noise = (noise + 0.008) * blur(weights * weights, 0.6, patches)
    # Each allowance has a share of the local contrast for resampling, one of the noise, and one for rounding.
    ratios = (
        fine_difference / (0.5 * fine_energy + 4 * noise + 0.04),
        middle_difference / (0.15 * middle_energy + noise + 0.05),
        surface_difference / (0.06 * surface_energy + 0.1 * surface_noise + 0.0008),
    )
    return np.asarray(np.max(ratios, axis=(0, 2, 3)))


def _by_patch(band: Band, patches: int) -> tuple[Pictures, Pictures]:
    """The energy of the difference, and of the two pictures."""
    difference, energy = (band.first - band.second) ** 2, band.first**2 + band.second**2
    return blur(difference, 0.6, patches), blur(energy, 0.6, patches)


def _calmest(difference: Pictures, cover: Pictures) -> Pictures:
    """The difference in the patches where it is least, which is noise alone."""
    is_covered = cover > 0.8
    covered = is_covered.sum(axis=(1, 2))
    ranked = np.sort(np.where(is_covered, difference, np.inf).reshape(len(cover), -1), axis=1)
    return np.where(covered > 0, ranked[np.arange(len(cover)), covered // 8], 0)[:, None, None]


def _recoloured(first: Sequence[Thumbnail], second: Sequence[Thumbnail]) -> NDArray[np.bool_]:
    """Whether both are coloured, in other hues. A grey copy of a colour image doesn't count."""
    one, other = (_chroma(half) for half in (first, second))
    are_coloured = np.minimum(abs(one).max(axis=(1, 2)), abs(other).max(axis=(1, 2))) > 12
    return np.asarray(are_coloured & (correlation(one, other) < 0.8))


def _chroma(thumbnails: Sequence[Thumbnail]) -> NDArray[np.float32]:
    colours = np.array([each.colour for each in thumbnails], np.float32).reshape(len(thumbnails), -1, 3)
    return np.asarray(colours @ (np.eye(3, dtype=np.float32) - np.float32(1 / 3)))
