"""The edited copies that may lack their original, and so are worth a search that would be too slow for all images."""

import numpy as np

from dl_split.core.columns import Bools, Ints, any_in_group
from dl_split.groups.similar.candidates import Candidates, are_resampled
from dl_split.groups.similar.images import Images
from dl_split.groups.similar.linker import CLUMP, Linker
from dl_split.groups.similar.tasks import Spread, slices
from dl_split.scan.paint import BLACK, bars, much_painted
from dl_split.scan.spots import SMALLEST_SIDE

FEWEST = 8
"""So many may be suspects in any folder, and one more for each turned or scaled copy that was found."""
FEWEST_SEEN, SEEN_PER_COPY = 50, 100
"""Likewise for the images that are looked at for paint."""
UNUSUAL = 0.1
"""If more of the small groups than this have only edited images, the folder holds no originals to look for."""
_AT_ONCE = 128


def suspects(images: Images, linker: Linker, is_new: Bools, has_lead: Bools, is_harsh: Bools, spread: Spread) -> Bools:
    """Those that look edited, and are alone or with their like."""
    size = np.bincount(linker.group)[linker.group]
    is_open = is_new & (size < CLUMP) & (images.sizes.min(axis=1) >= SMALLEST_SIDE)
    is_alone, is_edited = is_open & (size == 1), is_harsh.copy()
    for is_seen in (is_open, is_alone, is_alone & has_lead):
        if len(rows := np.flatnonzero(is_seen)) <= FEWEST_SEEN + SEEN_PER_COPY * linker.augmented:
            tasks = ((images.take(rows[part]),) for part in slices(len(rows), _AT_ONCE))
            is_edited[rows] |= np.concatenate([np.zeros(0, bool), *spread(_are_painted, tasks)])
            break
    is_with_its_like = is_open & ~is_alone & ~any_in_group(~(is_open & is_edited), linker.group)
    is_with_its_like &= np.count_nonzero(is_with_its_like) <= FEWEST + UNUSUAL * np.count_nonzero(is_open & ~is_alone)
    # Smeared or mirrored edges leave no mark.
    unmarked = np.flatnonzero(is_alone & has_lead & ~is_edited)[: linker.augmented // 2]
    rows = np.concatenate([np.flatnonzero(is_alone & is_edited), np.flatnonzero(is_with_its_like), unmarked])
    return np.isin(np.arange(len(size)), rows[: FEWEST + linker.augmented])


def with_a_lead(candidates: Candidates, sizes: Ints) -> Bools:
    """The images that have a turned or scaled candidate far ahead of their crowd."""
    leads = candidates[candidates["leads"]]
    return np.isin(np.arange(len(sizes)), leads["image"][are_resampled(leads, sizes)])


def _are_painted(images: Images) -> Bools:
    pictures = (grey[None] for grey in images.greys())
    return np.array([len(much_painted((each < BLACK) | bars(each))) for each in pictures], bool)
