"""The second look, at full size. Two copies of one exposure share even their sensor noise; two exposures do not."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Self

import numpy as np
from PIL import Image

from dl_split.core.columns import Floats, ints, rows_by_code
from dl_split.groups.similar.alignment import IDENTITY, Warps, chained, fitted, inner, inverted
from dl_split.scan.blur import Stack, blur, detail, evened

PATCH, SMALLEST_PATCH = 32, 12
PATCHES, FEWER_PATCHES = 5, 3
"""Fewer will do for a pair that has little left to prove."""
FAINT = 0.3
"""Grain of less energy than this is what rounding and compression make, and speaks against nothing."""
_PLACES = np.stack(np.meshgrid(*[np.linspace(0, 1, 9)] * 2), axis=-1).reshape(-1, 2)
_CORNERS = np.array([[-1, -1, 1, 1], [-1, 1, 1, -1], [1, 1, 1, 1]])
"""Of a square, in the order of Pillow's quads."""

Images = Sequence[Image.Image]


@dataclass(frozen=True, slots=True)
class _Patches:
    """A few squares on the very pixels of one image, and where they lie in the other."""

    own: Stack
    other: Image.Image
    onto_other: Warps
    theirs: Stack

    @classmethod
    def of(cls, kept: Image.Image, other: Image.Image, warp: Warps, most: int) -> Self | None:
        """None if no square lies within both images."""
        side, size = min(PATCH, *kept.size), np.array(kept.size, np.float32)
        corners, squares = np.rint(_PLACES * (size - side)).astype(np.int64), np.empty((len(_PLACES), 2, 3), np.float32)
        squares[:, :, :2], squares[:, :, 2] = np.diag(side / size), (2 * corners + side) / size - 1
        onto_other = chained(warp, squares)
        inside = np.flatnonzero(abs(onto_other).sum(axis=2).max(axis=1) <= 1 + 4 / min(other.size))
        if side < SMALLEST_PATCH or not (count := min(most, len(inside))):
            return None
        chosen = inside[(2 * np.arange(count) + 1) * len(inside) // (2 * count)]
        pixels = np.asarray(kept)
        own = np.array([pixels[y : y + side, x : x + side] for x, y in corners[chosen].tolist()], np.float32)
        return cls(own, other, onto_other[chosen], _sampled(other, onto_other[chosen], side))

    def nudged(self, nudges: Warps) -> Self:
        onto_other = chained(self.onto_other, nudges)
        return type(self)(self.own, self.other, onto_other, _sampled(self.other, onto_other, self.own.shape[1]))


def shared_grain(firsts: Images, seconds: Images, warps: Warps, enough: Floats) -> Floats:
    """How much of one image's finest detail the other has too: about 1 for a copy, whatever noise it has gained.

    Resampling smooths the grain, so each image of a pair in turn stays on its own pixels, until one shows `enough`.
    """
    found, most = np.zeros(len(warps)), np.where(enough > 0.6, PATCHES, FEWER_PATCHES).tolist()
    best: dict[int, _Patches] = {}

    def look(patches: dict[int, _Patches], prepare: Callable[[list[_Patches]], list[_Patches]]) -> None:
        for alike in rows_by_code(ints(some.own.shape[1] for some in patches.values())):
            pairs = ints(patches)[alike].tolist()
            for at, share in zip(pairs, _shares(prepare([patches[at] for at in pairs])), strict=True):
                if at not in best or share > found[at]:
                    found[at], best[at] = max(share, 0), patches[at]

    for kept, others, onto in ((firsts, seconds, warps), (seconds, firsts, inverted(warps))):
        unproved = np.flatnonzero(found < enough).tolist()
        look({at: some for at in unproved if (some := _Patches.of(kept[at], others[at], onto[at], most[at]))}, list)
    # Thumbnails align a large image only roughly.
    look({at: some for at, some in best.items() if found[at] < enough[at]}, _aligned)
    return found


def _aligned(pairs: list[_Patches]) -> list[_Patches]:
    own, theirs = (evened(detail(blur(each, 0.7), 2), 0.15) for each in _stacked(pairs))
    nudges = fitted(own, theirs, np.tile(IDENTITY, (len(own), 1, 1)), 2)[0]
    return list(map(_Patches.nudged, pairs, _by_pair(nudges, pairs), strict=True))


def _shares(pairs: list[_Patches]) -> list[float]:
    """For each pair, the share of the grain that the other image has, in the median patch."""

    def parts(pictures: Stack) -> tuple[Stack, Stack]:
        smooth = blur(pictures, 0.9)
        return (pictures - smooth)[:, 2:-2, 2:-2].copy(), detail(smooth, 2.5)[:, 2:-2, 2:-2].copy()

    (own_grain, own_shapes), (their_grain, their_shapes) = map(parts, _stacked(pairs))
    gain = np.sqrt((inner(own_shapes, own_shapes) + 1) / (inner(their_shapes, their_shapes) + 1))
    # Edges are shared by any two exposures, so the quiet places count most.
    weight = 1 / (blur(own_grain**2, 2) + FAINT)
    faint = FAINT * weight.sum(axis=(1, 2))
    weight *= own_grain
    shares = (gain * inner(weight, their_grain) + faint) / (inner(weight, own_grain) + faint)
    # A blank patch is left out, since any two images may have the same bar across them.
    shares[inner(own_grain, own_grain) < 1e-3] = np.nan
    return [median(own[~np.isnan(own)].tolist() or [1]) for own in _by_pair(shares, pairs)]


def _stacked(pairs: list[_Patches]) -> tuple[Stack, Stack]:
    return np.concatenate([pair.own for pair in pairs]), np.concatenate([pair.theirs for pair in pairs])


def _by_pair(values: Stack, pairs: list[_Patches]) -> list[Stack]:
    return np.split(values, np.cumsum([len(pair.own) for pair in pairs])[:-1])


def _sampled(image: Image.Image, warps: Warps, side: int) -> Stack:
    quads = ((warps @ _CORNERS + 1).swapaxes(1, 2) * image.size / 2).reshape(-1, 8).tolist()
    mesh = [((0, at * side, side, (at + 1) * side), quad) for at, quad in enumerate(quads)]
    strip = image.transform((side, len(mesh) * side), Image.Transform.MESH, mesh, Image.Resampling.BICUBIC)
    return np.asarray(strip, np.float32).reshape(-1, side, side)
