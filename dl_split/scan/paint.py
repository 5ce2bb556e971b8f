"""Pure black and white, as in a cut-out, a bar or a caption. Its edges are far stronger than the picture's own."""

import numpy as np
from numpy.typing import NDArray

from dl_split.core.columns import Bools
from dl_split.scan.blur import Stack, blur

BLACK, WHITE = 2.5, 252.5
_LEFT = 0.05


def is_paint(pictures: Stack | NDArray[np.uint8]) -> Bools:
    return (pictures < BLACK) | (pictures > WHITE)


def clear_of(is_painted: Bools) -> Stack:
    """1 for the pixels that no paint has bled into, and 0 for the others."""
    return (blur(is_painted.astype(np.float32), 1.2) < 0.03).astype(np.float32)


def smoothed_over(pictures: Stack, clear: Stack) -> Stack:
    """What is not clear takes the level of its surroundings or, far from any, of the whole."""
    kept = pictures * clear
    level = kept.sum(axis=(1, 2), keepdims=True) / (clear.sum(axis=(1, 2), keepdims=True) + 1)
    return np.where(clear, pictures, (blur(kept, 3) + 0.02 * level) / (blur(clear, 3) + 0.02))


def subdued(pictures: Stack, is_painted: Bools) -> Stack:
    """The paint is left just visible, since a silhouette has nothing to show but its outline."""
    if len(some := np.flatnonzero(is_painted.mean(axis=(1, 2)) > 0.02)):
        pictures = pictures.copy()
        pictures[some] += (1 - _LEFT) * (smoothed_over(pictures[some], clear_of(is_painted[some])) - pictures[some])
    return pictures
