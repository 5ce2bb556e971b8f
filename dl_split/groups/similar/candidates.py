"""Pairs of images that may be worth comparing."""

import numpy as np
from numpy.typing import NDArray

from dl_split.core.columns import Bools, Ints
from dl_split.groups.similar.transform import transform_of

CROWD = 8
"""An image's candidate of this rank is taken for a mere look-alike. Those before it have to beat it."""

MANY_VOTES = 10
"""So many make an image's best candidate worth comparing, even if none of them is distinct."""

CANDIDATE = np.dtype(
    [
        ("image", np.int32),
        ("other", np.int32),
        # The place among the image's candidates, from 0.
        ("rank", np.int8),
        # Roughly, from a point of the image to the other.
        ("warp", np.float32, (2, 3)),
        # The warp is to be kept as it is.
        ("is_pinned", np.bool_),
        # The warp is worth the slower fit.
        ("is_fitted_closely", np.bool_),
        ("by_spots", np.bool_),
        # So many spots agree that the pair is measured however badly it aligns, as it does on another ground.
        ("has_many_votes", np.bool_),
        # Worth comparing even if the image's better candidates came to nothing.
        ("is_promising", np.bool_),
        # Far more alike than the crowd.
        ("stands_out", np.bool_),
        # Far ahead of the image's crowd, though perhaps not of the other's.
        ("leads", np.bool_),
        # The distinct votes of the weaker of the two crowds.
        ("crowd", np.uint8),
    ]
)
Candidates = NDArray[np.void]


def ends_of(candidates: Candidates) -> Ints:
    """Two lines: the images, and their others."""
    return np.array([candidates["image"], candidates["other"]], np.int64)


def are_resampled(candidates: Candidates, sizes: Ints) -> Bools:
    image, other = candidates["image"], candidates["other"]
    return transform_of(candidates["warp"], sizes[image], sizes[other]).is_resampled


def pair_keys(one: NDArray[np.integer], other: NDArray[np.integer]) -> Ints:
    return np.asarray(np.minimum(one, other).astype(np.int64) << 31 | np.maximum(one, other))
