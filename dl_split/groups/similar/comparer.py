"""Comparing candidates in the workers, which load the thumbnails, and for a second look the files."""

from contextlib import suppress
from typing import Any

import numpy as np
from PIL import Image

from dl_split.core.columns import Ints, rows_by_code
from dl_split.groups.components import components
from dl_split.groups.similar import rules
from dl_split.groups.similar.alignment import IDENTITY, Warps, inverted, overlap_of, zoom_of
from dl_split.groups.similar.candidates import CANDIDATE, Candidates
from dl_split.groups.similar.grain import shared_grain
from dl_split.groups.similar.images import Images
from dl_split.groups.similar.measures import Measures, unrelated
from dl_split.groups.similar.measuring import measure
from dl_split.groups.similar.tasks import Spread, bundles
from dl_split.groups.similar.transform import transform_of
from dl_split.scan.decode import UnreadableError
from dl_split.scan.thumbnail import thumbnail_side

LARGEST_SIDE = 96
SMALLEST_SIDE = 16
SMALL_SIDE = 40
"""Up to this side, there is too little surface for much evidence."""
BATCH_PIXELS = 2**18
"""Few enough to stay in the processor's cache."""
TASK_PIXELS = 2**17
FEWEST_TASKS = 4
STRANGERS = 24
FULL_PIXELS = 2**24
"""Of the images that a worker holds at full size, unless one pair has more."""


def compare(images: Images, candidates: Candidates, spread: Spread, looks_twice: bool = True) -> Measures:
    """A pair is compared in the frame of the image that shows less, at a size that both thumbnails can fill."""
    is_swapped = zoom_of(candidates["warp"]) > 1
    first, second = (
        np.where(is_swapped, candidates[a], candidates[b]) for a, b in (("other", "image"), ("image", "other"))
    )
    warps = np.where(is_swapped[:, None, None], inverted(candidates["warp"]), candidates["warp"])
    zoom, (own, other) = zoom_of(warps), (thumbnail_side(images.sizes[rows]) for rows in (first, second))
    # Sides are rounded, so that batches are full.
    side = np.clip(np.minimum(own, 1.05 * other * zoom) // 8 * 8, SMALLEST_SIDE, LARGEST_SIDE).astype(np.int64)
    other_side = np.minimum(side * 1.15 ** np.rint(np.log(1 / zoom) / np.log(1.15)), np.maximum(other, side)).astype(
        np.int64
    )

    # A round of few pairs is still shared out, since the next has to wait for it.
    batch_pixels = min(BATCH_PIXELS, max(int(np.sum(side**2)) // FEWEST_TASKS, BATCH_PIXELS // 8))
    # Pairs that share an image stay together, so that a second look opens its file once.
    order: Ints = np.argsort(components(len(images), first, second)[first], kind="stable")
    kinds: Ints = (side * 1024 + other_side) * 2 + candidates["is_fitted_closely"]
    batches = []
    for places in rows_by_code(kinds[order]):
        alike: Ints = order[places]
        batches += np.array_split(alike, -(-len(alike) * int(side[alike][0]) ** 2 // batch_pixels))
    tasks = list(bundles(batches, min(TASK_PIXELS // int(side.max(initial=1)) ** 2, len(side) // FEWEST_TASKS)))

    def arguments(batch: Ints) -> tuple[Any, ...]:
        sides = int(side[batch[0]]), int(other_side[batch[0]])
        return images.take(first[batch]), images.take(second[batch]), warps[batch], sides, candidates[batch]

    measures = unrelated(len(candidates))
    for task, measured in zip(
        tasks, spread(_compare_batches, ((list(map(arguments, task)), looks_twice) for task in tasks)), strict=True
    ):
        measures[np.concatenate(task)] = measured
    measures["warp"][is_swapped] = inverted(measures["warp"][is_swapped])
    return measures


def strangers(images: Images, spread: Spread) -> tuple[Measures, Measures]:
    """Random pairs, aligned and as they lie. Images are in the order of their hashes, so neighbours will do."""
    pairs = np.zeros((2, STRANGERS), CANDIDATE)
    pairs["image"] = np.linspace(0, len(images) - 2, STRANGERS)
    pairs["other"], pairs["warp"], pairs["by_spots"] = pairs["image"] + 1, IDENTITY, True
    pairs["is_pinned"][1] = True
    measures = compare(images, pairs.ravel(), spread, looks_twice=False)
    return measures[:STRANGERS], measures[STRANGERS:]


def _compare_batches(
    batches: list[tuple[Images, Images, Warps, tuple[int, int], Candidates]], looks_twice: bool
) -> Measures:
    results = []
    for first, second, warps, sides, candidates in batches:
        measures = measure(first, second, warps, sides, candidates)
        transform = transform_of(measures["warp"], first.sizes, second.sizes)
        measures["could_be_reshot"] = transform.could_be_reshot(at_any_angle=first.are_close_ups)
        measures["is_resampled"], measures["is_distorted"] = transform.is_resampled, transform.is_distorted
        measures["overlap"], measures["is_small"] = overlap_of(measures["warp"]), sides[0] <= SMALL_SIDE
        if looks_twice:
            _look_again(first, second, measures)
        results.append(measures)
    return np.concatenate(results)


def _look_again(first: Images, second: Images, measures: Measures) -> None:
    """Fill in the grain of the pairs that need it, as many at once as memory allows."""
    doubtful = np.flatnonzero(rules.needs_a_second_look(measures))
    pixels = np.cumsum(first.sizes[doubtful].prod(axis=1) + second.sizes[doubtful].prod(axis=1))
    for some in rows_by_code(pixels // FULL_PIXELS):
        opened, decoded = {}, dict[int, Image.Image]()
        for at in doubtful[some].tolist():
            with suppress(OSError, UnreadableError):  # It was read a moment ago, or is gone: then there is no proof.
                opened[at] = _once(first, at, decoded), _once(second, at, decoded)
        if rows := list(opened):
            ones, others = zip(*opened.values(), strict=True)
            enough = rules.grain_needed(measures[rows])
            measures["grain"][rows] = shared_grain(ones, others, measures["warp"][rows], enough)


def _once(images: Images, row: int, decoded: dict[int, Image.Image]) -> Image.Image:
    if (picture := int(images.ids[row])) not in decoded:
        decoded[picture] = images.full_grey(row)
    return decoded[picture]
