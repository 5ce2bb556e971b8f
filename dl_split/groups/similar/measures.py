"""What is measured on two thumbnails, once they are aligned."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from dl_split.groups.similar.alignment import Warps, align, correlation, inner, warp
from dl_split.groups.similar.bands import PRE_BLUR, Band, split_into_bands, surface_weights
from dl_split.groups.similar.patches import Patches
from dl_split.scan.blur import Pictures, blur, stack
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
        # That correlation at half the resolution, where noise has averaged out further.
        ("smooth_texture", np.float32),
        # Roughly how many pixels of surface the plainer of the two has, whether they agree or not.
        ("surface", np.float32),
        # The worst local difference, as a multiple of what noise and resampling could cause there.
        ("conflict", np.float32),
        # The worst difference in the finest grain of the surface, as a multiple of the noise elsewhere.
        ("unevenness", np.float32),
        # The share of the frame where both have a surface, but not the same one.
        ("foreign", np.float32),
        ("recoloured", np.bool_),
    ]
)
Measures = NDArray[np.void]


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
    fine, middle, coarse = bands = split_into_bands(fixed, warp(moving, warps), warps)
    distances = [np.maximum(1 - band.correlation(), 0) for band in bands]
    measures = unrelated(len(fixed))
    measures["distance"] = np.cbrt(np.prod(np.add(distances, 1e-4), axis=0))
    measures["coarse_distance"] = distances[-1]

    weights = surface_weights(fine, middle.shared)
    full_weights = blur(weights, 0.5, fine.side)
    grain = Band(fine.first * full_weights, fine.second * full_weights, fine.shared)
    measures["evidence"] = inner(grain.first, grain.second)
    measures["surface"] = np.minimum(inner(grain.first, grain.first), inner(grain.second, grain.second))
    # Blurring after the edges are muted averages out noise without smearing them over the surface.
    surface = grain.shrunk_like(middle)
    measures["texture"] = surface.correlation()
    measures["smooth_texture"] = surface.shrunk_like(coarse).correlation()

    patches = Patches.of(fine, middle, grain, surface, weights)
    measures["conflict"] = patches.conflict()
    measures["unevenness"] = patches.unevenness()
    measures["foreign"] = patches.foreign()
    return measures


def _recoloured(first: Sequence[Thumbnail], second: Sequence[Thumbnail]) -> NDArray[np.bool_]:
    """Whether both are coloured, in other hues. A grey copy of a colour image doesn't count."""
    one, other = (_chroma(half) for half in (first, second))
    are_coloured = np.minimum(abs(one).max(axis=(1, 2)), abs(other).max(axis=(1, 2))) > 12
    return np.asarray(are_coloured & (correlation(one, other) < 0.8))


def _chroma(thumbnails: Sequence[Thumbnail]) -> NDArray[np.float32]:
    colours = np.array([each.colour for each in thumbnails], np.float32).reshape(len(thumbnails), -1, 3)
    return np.asarray(colours @ (np.eye(3, dtype=np.float32) - np.float32(1 / 3)))
