"""The second look, at full size. Two copies of one exposure share even their sensor noise; two exposures do not."""

import numpy as np
from PIL import Image

from dl_split.groups.similar.alignment import IDENTITY, Warps, chained, fitted, inner, inverted
from dl_split.scan.blur import Stack, blur, detail, evened

PATCH = 32
PATCHES = 6
FAINT = 0.3
"""Grain of less energy than this is what rounding and compression make, and speaks against nothing."""
_PLACES = 9


def shared_grain(first: Image.Image, second: Image.Image, warps: Warps, enough: float) -> float:
    """How much of one image's finest detail the other has too: about 1 for a copy, whatever noise it has gained.

    Resampling smooths the grain, so each image in turn stays on its own pixels, until one shows `enough`.
    """
    found = _found_in(first, second, warps)
    return found if found >= enough else max(found, _found_in(second, first, inverted(warps)))


def _found_in(kept: Image.Image, other: Image.Image, warps: Warps) -> float:
    side = min(PATCH, *kept.size)
    size = np.array(kept.size, np.float32)
    # Corners on whole pixels, of patches that lie within both images.
    steps = np.linspace(0, 1, _PLACES)
    corners = np.rint(np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2) * (size - side))
    patches = np.tile(IDENTITY * (side / size)[:, None], (len(corners), 1, 1)).astype(np.float32)
    patches[:, :, 2] = (2 * corners + side) / size - 1
    onto_other = chained(warps, patches)
    inside = np.flatnonzero(abs(onto_other).sum(axis=2).max(axis=1) <= 1 + 4 / min(other.size))
    if side < 12 or not len(inside):
        return 0
    chosen = np.unique(inside[((np.arange(PATCHES) + 0.5) * len(inside) / PATCHES).astype(np.int64)])
    own = np.array([np.asarray(kept.crop((x, y, x + side, y + side))) for x, y in corners[chosen].tolist()], np.float32)
    onto_other = onto_other[chosen]
    coarse = [evened(detail(blur(each, 0.7), 2), 0.15) for each in (own, _sampled(other, onto_other, side))]
    nudges = fitted(coarse[0], coarse[1], np.tile(IDENTITY, (len(own), 1, 1)), 2)[0]
    theirs = _sampled(other, chained(onto_other, nudges), side)

    def parts(pictures: Stack) -> tuple[Stack, Stack]:
        smooth = blur(pictures, 0.9)
        return (pictures - smooth)[:, 2:-2, 2:-2], detail(smooth, 2.5)[:, 2:-2, 2:-2]

    (own_grain, own_shapes), (their_grain, their_shapes) = parts(own), parts(theirs)
    gain = np.sqrt((inner(own_shapes, own_shapes) + 1) / (inner(their_shapes, their_shapes) + 1))
    # Edges are shared by any two exposures, so the quiet places count most.
    weight = 1 / (blur(own_grain**2, 2) + FAINT)
    faint = FAINT * weight.sum(axis=(1, 2))
    weight *= own_grain
    return float(np.median((gain * inner(weight, their_grain) + faint) / (inner(weight, own_grain) + faint)))


def _sampled(image: Image.Image, warps: Warps, side: int) -> Stack:
    size = np.array(image.size)[:, None]
    in_pixels = (
        np.concatenate(
            [warps[:, :, :2] / side, (warps[:, :, 2:] + 1 - warps[:, :, :2].sum(axis=2, keepdims=True)) / 2], axis=2
        )
        * size
    )
    affine, smooth = Image.Transform.AFFINE, Image.Resampling.BICUBIC
    return np.array(
        [np.asarray(image.transform((side, side), affine, one.ravel().tolist(), smooth)) for one in in_pixels],
        np.float32,
    )
