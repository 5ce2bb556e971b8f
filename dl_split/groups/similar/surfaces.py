"""Comparing two thumbnails that lie on each other.

Parts of one kind share their edges, but not the surface between. So most measures mute the edges. They are taken
cell by cell, so that neither a change of tone nor a local difference spoils the whole.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from dl_split.groups.similar.alignment import correlation, inner, slope_products
from dl_split.scan.blur import Stack, blur, detail
from dl_split.scan.paint import clear_of, counts_of, is_paint, smoothed_over

Columns = dict[str, NDArray[np.float32 | np.bool_]]
"""Some fields of `Measures`."""

CELL = 8
_PIXELS_OF_ENERGY = 30
"""A pixel of even texture adds about a thirtieth to a surface's energy; one on an edge or a flat adds nothing."""
_FINE = 13
"""The energy of slopes over that of detail, in a surface whose features are a few pixels wide."""
_FEW_PIXELS = 8
ROUGH = 0.02
"""A mismatch that resampling does not explain."""
_PLAIN = 0.02
"""The square of a contrast that is little more than what rounding to whole grey levels leaves."""


@dataclass(frozen=True, slots=True)
class Surface:
    """The detail of aligned pairs at one scale, with its edges muted. All but the last have a value for each cell."""

    both: Stack
    energy: Stack
    """The sum of the two pictures' products, and what it would be if they were the same."""
    weights: Stack
    is_even: NDArray[np.bool_]
    """Whether the two have about as much detail."""
    area: Stack
    """The share of the cell that has a surface."""
    weight: Stack
    """For each pixel."""

    @classmethod
    def of(cls, one: Stack, other: Stack, clear: Stack, floor: float, cells: int) -> Self:
        """`clear` is at half the first scale. Contrast below `floor` is rounding, and is not magnified."""
        side, half = one.shape[1], clear.shape[1]
        xx, yy, xy = slope_products(one + other, 1.0 if half < side else 1.3, half)
        xx += floor
        yy += floor
        # 1 where the detail runs in all directions, 0 on an edge.
        isotropy = np.square(4 * (xx * yy - xy * xy) / np.square(xx + yy))
        is_surface = np.square(isotropy) * clear
        weight = is_surface / (xx + yy)
        weights = blur(weight, 0.6, cells) + 1e-9
        weight = weight if half == side else blur(weight, 0.5, side)
        weighted = one * weight
        both, first = blur(weighted * other, 0.6, cells), blur(np.multiply(weighted, one, out=weighted), 0.6, cells)
        second = blur(np.multiply(np.square(other, out=weighted), weight, out=weighted), 0.6, cells)
        energy = np.sqrt(first * second) + 1e-9
        return cls(both, energy, weights, first + second < 2.5 * energy, blur(is_surface, 0.6, cells), weight)

    def excess(self, share: float, noise: Stack) -> Stack:
        """Each cell's difference, as a multiple of the `noise` and of a `share` of its own contrast."""
        return np.asarray((self.energy - self.both) / (share * self.energy + noise * self.weights))


