"""Finding the subjects of a data set's images. Most data sets have none to find, which a small sample shows."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import starmap

import numpy as np
from numpy.typing import NDArray

from dl_split.core.columns import Bools, Ints
from dl_split.groups.similar.candidates import CROWD
from dl_split.groups.similar.images import Images
from dl_split.groups.similar.spots.common import common_spots
from dl_split.groups.similar.spots.index import Matches
from dl_split.groups.similar.spots.votes import AllSpots, warps_from
from dl_split.groups.similar.subjects.backdrop import Backdrop
from dl_split.groups.similar.subjects.regions import on_plain_ground, share_of
from dl_split.groups.similar.tasks import Spread, slices
from dl_split.scan.close_up import CELLS, REGION, Regions

SUBJECT = np.dtype(
    [
        ("image", np.int64),
        ("region", REGION),
        # The image that gives the backdrop its frame, and the warp from there.
        ("backdrop", np.int64),
        ("warp", np.float32, (2, 3)),
    ]
)
Subjects = NDArray[np.void]
NO_BACKDROP = -1

SMALLEST_IMAGE = 64
SMALL, LARGE = 0.35, 0.6
"""On a plain ground, boxes of up to the first share of the frame call for close-ups. All up to the second get one."""
SAMPLE, LARGEST_SAMPLE = 24, 500
"""Images are in the order of their hashes, so the first few of any kind are a random sample."""
_AT_ONCE = 32


@dataclass(frozen=True, slots=True)
class Found:
    """Both in the order of the images. Old images have any only if the new ones call for it."""

    subjects: Subjects
    equalised: Subjects
    """Whole frames. Equalising turns a plain ground into noise, so such a copy is like its original only equalised."""
    is_plain: Bools


def find_subjects(images: Images, spots: AllSpots, matches: Matches, is_new: Bools, spread: Spread) -> Found:
    rows = np.flatnonzero(is_open := images.sizes.min(axis=1) >= SMALLEST_IMAGE)
    found = list(_on_backdrops(images, spots, common_spots(spots, matches, is_new & is_open), is_open, spread))
    plain, is_plain = np.zeros(0, SUBJECT), np.zeros(len(images), bool)
    # A new image may be the first of its kind, or an equalised copy of the old ones.
    if _has_small_subjects(images, rows[is_new[rows]]) or (not is_new.all() and _has_small_subjects(images, rows)):
        plain = np.zeros(len(rows), SUBJECT)
        plain["image"], plain["backdrop"] = rows, NO_BACKDROP
        parts = zip(*spread(_plain_regions, _portions(images, rows)), strict=True)
        plain["region"], is_plain[rows] = map(np.concatenate, parts)
    subjects = np.concatenate([*found, plain[is_open[plain["image"]] & (share_of(plain["region"]) <= LARGE)]])
    subjects = subjects[share_of(subjects["region"]) > 0]
    plain["region"]["box"], plain["region"]["is_equalised"] = (0, 0, CELLS, CELLS), True
    return Found(subjects[np.argsort(subjects["image"])], plain[:0] if is_plain[rows].all() else plain, is_plain)


def _on_backdrops(
    images: Images, spots: AllSpots, seeds: Iterator[tuple[int, Ints]], is_open: Bools, spread: Spread
) -> Iterator[Subjects]:
    """One backdrop after another. The images on it are struck from `is_open`."""
    is_tried, tries = ~is_open, 2 + len(images) // 1000
    for seed, partners in seeds:
        if is_tried[seed]:
            continue
        own = spots.take(np.array([seed]))
        rows, warps = warps_from(own, spots.take(partners[is_open[partners]][: 2 * SAMPLE]))
        is_tried[rows] = True
        if len(rows) >= CROWD and (backdrop := Backdrop.of(images.take(rows[:SAMPLE]).greys(), warps[:SAMPLE])):
            rest = np.flatnonzero(is_open)
            parts = (rest[part] for part in slices(len(rest), _AT_ONCE))
            tasks = ((backdrop, own, spots.take(some), images.take(some), some) for some in parts)
            subjects = np.concatenate(list(spread(_subjects_on, tasks)))
            is_open[subjects["image"]], is_tried[subjects["image"]] = False, True
            yield subjects
        elif not (tries := tries - 1):
            return


def _subjects_on(backdrop: Backdrop, seed: AllSpots, spots: AllSpots, images: Images, rows: Ints) -> Subjects:
    found, warps = warps_from(seed, spots)
    subjects = np.zeros(len(found), SUBJECT)
    if not len(found):
        return subjects
    subjects["image"], subjects["backdrop"], subjects["warp"] = found, seed.image[0], warps
    subjects["region"], is_shown = backdrop.subjects(images.take(np.searchsorted(rows, found)).greys(), warps)
    return subjects[is_shown]


def _has_small_subjects(images: Images, rows: Ints) -> bool:
    sample = rows[: min(SAMPLE + len(rows) // 100, LARGEST_SAMPLE)]
    found = starmap(_plain_regions, _portions(images, sample))
    shares = np.concatenate([[], *(share_of(regions[is_plain]) for regions, is_plain in found)])
    return bool(np.count_nonzero((shares > 0) & (shares <= SMALL)) > len(sample) / 12)


def _portions(images: Images, rows: Ints) -> Iterator[tuple[Images]]:
    return ((images.take(rows[part]),) for part in slices(len(rows), _AT_ONCE))


def _plain_regions(images: Images) -> tuple[Regions, Bools]:
    return on_plain_ground(images.greys())
