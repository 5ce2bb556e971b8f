"""The edited copies that may lack their original, and so are worth a search that would be too slow for all images."""

import numpy as np

from dl_split.core.columns import Bools, Floats, Ints, any_in_group
from dl_split.groups.similar.candidates import Candidates
from dl_split.groups.similar.images import Images
from dl_split.groups.similar.linker import CLUMP
from dl_split.groups.similar.tasks import Spread, slices
from dl_split.groups.similar.transform import transform_of
from dl_split.scan.paint import BLACK, bars, much_painted
from dl_split.scan.spots import SMALLEST_SIDE

FEWEST, PER_COPY = 8, 2
"""Each turned or scaled copy that was found pays for so many more suspects."""
UNUSUAL = 0.1
"""If more of the small groups than this have only edited images, the folder holds no originals to look for."""
_AT_ONCE = 128


def suspects(images: Images, group: Ints, is_new: Bools, signs: Floats, copies: int, spread: Spread) -> Bools:
    """Those that look edited, and are alone or with their like. Paint adds 1 to their other `signs`."""
    size, signs = np.bincount(group)[group], signs.copy()
    is_open = is_new & (size < CLUMP) & (images.sizes.min(axis=1) >= SMALLEST_SIDE)
    if not copies or not len(rows := np.flatnonzero(is_open)):
        return np.zeros(len(group), bool)
    tasks = ((images.take(rows[part]),) for part in slices(len(rows), _AT_ONCE))
    signs[rows] += np.concatenate(list(spread(_are_painted, tasks)))
    is_alone, is_paired = is_open & (size == 1) & (signs > 0.8), is_open & (size > 1)
    is_with_its_like = is_paired & ~any_in_group(~is_open | (signs <= 1.5), group)
    is_with_its_like &= np.count_nonzero(is_with_its_like) <= FEWEST + UNUSUAL * np.count_nonzero(is_paired)
    rows = np.flatnonzero(is_alone | is_with_its_like)
    return np.isin(np.arange(len(group)), rows[np.argsort(-signs[rows], kind="stable")[: FEWEST + PER_COPY * copies]])


def tilted_shares(candidates: Candidates, sizes: Ints) -> Floats:
    """For each image, the share of its look-alikes that lie at another angle or scale, or 1 if it has none."""
    some = candidates[candidates["by_spots"]]
    image, other = some["image"], some["other"]
    is_level = ~transform_of(some["warp"], sizes[image], sizes[other]).is_resampled
    return 1 - np.bincount(image, is_level, len(sizes)) / np.bincount(image, minlength=len(sizes)).clip(min=1)


def _are_painted(images: Images) -> Bools:
    pictures = (grey[None] for grey in images.greys())
    return np.array([len(much_painted((each < BLACK) | bars(each))) for each in pictures], bool)
