"""Warping the boxes, polygons, keypoints and run-length masks of a COCO annotation."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from dl_split.annotations.geometry import Box, Warp, bounds
from dl_split.annotations.json_files import Json


def warped(annotation: Json, warp: Warp) -> Json:
    new, outline = dict(annotation), annotation.get("segmentation")
    tight: Box | None = None
    if "area" in new:
        new["area"] = round(float(new["area"]) * warp.area_factor, 2)
    if isinstance(outline, dict):
        mask = _warped_mask(_decoded(outline), warp)
        new["segmentation"] = {"size": outline["size"], "counts": _run_lengths(mask)}
        if mask.any():
            down, across = (np.flatnonzero(mask.any(axis=axis)).tolist() for axis in (1, 0))
            tight = (across[0], down[0], across[-1] + 1, down[-1] + 1)
    elif outline:
        new["segmentation"] = [[round(value, 2) for value in warp.points(polygon)] for polygon in outline]
        if points := [value for polygon in new["segmentation"] for value in polygon]:
            tight = bounds(points)
    if box := annotation.get("bbox"):
        left, top, right, bottom = tight or warp.box(box[0], box[1], box[0] + box[2], box[1] + box[3])
        new["bbox"] = [round(value, 2) for value in (left, top, right - left, bottom - top)]
        if not outline and "area" in new:
            new["area"] = round(new["bbox"][2] * new["bbox"][3], 2)
    if flat := annotation.get("keypoints"):
        triples = zip(flat[::3], flat[1::3], flat[2::3], strict=True)
        new["keypoints"] = [
            round(n, 2) for x, y, seen in triples for n in (*(warp.point(x, y) if seen else (x, y)), seen)
        ]
    return new


def _warped_mask(mask: NDArray[np.uint8], warp: Warp) -> NDArray[np.uint8]:
    image = Image.fromarray(mask)
    return np.asarray(image.transform(image.size, Image.Transform.AFFINE, warp.inverse()))


def _decoded(outline: Json) -> NDArray[np.uint8]:
    """Runs of 0 and of 1 take turns, down one column after another."""
    (height, width), counts = outline["size"], outline["counts"]
    runs = _unpacked(counts) if isinstance(counts, str) else counts
    if sum(runs) != height * width:
        raise ValueError
    return np.repeat((np.arange(len(runs)) % 2).astype(np.uint8), runs).reshape(width, height).T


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


def _run_lengths(mask: NDArray[np.uint8]) -> list[int]:
    changes = np.flatnonzero(np.diff(mask.T.ravel(), prepend=0))
    runs: list[int] = np.diff(changes, prepend=0, append=mask.size).tolist()
    return runs
