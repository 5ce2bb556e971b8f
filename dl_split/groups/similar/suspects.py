"""The edited copies that may lack their original, and so are worth a search that would be too slow for all images."""

from collections.abc import Iterator

import numpy as np

from dl_split.core.columns import Bools, Ints, any_in_group
from dl_split.groups.similar.candidates import Candidates, are_resampled
from dl_split.groups.similar.images import Images
from dl_split.groups.similar.linker import Linker
from dl_split.groups.similar.subjects.finder import Found
from dl_split.scan.spots import SMALLEST_SIDE

RARE = 8
"""Where more lone images than this have paint, and no turned or scaled copy was found, it is how they were taken."""
SMALL_FOLDER = 50
"""It has too few copies to tell, and is quickly searched."""


def suspects(images: Images, linker: Linker, is_new: Bools, found: Found) -> Iterator[Ints]:
    """Those that look edited and are alone, those firmly linked only with their like, and more that are alone."""
    is_open = is_new & (images.sizes.min(axis=1) >= SMALLEST_SIDE)
    is_alone, has_lead = is_open & linker.is_alone, _with_a_lead(linker.shortlists, images.sizes)
    is_edited = is_open & (found.is_harsh(len(images)) | found.is_askew(images.sizes))
    for is_painted in (images.is_painted, images.is_painted & has_lead):
        if linker.augmented or len(images) <= SMALL_FOLDER or np.count_nonzero(is_alone & is_painted) <= RARE:
            is_edited |= is_open & is_painted
            break
    yield np.flatnonzero(is_alone & is_edited)
    cluster, hold = linker.clusters()
    rows = np.flatnonzero(~is_alone & ~any_in_group(~is_edited, cluster))
    rows = _two_of_each(rows, cluster[rows])
    yield rows[np.argsort(hold[rows], kind="stable")]
    if linker.augmented > 1:  # Smeared or mirrored edges leave no mark.
        yield np.flatnonzero(is_alone & has_lead & ~is_edited)


def _with_a_lead(candidates: Candidates, sizes: Ints) -> Bools:
    """The images that have a turned or scaled candidate far ahead of their crowd."""
    leads = candidates[candidates["leads"]]
    images: Ints = leads["image"][are_resampled(leads, sizes)]
    return np.isin(np.arange(len(sizes)), images)


def _two_of_each(rows: Ints, cluster: Ints) -> Ints:
    first, last = (np.unique(each, return_index=True)[1] for each in (cluster, cluster[::-1]))
    ends = np.stack([rows[first], rows[::-1][last]], axis=1)
    return np.asarray(ends[np.diff(ends, prepend=-1) > 0])
