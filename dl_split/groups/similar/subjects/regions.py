"""Where in its frame an image has a subject."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from dl_split.core.columns import Bools
from dl_split.groups.similar.alignment import BORDER, slope_products
from dl_split.scan.blur import Stack, blur, detail, stack
from dl_split.scan.close_up import CELLS, REGION, Regions
from dl_split.scan.paint import is_paint

Greys = Sequence[NDArray[np.uint8]]

GRID = 2 * CELLS
"""The side of the maps that subjects are looked for in."""
PLAIN = 0.3
"""The most energy that the slopes of a plain ground have."""
_EQUALISED = 8 * PLAIN
"""A ground with this much in all directions, even where it is quietest, is taken for magnified noise."""


def on_plain_ground(greys: Greys) -> tuple[Regions, Bools]:
    """What stands out from each picture's ground, and whether that is too harsh to be called plain."""
    pictures = stack(greys, 0.6, GRID)
    energy, all_round = structure(detail(pictures, 1.2))
    ground, is_clear = level_of(all_round, 0.25), unpainted(greys) > 0.98
    is_subject: Bools = all_round > PLAIN + 8 * ground + 0.02 * energy
    if len(equalised := np.flatnonzero(ground > _EQUALISED)):
        is_subject[equalised] = _in_another_tone(pictures[equalised], is_clear[equalised])
    regions = regions_of(is_subject & is_clear, sparsest=0.1, margin=0)
    regions["is_kept"] = True
    return regions, level_of(energy, 0.5).ravel() >= PLAIN


def _in_another_tone(pictures: Stack, is_clear: Bools) -> Bools:
    """Equalising makes a ground busier than its subject, but leaves it one level on average."""
    smooth = blur(pictures, 2)
    away: Stack = abs(smooth - level_of(smooth, 0.5))
    return np.asarray(away > np.maximum(6 * level_of(away, 0.3), 0.6 * level_of(away * is_clear, 0.98)))


def structure(details: Stack) -> tuple[Stack, Stack]:
    """The energy of the slopes around each pixel, and the part of it that no straight line has."""
    xx, yy, xy = slope_products(details, 1, GRID)
    return np.asarray(xx + yy), np.asarray((xx * yy - xy * xy) / (xx + yy + 1e-6))


def level_of(maps: Stack, share: float) -> Stack:
    """For each map, what this share of it lies below. NumPy's `quantile` takes longer to load than this to run."""
    ranked = np.sort(maps[:, ::3, ::3].reshape(len(maps), -1))
    return ranked[:, int(share * ranked.shape[1]), None, None]


def unpainted(greys: Greys) -> Stack:
    """1 where a picture is clear of its border, and of pure black and white: a cut-out, a bar, a caption."""
    is_solid = stack([is_paint(grey[None])[0].view(np.uint8) for grey in greys], 0.4, GRID) > 0.5
    is_clear = blur(is_solid.astype(np.float32), 1.3) < 0.02
    return np.asarray(is_clear * np.pad(np.ones((GRID - 2 * BORDER,) * 2, np.float32), BORDER))


def regions_of(is_subject: NDArray[np.bool_], sparsest: float, margin: int) -> Regions:
    """The box around each picture's subject. A stray piece stays outside if it fills under `sparsest` of the way."""
    cells = (blur(is_subject.astype(np.float32), 0.6, CELLS) > 0.4).astype(np.float32)
    spans, starts, ends = _spans()
    regions = np.zeros(len(cells), REGION)
    for row in np.flatnonzero(cells.sum(axis=(1, 2)) >= 4):
        down, across = divmod(int((spans @ (cells[row] - sparsest) @ spans.T).argmax()), len(spans))
        box = starts[across] - margin, starts[down] - margin, ends[across] + margin, ends[down] + margin
        regions["box"][row] = np.clip(box, 0, CELLS)
    regions["is_kept"] = blur(cells, 1) > 0.35
    return regions


def share_of(regions: Regions) -> NDArray[np.float64]:
    """Of the frame. It is 0 where there is no subject."""
    return np.asarray(np.prod((regions["box"][:, 2:] - regions["box"][:, :2]) / CELLS, axis=1))


@cache
def _spans() -> tuple[NDArray[np.float32], NDArray[np.intp], NDArray[np.intp]]:
    """Every run of cells along a side: as a line of ones, and by its ends."""
    starts, ends = np.triu_indices(CELLS + 1, 1)
    cells = np.arange(CELLS)
    return ((cells >= starts[:, None]) & (cells < ends[:, None])).astype(np.float32), starts, ends
