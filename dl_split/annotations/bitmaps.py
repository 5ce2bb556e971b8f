"""Masks: decoding the run lengths of three formats, and tracing their outlines."""

import base64
import io
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from dl_split.annotations.shapes import Bitmap, Form, Shape, outlined

Pixels = NDArray[np.uint8]
_MOST_PIXELS = 2**30


def from_runs(runs: Sequence[int], height: int, width: int) -> Pixels:
    """Runs of 0 and of 1 take turns, along one row after another."""
    if sum(runs) != height * width or height * width > _MOST_PIXELS or min(runs, default=0) < 0:
        raise ValueError("its runs do not fill the mask")
    return np.repeat((np.arange(len(runs)) % 2).astype(np.uint8), runs).reshape(height, width)


def from_coco(outline: Mapping[str, Any]) -> Pixels:
    """COCO's runs go down the columns."""
    (height, width), counts = outline["size"], outline["counts"]
    return from_runs(_unpacked(counts) if isinstance(counts, str) else counts, width, height).T


def to_coco(mask: Pixels) -> list[int]:
    changes = np.flatnonzero(np.diff(mask.T.ravel(), prepend=0))
    runs: list[int] = np.diff(changes, prepend=0, append=mask.size).tolist()
    return runs


def _unpacked(text: str) -> list[int]:
    """Each letter holds five bits and a flag for more. From the fourth on, a run is a difference."""
    runs: list[int] = []
    value = shift = 0
    for code in (ord(letter) - 48 for letter in text):
        value, shift = value | (code & 31) << shift, shift + 5
        if not code & 32:
            value -= (code & 16) << (shift - 4)
            runs.append(value + (runs[-2] if len(runs) > 2 else 0))
            value = shift = 0
    return runs


def from_brush(packed: Sequence[int], height: int, width: int) -> Pixels:
    """Label Studio packs RGBA into a stream of bits. A header gives the width of a value, and four widths of a
    length."""
    bits, at = "".join(f"{byte:08b}" for byte in packed), 0

    def take(number: int) -> int:
        nonlocal at
        at += number
        return int(bits[at - number : at], 2)

    total, word = take(32), take(5) + 1
    widths = [take(4) + 1 for _ in range(4)]
    if total != 4 * height * width or total > 4 * _MOST_PIXELS:
        raise ValueError("its size is not the image's")
    values, done = np.zeros(total, np.uint8), 0
    while done < total:
        is_run = take(1)
        length = 1 + take(widths[take(2)])
        values[done : done + length] = take(word) if is_run else [take(word) for _ in range(length)]
        done += length
    return (values[3::4] > 127).astype(np.uint8).reshape(height, width)


def outlines_of(bitmap: Bitmap) -> list[tuple[list[float], int]]:
    """For each connected piece, its outer polygon along the pixels' edges, and how many holes it has."""
    from contourpy import FillType, contour_generator  # Few exports meet a mask.

    down, across = (np.flatnonzero(bitmap.pixels.any(axis=axis)) for axis in (1, 0))
    if not len(down):
        return []
    cropped = np.pad(bitmap.pixels[down[0] : down[-1] + 1, across[0] : across[-1] + 1], 1)
    offset = np.array([bitmap.left + across[0] - 0.5, bitmap.top + down[0] - 0.5])
    pieces: Any = contour_generator(z=cropped, fill_type=FillType.OuterOffset).filled(0.5, 1.5)
    found = []
    for points, starts in zip(*pieces, strict=True):
        ring = points[: starts[1] - 1] + offset
        steps = np.roll(ring, -1, axis=0) - ring
        found.append((ring[np.any(steps != np.roll(steps, 1, axis=0), axis=1)].ravel().tolist(), len(starts) - 2))
    return found


def traced(shape: Shape) -> tuple[Shape | None, int]:
    """A mask as a polygon, or None if it is empty; and the holes that this fills."""
    if not shape.bitmap:
        return shape, 0
    if not (pieces := outlines_of(shape.bitmap())):
        return None, 0
    polygon = outlined(shape.label, Form.POLYGON, [ring for ring, _ in pieces])
    return shape._replace(form=Form.POLYGON, box=polygon.box, parts=polygon.parts), sum(holes for _, holes in pieces)


def from_png(encoded: str) -> Pixels:
    """LabelMe embeds a mask as a PNG in base64."""
    with Image.open(io.BytesIO(base64.b64decode(encoded)), formats=["PNG"]) as image:
        return (np.asarray(image.convert("L")) > 0).astype(np.uint8)
