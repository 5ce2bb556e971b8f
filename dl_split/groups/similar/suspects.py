"""The edited copies that may lack their original, and so are worth a search that would be too slow for all images."""

from collections.abc import Iterator

import numpy as np

from dl_split.core.columns import Bools, Ints, any_in_group
from dl_split.groups.similar.candidates import Candidates, are_resampled
from dl_split.groups.similar.images import Images
from dl_split.groups.similar.linker import Linker
from dl_split.groups.similar.tasks import Spread, slices
from dl_split.scan.paint import BLACK, bars, much_painted
from dl_split.scan.spots import SMALLEST_SIDE

FEWEST_SEEN, SEEN_PER_COPY = 50, 100
"""So many images are looked at for paint in any folder, and so many more for each turned or scaled copy in it."""
_AT_ONCE = 128


def suspects(
    images: Images, linker: Linker, is_new: Bools, has_lead: Bools, is_harsh: Bools, spread: Spread
) -> Iterator[Ints]:
    """Those that look edited and are alone, two of each group that has only such, and some more that are alone."""
    is_open = is_new & (images.sizes.min(axis=1) >= SMALLEST_SIDE)
    is_alone, is_edited = is_open & linker.is_alone, is_harsh.copy()
    for is_seen in (is_open, is_alone, is_alone & has_lead):
        if len(rows := np.flatnonzero(is_seen)) <= FEWEST_SEEN + SEEN_PER_COPY * linker.augmented:
            tasks = ((images.take(rows[part]),) for part in slices(len(rows), _AT_ONCE))
            is_edited[rows] |= np.concatenate([np.zeros(0, bool), *spread(_are_painted, tasks)])
            break
    yield np.flatnonzero(is_alone & is_edited)
    rows = np.flatnonzero(~is_alone & ~any_in_group(~(is_open & is_edited), linker.group))
    yield _two_of_each(rows, linker.group[rows])
    if linker.augmented > 1:  # Smeared or mirrored edges leave no mark.
        yield np.flatnonzero(is_alone & has_lead & ~is_edited)


def with_a_lead(candidates: Candidates, sizes: Ints) -> Bools:
    """The images that have a turned or scaled candidate far ahead of their crowd."""
    leads = candidates[candidates["leads"]]
    images: Ints = leads["image"][are_resampled(leads, sizes)]
    return np.isin(np.arange(len(sizes)), images)


def _two_of_each(rows: Ints, group: Ints) -> Ints:
    first, last = (np.unique(each, return_index=True)[1] for each in (group, group[::-1]))
    return np.asarray(np.stack([rows[first], rows[::-1][last]], axis=1).ravel())


def _are_painted(images: Images) -> Bools:
    pictures = (grey[None] for grey in images.greys())
    return np.array([len(much_painted((each < BLACK) | bars(each))) for each in pictures], bool)
