"""The edited copies that may lack their original, and so are worth a search that would be too slow for all images."""

from collections.abc import Iterator

import numpy as np

from dl_split.core.columns import Bools, Ints, any_in_group
from dl_split.groups.similar.candidates import Candidates, are_resampled
from dl_split.groups.similar.images import Images
from dl_split.groups.similar.linker import Linker
from dl_split.groups.similar.subjects.finder import Found
from dl_split.scan.spots import SMALLEST_SIDE

FEW_ALONE, FEW_PAINTED = 50, 8
"""Past both, paint is taken for a habit of the data set, unless a turned or scaled copy has been found in it."""


def looking_edited(images: Images, linker: Linker, is_new: Bools, found: Found) -> Bools:
    """The new images with an equalised ground, a turned backdrop, or paint that the data set does not usually have."""
    is_open = _may_be_suspect(images, is_new)
    is_edited = is_open & (found.is_harsh(len(images)) | found.is_askew(images.sizes))
    for is_seen in (is_open, is_open & _with_a_lead(linker.plausible(), images.sizes)):
        is_painted = images.is_painted[linker.is_alone & is_seen]
        if linker.augmented or len(is_painted) <= FEW_ALONE or np.count_nonzero(is_painted) <= FEW_PAINTED:
            return is_edited | (is_seen & images.is_painted)
    return is_edited


def suspects(images: Images, linker: Linker, is_new: Bools, is_edited: Bools) -> Iterator[Ints]:
    """Those that look edited and are alone, those firmly linked only with their like, and more that are alone."""
    is_alone = _may_be_suspect(images, is_new) & linker.is_alone
    yield np.flatnonzero(is_alone & is_edited)
    cluster, hold = linker.clusters()
    rows = np.flatnonzero(~is_alone & ~any_in_group(~is_edited, cluster))
    rows = _two_of_each(rows, cluster[rows])
    weakest_first: Ints = np.argsort(hold[rows], kind="stable")
    yield rows[weakest_first]
    if linker.augmented > 1:  # Smeared or mirrored edges leave no mark.
        yield np.flatnonzero(is_alone & ~is_edited & _with_a_lead(linker.shortlists, images.sizes))


def _may_be_suspect(images: Images, is_new: Bools) -> Bools:
    return is_new & (images.sizes.min(axis=1) >= SMALLEST_SIDE)


def _with_a_lead(candidates: Candidates, sizes: Ints) -> Bools:
    """The images that have a turned or scaled candidate far ahead of their crowd."""
    leads = candidates[candidates["leads"]]
    images: Ints = leads["image"][are_resampled(leads, sizes)]
    return np.isin(np.arange(len(sizes)), images)


def _two_of_each(rows: Ints, cluster: Ints) -> Ints:
    """The first and the last, side by side."""
    order: Ints = np.argsort(cluster, kind="stable")
    is_edge: Bools = np.diff(cluster[order], prepend=-1, append=-1) != 0
    chosen: Ints = order[is_edge[:-1] | is_edge[1:]]
    return rows[chosen]
