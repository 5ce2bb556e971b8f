"""The search for similar pairs."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dl_split.scan.thumbnail import Thumbnail


@dataclass(frozen=True, slots=True)
class SimilarPairs:
    """Linked rows as columns, sorted, with `first < second`."""

    first: NDArray[np.int64]
    second: NDArray[np.int64]
    strength: NDArray[np.float64]
    transform: list[str]


def find_similar(
    signatures: NDArray[np.uint8],
    sizes: NDArray[np.int64],
    load_thumbnails: Callable[[NDArray[np.int64]], list[Thumbnail]],
    is_new: NDArray[np.bool_],
    jobs: int,
) -> SimilarPairs:
    """Link images that show the same picture or object, where at least one of the two is new."""
    slopes = np.diff(signatures.astype(np.float32), axis=1)
    slopes /= np.linalg.norm(slopes, axis=1, keepdims=True) + 1e-6
    found = {}
    for row in np.flatnonzero(is_new).tolist():
        likeness = slopes @ slopes[row]
        for other in np.flatnonzero(likeness > 0.998).tolist():
            if other != row:
                found[min(row, other), max(row, other)] = round(float(likeness[other]), 3)
    pairs = sorted(found)
    first, second = np.array(pairs, np.int64).reshape(-1, 2).T
    return SimilarPairs(first, second, np.array([found[pair] for pair in pairs]), ["same"] * len(pairs))
