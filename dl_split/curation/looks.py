"""What images look like, as points whose distances say how different they are. It needs no thumbnail, so it is
quick."""

import numpy as np
from numpy.typing import NDArray

from dl_split.checks.coverage.traits import TRAITS, trait_values
from dl_split.core.columns import Ints
from dl_split.scan.pictures import Pictures
from dl_split.scan.signature import FREQUENCIES, VIEWS, views

_BANDS = 4
_FARTHEST = 8
"""In spreads. Beyond this, an image is simply of another kind."""


def looks_of(pictures: Pictures, measured: NDArray[np.void], rows: Ints) -> NDArray[np.float32]:
    """A point for each of some readable rows: its traits, and how much detail it has of each fineness and direction."""
    ids, of_row = np.unique(pictures.ids[rows], return_inverse=True)
    grids = views(pictures.scanner.signatures(ids))
    side = FREQUENCIES // _BANDS
    energy = (
        np.square(grids, dtype=np.int16)
        .reshape(len(ids), VIEWS, _BANDS, side, _BANDS, side)
        .sum(axis=(3, 5), dtype=np.float32)
    )
    texture = np.sqrt(energy / (energy.sum(axis=(2, 3), keepdims=True) + 1)).reshape(len(ids), -1)[of_row]
    traits = trait_values(measured[rows], np.ones(len(rows), bool))
    columns = []
    for name, values in traits.items():
        known = values[~np.isnan(values)] if name != "part_rotation" else values[:0]
        low, usual, high = np.quantile(known, (0.05, 0.5, 0.95)) if len(known) else (0, np.nan, 0)
        spread = max((high - low) / 3, float(np.nan_to_num(TRAITS[name].margin(np.array(usual)))), 1e-6)
        columns.append(np.nan_to_num((values - usual) / spread).clip(-_FARTHEST, _FARTHEST))
    texture -= np.median(texture[:: 1 + len(rows) // 5000], axis=0)
    # The texture as a whole weighs as much as all the traits.
    texture *= np.sqrt(len(columns) / (np.mean(np.sum(texture**2, axis=1)) + 1e-9))
    return np.hstack([np.stack(columns, axis=1), texture]).astype(np.float32)


def squared_distances(some: NDArray[np.float32], others: NDArray[np.float32]) -> NDArray[np.float32]:
    distances = some @ (-2 * others.T)
    distances += np.sum(some**2, axis=1)[:, None]
    distances += np.sum(others**2, axis=1)
    return np.asarray(np.maximum(distances, 0, out=distances))


def nearest_distance(points: NDArray[np.float32], centres: NDArray[np.float32]) -> NDArray[np.float32]:
    """Squared, to the nearest of the centres."""
    blocks = (
        squared_distances(points[start : start + 4096], centres).min(axis=1) for start in range(0, len(points), 4096)
    )
    return np.concatenate([np.zeros(0, np.float32), *blocks])
