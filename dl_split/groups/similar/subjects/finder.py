"""Finding the subjects of a data set's images. Most data sets have none to find, which a small sample shows."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import starmap

import numpy as np
from numpy.typing import NDArray

from dl_split.core.columns import Bools, Ints
from dl_split.groups.similar.alignment import Warps
from dl_split.groups.similar.candidates import CROWD
from dl_split.groups.similar.images import Images
from dl_split.groups.similar.spots.common import common_spots
from dl_split.groups.similar.spots.index import Matches
from dl_split.groups.similar.spots.votes import AllSpots, warps_from
from dl_split.groups.similar.subjects.backdrop import Backdrop
from dl_split.groups.similar.subjects.regions import on_plain_ground, share_of
from dl_split.groups.similar.tasks import Spread, slices
from dl_split.groups.similar.transform import transform_of
from dl_split.scan.close_up import CELLS, REGION, Regions

SUBJECT = np.dtype(
    [
        ("image", np.int64),
        ("region", REGION),
        # The image that gives the backdrop its frame, and the warp from there.
        ("backdrop", np.int64),
        ("warp", np.float32, (2, 3)),
        # The ground has far more contrast than it should, as it does in an equalised copy.
        ("is_harsh", np.bool_),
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
    """Equalising crushes a small subject, so that such a copy is like its original only once that is equalised too."""

    def is_harsh(self, images: int) -> Bools:
        harsh: Ints = self.equalised["image"][self.equalised["is_harsh"]]
        return np.isin(np.arange(images), harsh)

    def is_askew(self, sizes: Ints) -> Bools:
        """The images whose backdrop is turned or scaled, which a fixed camera never does."""
        staged = self.subjects[self.subjects["backdrop"] != NO_BACKDROP]
        image: Ints = staged["image"]
        backdrop: Ints = staged["backdrop"]
        return np.isin(
            np.arange(len(sizes)), image[transform_of(staged["warp"], sizes[backdrop], sizes[image]).is_resampled]
        )


def find_subjects(images: Images, spots: AllSpots, matches: Matches, is_new: Bools, spread: Spread) -> Found:
    rows = np.flatnonzero(is_open := images.sizes.min(axis=1) >= SMALLEST_IMAGE)
    staged = list(_on_backdrops(images, spots, common_spots(spots, matches, is_new & is_open), is_open, spread))
    # A new image may be the first of its kind, or an equalised copy of an old one.
    is_needed = _are_small(images, rows[is_new[rows]]) or (not is_new.all() and _are_small(images, rows))
    plain = _on_plain_ground(images, rows if is_needed else rows[:0], spread)
    is_wanted = is_open[plain["image"]] & (share_of(plain["region"]) <= LARGE)
    subjects = _in_order(*staged, plain[is_wanted])
    # A plain ground, once equalised, shows the noise of its exposure.
    plain["region"]["box"] = 0, 0, CELLS, CELLS
    equalised = _in_order(*(kind for kind in (plain, *staged) if kind["is_harsh"].any()))
    equalised["region"]["is_equalised"] = True
    return Found(subjects, equalised)


def _in_order(*kinds: Subjects) -> Subjects:
    subjects = np.concatenate([np.zeros(0, SUBJECT), *kinds])
    subjects = subjects[share_of(subjects["region"]) > 0]
    return subjects[np.unique(subjects["image"], return_index=True)[1]]


def _on_backdrops(
    images: Images, spots: AllSpots, seeds: Iterator[tuple[int, Ints]], is_open: Bools, spread: Spread
) -> Iterator[Subjects]:
    """One backdrop after another. The images on it are struck from `is_open`."""

    def backdrop_of(rows: Ints, warps: Warps) -> Backdrop | None:
        return Backdrop.of(images.take(rows).greys(), warps) if len(rows) >= CROWD else None

    is_tried, tries = ~is_open, 2 + len(images) // 1000
    for seed, partners in seeds:
        if is_tried[seed]:
            continue
        rows, warps = _sample(spots, seed, partners[is_open[partners]][: 2 * SAMPLE])
        is_tried[rows] = True
        if not backdrop_of(rows, warps):
            if not (tries := tries - 1):
                return
            continue
        # A seed and its partners may be copies with one edit. Of all, the image that lies as most do has had none.
        rows, warps = _sample(spots, seed, rest := np.flatnonzero(is_open))
        typical = rows[abs(warps[:, None] - warps).sum(axis=(1, 2, 3)).argmin()]
        if backdrop := backdrop_of(*_sample(spots, typical, rows)):
            own, parts = spots.take(np.array([typical])), (rest[part] for part in slices(len(rest), _AT_ONCE))
            tasks = ((backdrop, own, spots.take(some), images.take(some), some) for some in parts)
            subjects = np.concatenate(list(spread(_subjects_on, tasks)))
            is_open[subjects["image"]], is_tried[subjects["image"]] = False, True
            yield subjects


def _sample(spots: AllSpots, image: int, others: Ints) -> tuple[Ints, Warps]:
    """The first few of the others that share many spots with an image, and its warps onto them."""
    own, rows, warps = spots.take(np.array([image])), np.zeros(0, np.int64), np.zeros((0, 2, 3), np.float32)
    for part in slices(len(others), SAMPLE):
        more = warps_from(own, spots.take(others[part]))
        rows, warps = np.append(rows, more[0]), np.append(warps, more[1], axis=0)
        if len(rows) >= SAMPLE:
            break
    return rows[:SAMPLE], warps[:SAMPLE]


def _subjects_on(backdrop: Backdrop, own: AllSpots, spots: AllSpots, images: Images, rows: Ints) -> Subjects:
    found, warps = warps_from(own, spots)
    subjects = np.zeros(len(found), SUBJECT)
    if not len(found):
        return subjects
    subjects["image"], subjects["backdrop"], subjects["warp"] = found, own.image[0], warps
    greys = images.take(np.searchsorted(rows, found)).greys()
    subjects["region"], is_shown, subjects["is_harsh"] = backdrop.subjects(greys, warps)
    return subjects[is_shown]


def _are_small(images: Images, rows: Ints) -> bool:
    """Whether a fair share of these images are of something small on a plain ground."""
    sample = _on_plain_ground(images, rows[: min(SAMPLE + len(rows) // 100, LARGEST_SAMPLE)], starmap)
    shares = share_of(sample["region"][~sample["is_harsh"]])
    return bool(np.count_nonzero((shares > 0) & (shares <= SMALL)) > len(sample) / 12)


def _on_plain_ground(images: Images, rows: Ints, spread: Spread) -> Subjects:
    subjects, parts = np.zeros(len(rows), SUBJECT), slices(len(rows), _AT_ONCE)
    subjects["image"], subjects["backdrop"] = rows, NO_BACKDROP
    for part, found in zip(parts, spread(_plain_regions, ((images.take(rows[part]),) for part in parts)), strict=True):
        subjects["region"][part], subjects["is_harsh"][part] = found
    return subjects


def _plain_regions(images: Images) -> tuple[Regions, Bools]:
    return on_plain_ground(images.greys())
