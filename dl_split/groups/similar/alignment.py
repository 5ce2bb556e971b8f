"""Laying one picture over another, starting from a rough affine warp."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from dl_split.scan.blur import Stack, blur, detail, evened

Warps = NDArray[np.float32]
"""Shape (pairs, 2, 3): affine maps from a point of the first picture to the second. Both span -1 to 1."""

IDENTITY = np.eye(2, 3, dtype=np.float32)
SETTLED = 0.1
"""A step that moves nothing by more than this many pixels is the last."""
BORDER = 2
"""The pixels along a picture's edge whose detail is made up by the blur."""


def align(first: Stack, second: Stack, warps: Warps, side: int, steps: int) -> tuple[Warps, NDArray[np.float32]]:
    """Improve the warps on pictures shrunk to `side`. Also returns how well their detail then correlates."""
    fixed, moving = (
        evened(detail(blur(each, 0.65, round(side * each.shape[1] / first.shape[1])), 1.5), 0.3)
        for each in (first, second)
    )
    return fitted(fixed, moving, warps, steps)


def fitted(fixed: Stack, moving: Stack, warps: Warps, steps: int) -> tuple[Warps, NDArray[np.float32]]:
    """Gauss-Newton steps on detail of even contrast."""
    side, warps = fixed.shape[1], warps.copy()
    likeness, active = np.empty(len(fixed), np.float32), np.arange(len(fixed))
    for _ in range(steps):
        moved, shared = warp(moving, warps[active], side, active)
        target = fixed[active]
        likeness[active] = correlation(target, moved, shared)
        step = step_towards(target, moved, shared)
        warps[active] = chained(warps[active], IDENTITY + step)
        if not len(active := active[abs(step).sum(axis=2).max(axis=1) * side / 2 > SETTLED]):
            break
    return warps, likeness


def chained(outer: Warps, inner: Warps) -> Warps:
    both: Warps = outer[..., :2] @ inner
    both[..., 2] += outer[..., 2]
    return both


def inverted(warps: Warps) -> Warps:
    (xx, xy), (yx, yy) = np.moveaxis(warps[..., :2], 0, -1)
    linear = np.moveaxis(np.array([[yy, -xy], [-yx, xx]]) / (xx * yy - xy * yx), -1, 0)
    return np.concatenate([linear, -linear @ warps[..., 2:]], axis=2)


def zoom_of(warps: Warps) -> NDArray[np.float32]:
    """How much of the second picture's side the first one's spans."""
    return np.asarray(np.sqrt(abs(warps[:, 0, 0] * warps[:, 1, 1] - warps[:, 0, 1] * warps[:, 1, 0])))


def overlap_of(warps: Warps) -> NDArray[np.float32]:
    """The share of the first picture that the second covers."""
    side = 24
    # Each of a few points counts by how much of its square is inside.
    inside = np.clip((1 - abs(warps @ _grid(side))) / (zoom_of(warps)[:, None, None] * 2 / side + 1e-9) + 0.5, 0, 1)
    return np.asarray((inside[:, 0] * inside[:, 1]).mean(axis=1))


def warp(pictures: Stack, warps: Warps, side: int, chosen: NDArray[np.intp] | None = None) -> tuple[Stack, Stack]:
    """Sample each square picture, or the `chosen` ones, at the warped centres of a square's pixels.

    Also returns 1 where a pixel is clear of the borders of both the square and the picture, and 0 elsewhere.
    """
    length = pictures.shape[1]
    in_pixels = warps * np.float32(length / 2)
    in_pixels[:, :, 2] += length / 2 - 0.5
    points = np.empty((2, len(warps), side**2), np.float32)
    np.matmul(in_pixels, _grid(side), out=points.swapaxes(0, 1))
    is_clear = (points > BORDER - 0.6) & (points < length - BORDER - 0.4)
    is_shared = is_clear[0] & is_clear[1] & _inside(side)
    moved = sampled(pictures, points, chosen)
    return moved.reshape(-1, side, side), is_shared.reshape(-1, side, side).astype(np.float32)


def sampled(pictures: Stack, points: NDArray[np.float32], chosen: NDArray[np.intp] | None = None) -> Stack:
    """Bilinearly, at the columns and rows in `points`, which are overwritten."""
    length = pictures.shape[1]
    points.clip(0, length - 1.001, out=points)
    whole = np.floor(points)
    points -= whole
    whole[1] *= length
    whole[1] += whole[0]
    index: NDArray[np.intp] = whole[1].astype(np.intp)
    index += (np.arange(len(index)) if chosen is None else chosen)[:, None] * length**2
    pixels, (x, y) = pictures.ravel(), points
    upper, lower = (
        _mix(pixels[row:].take(index, mode="wrap"), pixels[row + 1 :].take(index, mode="wrap"), x)
        for row in (0, length)
    )
    return _mix(upper, lower, y)