def compared(fixed: Stack, moved: Stack, shared: Stack) -> Columns:
    side = fixed.shape[1]
    half, cells = side // 2, max(side // CELL, 4)
    kept = _paint_out(fixed, moved, shared)
    clear = (blur(kept, 0.7, half) > 0.9).astype(np.float32)
    fine = detail(fixed, 1.3), detail(moved, 1.3)
    halves = blur(fixed, 0.7, half), blur(moved, 0.7, half)
    middle = detail(halves[0], 1.5), detail(halves[1], 1.5)
    coarse = [detail(blur(each, 0.7, half // 2), 2) * blur(clear, 0.5, half // 2) for each in halves]
    distances = 1.0001 - correlation(*fine, shared), 1.0001 - correlation(*middle, clear)

    grain, surface = Surface.of(*fine, clear, 0.08, cells), Surface.of(*middle, clear, 0.03, cells)
    counts, mismatch = blur(clear, 0.6, cells) > 0.3, 1 - surface.both / surface.energy
    # Where the finest detail differs least, all that differs is noise. Little of it survives at the next scale.
    noise = _quantile((grain.energy - grain.both) / grain.weights, counts, 0.25)[:, None, None]
    telling = _telling(grain, surface)
    counts &= telling > 0
    excess = surface.excess(0.15, 0.6 * noise + 0.01)
    is_foreign = counts & (excess > 1.3) & (mismatch > 0.6) & surface.is_even

    amount = inner(grain.energy, telling) + 1e-9
    texture, root = inner(grain.both, telling) / amount, blur(telling, 0.4, side)
    root *= grain.weight
    np.sqrt(root, out=root)
    # Blurring after the edges are muted averages out noise, without smearing them over the surface.
    smooth = correlation(*(blur(np.multiply(each, root, out=each), 0.8, half) for each in fine))
    area = inner(kept, kept)
    pixels = np.minimum(_PIXELS_OF_ENERGY * amount * (side / cells) ** 2, area)
    # Neighbouring pixels of a smooth surface say the same thing, so two of them may agree roughly by chance.
    independent, typical = np.minimum(inner(grain.area, telling) / amount / _FINE, 1), _quantile(mismatch, counts, 0.5)
    pixels *= independent ** np.clip(typical / ROUGH, 0, 2)
    return {
        "distance": np.sqrt(distances[0] * distances[1]),
        "outline": 1 - correlation(coarse[0], coarse[1]),
        "texture": texture,
        "evidence": np.maximum(texture / 2, smooth / 3.5) * np.sqrt(pixels),
        "mismatch": typical,
        "residue": _quantile(surface.excess(0.01, 0.3 * noise + 0.003), counts, 0.5),
        "conflict": _quantile(excess, counts, 0.95),
        "foreign": is_foreign.sum(axis=(1, 2)) / np.maximum(counts.sum(axis=(1, 2)), 1),
        "is_mostly_plain": telling.mean(axis=(1, 2)) < 0.5,
        "is_edited": (area < 0.97 * inner(shared, shared)) | (grain.is_even.mean(axis=(1, 2)) < 0.7),
        "is_retoned": surface.is_even.mean(axis=(1, 2)) < 0.65,
        "is_busy": (abs(middle[0]) > 1).mean(axis=(1, 2)) > 0.5,
    }


def _telling(grain: Surface, surface: Surface) -> Stack:
    """0 for the cells of a plain ground, which would drown a small subject, unless the two share even its noise."""
    is_plain = (surface.energy < _PLAIN * surface.weights).astype(np.float32)
    agrees = inner(grain.both, is_plain) > 0.6 * inner(grain.energy, is_plain)
    return np.asarray(1 - is_plain * ~agrees[:, None, None])


def in_one_tone(fixed: Stack, moved: Stack, shared: Stack) -> tuple[Stack, Stack, Stack]:
    """Give both pictures of each pair the grey levels of the one with less contrast, rank by rank."""
    kept = _paint_out(fixed, moved, shared)
    # What one of them does not show would shift the other's ranks, so it sorts last in both.
    both = np.where(kept, np.stack([fixed, moved]), 256).reshape(2, len(fixed), -1)
    share = (kept / (kept.sum(axis=(1, 2), keepdims=True) + 1e-9)).reshape(len(fixed), -1)
    variance = np.vecdot(both**2, share) - np.vecdot(both, share) ** 2
    levels = np.sort(both[variance.argmin(axis=0), np.arange(len(fixed))])
    # Short whole numbers sort several times as fast.
    np.put_along_axis(both, np.argsort((both * 200).astype(np.uint16), kind="stable"), levels[None], axis=2)
    one, other = (smoothed_over(each.reshape(fixed.shape), kept) for each in both)
    return one, other, kept


def _paint_out(fixed: Stack, moved: Stack, shared: Stack) -> Stack:
    """Smooth over, in place, what is pure black or white in just one picture: a cut-out, a bar or a border.

    Returns what is left of `shared`.
    """
    is_painted = is_paint(fixed) | is_paint(moved)
    some = np.flatnonzero(counts_of(is_painted) > _FEW_PIXELS)
    is_painted = is_painted[some] & (abs(fixed[some] - moved[some]) > 24) & (shared[some] > 0)
    if not (is_much := counts_of(is_painted) > _FEW_PIXELS).any():
        return shared
    some, clear, kept = some[is_much], clear_of(is_painted[is_much]), shared.copy()
    for pictures in (fixed, moved):
        pictures[some] = smoothed_over(pictures[some], clear)
    kept[some] *= clear
    return kept


def _quantile(values: NDArray[np.floating], counts: NDArray[np.bool_], share: float) -> NDArray[np.float32]:
    """Over the cells that count, or 1 where none does."""
    ranked = np.sort(np.where(counts, values, np.inf).reshape(len(values), -1), axis=1)
    number = counts.sum(axis=(1, 2))
    return np.where(number > 0, ranked[np.arange(len(values)), (number * share).astype(np.int64)], 1)
