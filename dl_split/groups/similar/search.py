"""The search for similar pairs, from signatures to described links."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from dl_split.core.columns import Bools, Floats, Ints
from dl_split.groups.similar.comparer import Comparer, Keys, LoadThumbnails, split_keys
from dl_split.groups.similar.linker import Linker
from dl_split.groups.similar.orientation import ORIENTATIONS
from dl_split.groups.similar.transform import describe
from dl_split.groups.similar.workers import keep_freed_memory


@dataclass(frozen=True, slots=True)
class SimilarPairs:
    """Linked rows as columns, sorted, with `first < second`."""

    first: Ints
    second: Ints
    strength: Floats
    """From 0 to 1: how well the two correlate once aligned."""
    transform: list[str]
    """How the second differs from the first."""


def find_similar(
    signatures: NDArray[np.uint8],
    sizes: NDArray[np.integer],
    load_thumbnails: LoadThumbnails,
    is_new: Bools,
    jobs: int,
) -> SimilarPairs:
    """Link images that show the same picture or object, where at least one of the two is new.

    `sizes` holds each image's width and height. An image makes only a few links, so many shots of one
    object come back connected, not as all their pairs. The result does not depend on `jobs`.
    """
    comparer = Comparer(sizes, load_thumbnails, jobs)
    if len(signatures) < 2 or not is_new.any():
        return _described(np.empty(0, np.int64), comparer, sizes)
    keep_freed_memory()
    # The search has threads of its own. BLAS's would only compete with them, and ignore `jobs`.
    with threadpool_limits(1, user_api="blas"):
        links = Linker(np.ascontiguousarray(signatures), comparer, jobs).link(is_new)
    return _described(links, comparer, sizes)


def _described(links: Keys, comparer: Comparer, sizes: NDArray[np.integer]) -> SimilarPairs:
    measures = comparer.measures(links)
    # A symmetric picture can be linked in several orientations. Keep the best.
    best_first = np.argsort(-measures["likeness"], kind="stable")
    kept = best_first[np.unique(links[best_first] // ORIENTATIONS, return_index=True)[1]]
    first, second, orientation = split_keys(links[kept])
    transform = [
        describe(int(turn), warp.tolist(), sizes[one].tolist(), sizes[other].tolist())
        for turn, warp, one, other in zip(orientation, measures["warp"][kept], first, second, strict=True)
    ]
    strength = measures["likeness"][kept].astype(np.float64).clip(0, 1).round(3)
    return SimilarPairs(first, second, strength, transform)
