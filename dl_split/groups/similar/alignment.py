"""Undo a small shift, crop or tilt between two pictures."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dl_split.scan.blur import Pictures, blur, detail

Warps = NDArray[np.float32]
"""Shape (pairs, 2, 3): affine maps from a point of the first picture to the second. Both span -1 to 1."""

IDENTITY = np.eye(2, 3, dtype=np.float32)


class Level(NamedTuple):
    side: int
    most_steps: int
    inside: float
    """How much of the frame counts. A tilt leaves blank wedges on the border, which a blur spreads inwards."""
    least_likeness: float
    """Below this a pair is given up."""


LEVELS = (Level(24, 6, 0.75, 0.5), Level(48, 3, 0.86, 0.6))

SETTLED = 0.1
"""A step that moves nothing by more than this many pixels is the last of its level."""

LARGEST_CHANGE = 0.4


@dataclass(frozen=True, slots=True)
class Alignment:
    warps: Warps
    likeness: NDArray[np.float32]
    """The correlation of the aligned pictures at even contrast; 0 for pairs that were given up."""


def align(first: Pictures, second: Pictures) -> Alignment:
    """Fit the warp that lays each second picture over its first."""
    warps = np.tile(IDENTITY, (len(first), 1, 1))
    likeness = np.zeros(len(first), np.float32)
    alive = np.arange(len(first))
    for level in LEVELS:
        side = min(level.side, first.shape[1])
        fixed, moving = (_even_contrast(each[alive], side) for each in (first, second))
        warps[alive], likeness[alive] = _fit(fixed, moving, warps[alive], level)
        is_lost = (likeness < level.least_likeness) | (abs(warps - IDENTITY).max(axis=(1, 2)) > LARGEST_CHANGE)
        likeness[is_lost] = 0
        alive = np.flatnonzero(~is_lost)
        if side == first.shape[1] or not len(alive):
            break
    return Alignment(warps, likeness)


def warp(pictures: Pictures, warps: Warps) -> Pictures:
    """Sample each picture at the warped pixel centres, bilinearly."""
    count, side, _ = pictures.shape
    in_pixels = warps * (side / 2)
    in_pixels[:, :, 2] += side / 2 - 0.5
    points = in_pixels @ _grid(side)
    np.clip(points, 0, side - 1.001, out=points)
    whole = np.floor(points)
    points -= whole
    index = (whole[:, 1] * side + whole[:, 0]).astype(np.intp)
    index += np.arange(count)[:, None] * side**2
    pixels = pictures.ravel()
    corners = [pixels[offset:].take(index, mode="wrap") for offset in (0, 1, side, side + 1)]
    upper, lower = _mix(corners[0], corners[1], points[:, 0]), _mix(corners[2], corners[3], points[:, 0])
    return _mix(upper, lower, points[:, 1]).reshape(pictures.shape)


def overlap(warps: Warps, side: int, inside: float) -> Pictures:
    """1 where a pixel is clear of the borders of both pictures, and 0 elsewhere."""
    grid = _grid(side)
    is_clear = abs(warps @ grid) < inside
    is_shared = is_clear[:, 0] & is_clear[:, 1] & (abs(grid[:2]) < inside).all(axis=0)
    return np.asarray(is_shared, np.float32).reshape(-1, side, side)


def inner(first: Pictures, second: Pictures) -> NDArray[np.float32]:
    """The sum of products over each pair of pictures."""
    return np.asarray(np.einsum("nij,nij->n", first, second))


def correlation(first: Pictures, second: Pictures) -> NDArray[np.float32]:
    return np.asarray(inner(first, second) / np.sqrt(inner(first, first) * inner(second, second) + 1e-12))


def slopes(pictures: Pictures) -> tuple[Pictures, Pictures]:
    """Change across two pixels, rightwards and downwards. Meaningless on the border, which is ignored."""
    side, pixels = pictures.shape[1], pictures.ravel()
    across, down = np.zeros_like(pixels), np.zeros_like(pixels)
    np.subtract(pixels[2:], pixels[:-2], out=across[1:-1])
    np.subtract(pixels[2 * side :], pixels[: -2 * side], out=down[side:-side])
    return across.reshape(pictures.shape), down.reshape(pictures.shape)


def _even_contrast(pictures: Pictures, side: int) -> Pictures:
    fine = detail(blur(pictures, 0.65, side), 1.5)
    energy = blur(fine * fine, 1.5)
    # Without a floor, the noise on an empty background would weigh as much as the subject.
    energy += 0.1 + 0.01 * energy.mean(axis=(1, 2), keepdims=True)
    fine /= np.sqrt(energy)
    return fine


def _fit(fixed: Pictures, moving: Pictures, warps: Warps, level: Level) -> tuple[Warps, NDArray[np.float32]]:
    """Improve the warps by Gauss-Newton steps. Also returns the likeness that they reach."""
    side = fixed.shape[1]
    likeness = np.empty(len(fixed), np.float32)
    active = np.arange(len(fixed))
    for _ in range(level.most_steps):
        # Slopes on the outermost pixels are meaningless, however small the picture.
        shared = overlap(warps[active], side, min(level.inside, 1 - 2 / side))
        target, moved = fixed[active], warp(moving[active], warps[active])
        likeness[active] = correlation(target * shared, moved * shared)
        step = _step(target, moved, shared)
        warps[active] += step
        active = active[abs(step).sum(axis=2).max(axis=1) * side / 2 > SETTLED]
        if not len(active):
            break
    return warps, likeness


def _step(fixed: Pictures, moved: Pictures, shared: Pictures) -> Warps:
    count, side, _ = fixed.shape
    # The mean of both pictures' slopes converges from farther away than either alone.
    across, down = ((slope * shared).reshape(count, 1, -1) for slope in slopes(fixed + moved))
    error = (fixed - moved).reshape(count, 1, -1)
    xx, xy, yy, x_error, y_error = (
        ((one * other) @ _grid_products(side)).reshape(count, 3, 3)
        for one, other in ((across, across), (across, down), (down, down), (across, error), (down, error))
    )
    normal = np.concatenate([np.concatenate([xx, xy], axis=2), np.concatenate([xy, yy], axis=2)], axis=1)
    # Damping holds still what the pictures leave open, such as a shift along stripes.
    normal += np.eye(6, dtype=np.float32) * 1e-3 * (np.trace(normal, axis1=1, axis2=2)[:, None, None] + 1)
    step = np.linalg.solve(normal, np.concatenate([x_error[:, :, 2:], y_error[:, :, 2:]], axis=1))
    return np.asarray(step.reshape(count, 2, 3) * (8 / side), np.float32)


def _mix(start: NDArray[np.float32], end: NDArray[np.float32], share: NDArray[np.float32]) -> NDArray[np.float32]:
    """Interpolate, overwriting `end` to spare an allocation in the hottest loop."""
    end -= start
    end *= share
    end += start
    return end


@cache
def _grid(side: int) -> NDArray[np.float32]:
    """The x, y and 1 of every pixel centre."""
    centres = (np.arange(side) + 0.5) * 2 / side - 1
    return np.array([np.tile(centres, side), np.repeat(centres, side), np.ones(side**2)], np.float32)


@cache
def _grid_products(side: int) -> NDArray[np.float32]:
    grid = _grid(side)
    return (grid[:, None] * grid).reshape(9, -1).T