def inner(first: Stack, second: Stack) -> NDArray[np.float32]:
    """The sum of products over each pair of pictures."""
    return np.asarray((first.reshape(len(first), 1, -1) @ second.reshape(len(second), -1, 1)).ravel())


def correlation(first: Stack, second: Stack, mask: Stack | None = None) -> NDArray[np.float32]:
    """Over the pixels where the mask is 1, and not 0."""
    one, other = (first, second) if mask is None else (first * mask, second * mask)
    return np.asarray(inner(one, other) / np.sqrt(inner(one, one) * inner(other, other) + 1e-12))


def slopes(pictures: Stack) -> tuple[Stack, Stack]:
    """Change across two pixels, rightwards and downwards. Meaningless on the border, which is ignored."""
    side, pixels = pictures.shape[1], pictures.ravel()
    across, down = np.empty_like(pixels), np.empty_like(pixels)
    across[0] = across[-1] = down[:side] = down[-side:] = 0
    np.subtract(pixels[2:], pixels[:-2], out=across[1:-1])
    np.subtract(pixels[2 * side :], pixels[: -2 * side], out=down[side:-side])
    return across.reshape(pictures.shape), down.reshape(pictures.shape)


def slope_products(pictures: Stack, sigma: float, side: int) -> tuple[Stack, Stack, Stack]:
    """The local means of the squares of the two slopes, and of their product."""
    across, down = slopes(pictures)
    xy = blur(across * down, sigma, side)
    xx, yy = (blur(np.square(slope, out=slope), sigma, side) for slope in (across, down))
    return xx, yy, xy


def step_towards(fixed: Stack, moved: Stack, shared: Stack) -> Warps:
    """A small warp of the first picture's frame."""
    count, side, _ = fixed.shape
    error = fixed - moved
    # What is painted over, or has moved, must not pull the rest out of place.
    weight = shared / (1 + error * error)
    # The mean of both pictures' slopes converges from farther away than either alone.
    across, down = slopes(fixed + moved)
    products = np.empty((count, 5, side, side), np.float32)
    for at, (one, others) in enumerate(((across * weight, (across, down, error)), (down * weight, (down, error)))):
        for offset, other in enumerate(others):
            np.multiply(one, other, out=products[:, 3 * at + offset])
    moments = (_powers(side) @ products @ _powers(side).T).reshape(count, -1)
    equations = moments.take(_EQUATIONS, axis=1)
    # Damping holds still what the pictures leave open, such as a shift along stripes.
    diagonal = equations.reshape(count, -1)[:, ::8]
    diagonal += 1e-3 * (diagonal.sum(axis=1, keepdims=True) + 1)
    step = np.linalg.solve(equations[:, :, :6], equations[:, :, 6:])
    return np.asarray(step.reshape(count, 2, 3) * (10 / side), np.float32)


def _mix(start: NDArray[np.float32], end: NDArray[np.float32], share: NDArray[np.float32]) -> NDArray[np.float32]:
    """Interpolate, overwriting `end` to spare an allocation in the hottest loop."""
    end -= start
    end *= share
    end += start
    return end


@cache
def _inside(side: int) -> NDArray[np.bool_]:
    return np.pad(np.ones((side - 2 * BORDER,) * 2, bool), BORDER).ravel()


@cache
def _grid(side: int) -> NDArray[np.float32]:
    """The x, y and 1 of every pixel centre."""
    centres = (np.arange(side) + 0.5) * 2 / side - 1
    return np.array([np.tile(centres, side), np.repeat(centres, side), np.ones(side**2)], np.float32)


@cache
def _powers(side: int) -> NDArray[np.float32]:
    """Of the pixel centres along a side, from the zeroth to the second."""
    return _grid(side)[0, :side] ** np.arange(3, dtype=np.float32)[:, None]


def _equations() -> NDArray[np.intp]:
    """Where the six normal equations find their terms among the moments: by product, power of y and power of x."""
    power = np.array([1, 3, 0])  # Of x, y and 1, the factors of a warp's row.
    both, alone = power[:, None] + power, power[:, None]
    xx, xy, x_error, yy, y_error = range(0, 45, 9)
    return np.block([[xx + both, xy + both, x_error + alone], [xy + both, yy + both, y_error + alone]])


_EQUATIONS = _equations()
