"""A second picture of an image: its subject alone, cut from the file and cached like any other."""

import hashlib
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from dl_split.core.columns import Floats, Ints
from dl_split.scan.blur import Stack, blur
from dl_split.scan.cache import CachedPicture
from dl_split.scan.decode import UnreadableError, full_grey
from dl_split.scan.signature import signatures
from dl_split.scan.spots import find_spots
from dl_split.scan.thumbnail import make_thumbnail, thumbnail_side

CELLS = 24
"""A region is drawn on a grid with so many cells along each side of the frame."""
REGION = np.dtype([("box", "u1", 4), ("is_kept", "?", (CELLS, CELLS)), ("is_equalised", "?")])
"""The left, top, right and bottom of a box, the cells that do not show a backdrop, and its tone."""
Regions = NDArray[np.void]


def close_up_key(picture: int, region: np.void) -> str:
    """What stands for a content's hash. The cache forgets every close-up before it gives a picture's id to another."""
    return hashlib.sha256(b"%d " % picture + region.tobytes()).hexdigest()


def pixel_boxes(regions: Regions, sizes: Ints) -> Ints:
    return np.asarray(regions["box"] * np.tile(sizes, 2) // CELLS, np.int64)


def kept_in(regions: Regions, side: int) -> Stack:
    """For each close-up at this size: 1 where it shows the subject, fading to 0 where it shows the backdrop."""
    masks = (Image.fromarray(mask) for mask in blur(regions["is_kept"].astype(np.float32), 0.4))
    return np.array([_cut(mask, box / CELLS, side) for mask, box in zip(masks, regions["box"], strict=True)])


def without_backdrop(grey: NDArray[np.uint8], kept: Stack) -> NDArray[np.uint8]:
    """What is left of it in a close-up must not decide which images are compared."""
    fill = np.average(grey, weights=kept + 1e-6)
    return np.asarray(np.rint(fill + kept * (grey - fill)), np.uint8)


def cut_close_ups(keys: list[str], files: list[str], sizes: Ints, regions: Regions) -> list[CachedPicture]:
    """A file that can no longer be read is left out."""
    boxes, pictures, bare = pixel_boxes(regions, sizes), {}, []
    lengths = boxes[:, 2:] - boxes[:, :2]
    for row, side in enumerate(thumbnail_side(lengths).tolist()):
        with suppress(OSError, UnreadableError):
            data, least_side = Path(files[row]).read_bytes(), int(side * max(sizes[row] / lengths[row]))
            image = ImageOps.equalize(full_grey(data)) if regions["is_equalised"][row] else full_grey(data, least_side)
            grey, kept = _cut(image, boxes[row] / np.tile(sizes[row], 2), side), kept_in(regions[[row]], side)[0]
            pictures[row] = make_thumbnail(Image.fromarray(grey))
            bare.append(replace(pictures[row], grey=without_backdrop(grey, kept)))
    all_spots, _ = find_spots([one.grey for one in bare], [lengths[row, 0] / lengths[row, 1] for row in pictures])
    return [
        CachedPicture(keys[row], b"", "", signature.tobytes(), spots.tobytes(), pictures[row].to_bytes())
        for row, signature, spots in zip(pictures, signatures(bare), all_spots, strict=True)
    ]


def _cut(image: Image.Image, shares: Floats, side: int) -> NDArray[Any]:
    left, top, right, bottom = (shares * (image.size * 2)).tolist()
    return np.asarray(image.resize((side, side), Image.Resampling.BILINEAR, (left, top, right, bottom)))
