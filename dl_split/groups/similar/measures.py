"""What is measured on two thumbnails, once one is laid over the other.

Parts of one kind share their edges, but not the surface between. So most measures mute the edges, and they are taken
cell by cell, so that neither a change of tone nor a local difference spoils the whole.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from dl_split.groups.similar.alignment import Warps, align, correlation, slopes, warp
from dl_split.scan.blur import Stack, blur, detail, stack
from dl_split.scan.thumbnail import Thumbnail

MEASURES = np.dtype(
    [
        ("warp", np.float32, (2, 3)),
        ("likeness", np.float32),
        ("distance", np.float32),
        ("overlap", np.float32),
        ("cells", np.float32),
        ("mismatch", np.float32),
        ("outline", np.float32),
        ("grain", np.float32),
        ("could_be_reshot", np.bool_),
        ("foreign", np.float32),
        ("conflict", np.float32),
        ("residue", np.float32),
        ("uneven", np.float32),
        ("texture", np.float32),
        ("evidence", np.float32),
        ("recoloured", np.bool_),
    ]
)
Measures = NDArray[np.void]

PRE_BLUR = 0.55
"""Removes what is too fine to survive resampling."""
CELL = 8
LEAST_LIKENESS = 0.45


def unrelated(count: int) -> Measures:
    """The measures of pairs that have nothing in common."""
    measures = np.zeros(count, MEASURES)
    measures["distance"] = measures["mismatch"] = measures["foreign"] = 1
    measures["conflict"] = measures["residue"] = measures["uneven"] = 100
    return measures


def measure(
    first: Sequence[Thumbnail], second: Sequence[Thumbnail], warps: Warps, sides: tuple[int, int], rough: bool
) -> Measures:
    fixed, moving = (
        stack([one.grey for one in half], PRE_BLUR, side) for half, side in zip((first, second), sides, strict=True)
    )
    if rough and sides[0] > 24:
        warps, _ = align(fixed, moving, warps, 24, 6)
    measures = unrelated(len(first))
    measures["warp"], measures["likeness"] = warps, likeness = align(fixed, moving, warps, min(48, sides[0]), 4)
    if len(kept := np.flatnonzero(likeness >= LEAST_LIKENESS)):
        for name, values in _compared(fixed[kept], *warp(moving, warps[kept], sides[0], kept)).items():
            measures[name][kept] = values
    measures["recoloured"] = _recoloured(first, second)
    return measures


@dataclass(frozen=True, slots=True)
class Band:
    """The detail of aligned pairs at one scale. Each array has a value for each cell."""

    likeness: Stack
    difference: Stack
    energy: Stack
    is_even: NDArray[np.bool_]
    weight: Stack
    texture: NDArray[np.float32]

    @classmethod
    def of(cls, one: Stack, other: Stack, shared: Stack, cells: int, half: int, floor: float) -> Self:
        across, down = slopes(one + other)
        sigma = 1.0 if half < one.shape[1] else 1.3
        xx, yy, xy = (blur(product, sigma, half) for product in (across * across, down * down, across * down))
        xx += floor
        yy += floor
        # 1 where the detail runs in all directions, 0 on an edge.
        isotropy = 4 * (xx * yy - xy * xy) / (xx + yy) ** 2
        weight = isotropy**4 / (xx + yy)
        weight = (weight if half == one.shape[1] else blur(weight, 0.5, one.shape[1])) * shared
        weighted = one * weight
        first, second, both, weights = (
            blur(each, 0.6, cells) for each in (weighted * one, other * other * weight, weighted * other, weight)
        )
        energy = np.sqrt(first * second) + 1e-9
        texture = both.sum(axis=(1, 2)) / energy.sum(axis=(1, 2))
        weights += 1e-9
        return cls(
            both / energy, (energy - both) / weights, energy / weights, first + second < 2.5 * energy, weight, texture
        )


def _compared(fixed: Stack, moved: Stack, shared: Stack) -> dict[str, NDArray[np.float32]]:
    side = fixed.shape[1]
    half, cells = side // 2, max(side // CELL, 4)
    fine = detail(fixed, 1.3), detail(moved, 1.3)
    halves = [blur(each, 0.7, half) for each in (fixed, moved)]
    middle = [detail(each, 1.5) for each in halves]
    is_painted = ((np.minimum(fixed, moved) < 2.5) | (np.maximum(fixed, moved) > 252.5)) & (abs(fixed - moved) > 24)
    lost = blur(np.maximum(1 - shared, is_painted), 1.0, half)
    clear_half = (lost < 0.04).astype(np.float32)
    clear = blur(clear_half, 0.5, side) * shared
    inside = (blur(shared, 0.7, half) > 0.9).astype(np.float32)
    distance = np.sqrt(
        (1.0001 - correlation(fine[0] * shared, fine[1] * shared))
        * (1.0001 - correlation(middle[0] * inside, middle[1] * inside))
    )

    grain = Band.of(*fine, clear, cells, half, 0.08)
    surface = Band.of(*middle, clear_half, cells, half, 0.03)
    cover = blur(clear_half, 0.6, cells)
    counts = cover > 0.3
    number = counts.sum(axis=(1, 2))
    noise = _quantile(grain.difference, counts, 0.25)[:, None, None]
    excess = surface.difference / (0.15 * surface.energy + 0.6 * noise + 0.01)
    uneven = grain.difference / (0.15 * grain.energy + noise + 0.01)
    area = clear.sum(axis=(1, 2))
    return {
        "distance": distance,
        "overlap": np.minimum(shared.sum(axis=(1, 2)) / (side - 4) ** 2, 1),
        "cells": number,
        "mismatch": _quantile(1 - surface.likeness, counts, 0.5),
        "outline": 1
        - correlation(*(detail(blur(each, 0.7, half // 2), 2) * blur(inside, 0.5, half // 2) for each in halves)),
        "foreign": (counts & (excess > 2) & (surface.likeness < 0.35) & surface.is_even).sum(axis=(1, 2))
        / np.maximum(number, 1),
        "conflict": _quantile(excess, counts, 0.95),
        "residue": _quantile(surface.difference / (0.01 * surface.energy + 0.3 * noise + 0.003), counts, 0.5),
        "uneven": _quantile(uneven, counts, 0.9),
        "texture": grain.texture,
        "evidence": np.maximum(
            grain.texture / 2, correlation(*(blur(each * np.sqrt(grain.weight), 0.8, half) for each in fine)) / 3.5
        )
        * np.sqrt(area),
    }


def _quantile(values: Stack, counts: NDArray[np.bool_], share: float) -> NDArray[np.float32]:
    """Over the cells that count, or 1 where none does."""
    ranked = np.sort(np.where(counts, values, np.inf).reshape(len(values), -1), axis=1)
    number = counts.sum(axis=(1, 2))
    return np.where(number > 0, ranked[np.arange(len(values)), (number * share).astype(np.int64)], 1)


def _recoloured(first: Sequence[Thumbnail], second: Sequence[Thumbnail]) -> NDArray[np.bool_]:
    """Whether both are coloured, in other hues. A grey copy of a colour image doesn't count."""
    one, other = (_chroma(half) for half in (first, second))
    are_coloured = np.minimum(abs(one).max(axis=(1, 2)), abs(other).max(axis=(1, 2))) > 12
    return np.asarray(are_coloured & (correlation(one, other) < 0.8))


def _chroma(thumbnails: Sequence[Thumbnail]) -> NDArray[np.float32]:
    """Sorted in each channel, so that where a colour lies does not matter."""
    colours = np.array([each.colour for each in thumbnails], np.float32).reshape(len(thumbnails), -1, 3)
    return np.sort(colours - colours.mean(axis=2, keepdims=True), axis=1)
