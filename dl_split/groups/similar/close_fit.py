"""A slower fit, for a warp that is right in one corner only, or that paint and smeared edges would pull astray."""

import numpy as np

from dl_split.groups.similar.alignment import IDENTITY, Warps, chained, step_towards, warp
from dl_split.scan.blur import Stack, blur, detail, evened
from dl_split.scan.paint import clear_of, is_paint, smoothed_over

SIDES = 48, 64, 64
STEPS = 8
_WINDOW = 6
"""Pixels, over which agreement is judged."""


def closely_fitted(first: Stack, second: Stack, warps: Warps) -> Warps:
    """Each round takes the detail of both pictures anew, from what they then share, so that no border is part of it."""
    own, theirs = clear_of(is_paint(first)), clear_of(is_paint(second))
    for side in (min(side, first.shape[1]) for side in SIDES):
        moved, clear = warp(second, warps, first.shape[1])
        clear *= own * (warp(theirs, warps, first.shape[1])[0] > 0.99)
        fixed, moved = (
            evened(detail(blur(smoothed_over(each, clear), 0.65, side), 1.3), 0.15) for each in (first, moved)
        )
        warps = chained(warps, _grown(fixed, moved, blur(clear, 0.6, side)))
    return warps


def _grown(fixed: Stack, moving: Stack, clear: Stack) -> Warps:
    """Only the places that agree steer the fit, which spreads outwards from them."""
    side, warps = fixed.shape[1], np.tile(IDENTITY, (len(fixed), 1, 1))
    for _ in range(STEPS):
        moved, shared = warp(moving, warps, side)
        shared *= clear
        both, energy = (blur(each * shared, 1, side // _WINDOW) for each in (fixed * moved, fixed**2 + moved**2))
        trust = (2 * both / (energy + 0.1)).clip(min=0.05) ** 4
        warps = chained(warps, IDENTITY + step_towards(fixed, moved, shared * blur(trust, 0.5, side)))
    return warps
