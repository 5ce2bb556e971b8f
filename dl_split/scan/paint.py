"""Paint: pure black and white, as in a cut-out or a caption, and bars. Its edges outdo the picture's own."""

from math import prod

import numpy as np
from numpy.typing import NDArray

from dl_split.core.columns import Bools, Ints, ints
from dl_split.scan.blur import Stack, blur

BLACK, WHITE = 2.5, 252.5
_LEFT = 0.05
_FLAT = 1


def is_paint(pictures: Stack | NDArray[np.uint8]) -> Bools:
    is_painted = is_surely_paint(pictures)
    is_painted |= pictures > WHITE
    return is_painted


def is_surely_paint(pictures: Stack | NDArray[np.uint8]) -> Bools:
    """White is left out: it is often a ground, which a darker copy keeps."""
    return with_bars(pictures < np.float32(BLACK), pictures)


def with_bars(masks: Bools, pictures: Stack | NDArray[np.uint8]) -> Bools:
    """Mark, in place, a letterbox of any shade: one level along two opposite sides, which ends in a straight edge."""
    for lying, found in ((pictures, masks), (pictures.swapaxes(1, 2), masks.swapaxes(1, 2))):
        sides = lying[:, ::4, :: max(lying.shape[2] - 1, 1)].swapaxes(1, 2).astype(np.float32, "C")
        level = sides[:, :1, sides.shape[2] // 2, None]
        # A caption may run across the bars.
        is_level = (abs(sides - level) <= _FLAT).reshape(len(sides), -1)
        if len(some := np.flatnonzero(is_level.sum(axis=1) > 0.7 * is_level.shape[1])):
            flat = (abs(lying[some] - level[some]) <= _FLAT).mean(axis=1)
            left, right = (np.logical_and.accumulate(flat[:, ::way] > 0.5, axis=1)[:, ::way] for way in (1, -1))
            is_sharp = np.count_nonzero((flat > 0.25) & ~left & ~right, axis=1) <= 2
            found[some] |= ((left | right) & is_sharp[:, None] & ~left[:, -1:])[:, None]
    return masks


def clear_of(is_painted: Bools) -> Stack:
    """1 for the pixels that no paint has bled into, and 0 for the others."""
    return (blur(is_painted.astype(np.float32), 1.2) < 0.03).astype(np.float32)


def smoothed_over(pictures: Stack, clear: Stack) -> Stack:
    """What is not clear takes the level of its surroundings or, far from any, of the whole."""
    kept = pictures * clear
    level = kept.sum(axis=(1, 2), keepdims=True) / (clear.sum(axis=(1, 2), keepdims=True) + 1)
    return np.where(clear, pictures, (blur(kept, 3) + 0.02 * level) / (blur(clear, 3) + 0.02))


def much_painted(is_painted: Bools) -> Ints:
    """The pictures with more paint than a few clipped pixels."""
    return np.flatnonzero(counts_of(is_painted) > 0.02 * prod(is_painted.shape[1:]))


def subdued(pictures: Stack, is_painted: Bools) -> Stack:
    """The paint is left just visible, since a silhouette has nothing to show but its outline."""
    if len(some := much_painted(is_painted)):
        pictures = pictures.copy()
        pictures[some] += (1 - _LEFT) * (smoothed_over(pictures[some], clear_of(is_painted[some])) - pictures[some])
    return pictures


def counts_of(masks: Bools) -> Ints:
    """Counting one mask after another is far quicker than a sum along two axes."""
    return ints(map(np.count_nonzero, masks))
