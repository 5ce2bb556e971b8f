"""Split aligned pictures into fine, middle and coarse detail, and find the surface between their edges."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dl_split.groups.similar.alignment import Warps, correlation, inner, overlap, slopes
from dl_split.scan.blur import Pictures, blur, detail

SMALLEST_SIDE = 8
PRE_BLUR = 0.55
"""Removes what is too fine to survive resampling."""


@dataclass(frozen=True, slots=True)
class Band:
    """The detail of aligned pairs at one scale, at equal contrast, and zero outside `shared`."""

    first: Pictures
    second: Pictures
    shared: Pictures

    @property
    def side(self) -> int:
        return len(self.first[0])

    def correlation(self) -> NDArray[np.float32]:
        return correlation(self.first, self.second)

    def shrunk_like(self, other: "Band") -> "Band":
        return Band(blur(self.first, 0.8, other.side), blur(self.second, 0.8, other.side), other.shared)


def split_into_bands(first: Pictures, second: Pictures, warps: Warps) -> list[Band]:
    bands: list[Band] = []
    full_side = first.shape[1]
    # A wider blur reaches farther in from the border.
    for shrink, sigma, inside in ((1, 1.1, 0.86), (2, 1.1, 0.82), (4, 2.0, 0.8)):
        side = max(full_side // shrink, SMALLEST_SIDE)
        if shrink > 1:
            first, second = blur(first, PRE_BLUR, side), blur(second, PRE_BLUR, side)
        shared = overlap(warps, side, inside)
        one, other = detail(first, sigma) * shared, detail(second, sigma) * shared
        gain = np.sqrt((inner(abs(one), shared) + 1e-3) / (inner(abs(other), shared) + 1e-3))[:, None, None]
        one /= gain
        other *= gain
        bands.append(Band(one, other, shared))
    return bands


def surface_weights(fine: Band, inside: Pictures) -> Pictures:
    """Keep only the quiet places. Parts of one kind share their edges, but not what lies between."""
    half = inside.shape[1]
    across, down = slopes(fine.first + fine.second)
    xx, yy = blur(across * across, 1.0, half) + 0.08, blur(down * down, 1.0, half) + 0.08
    xy = blur(across * down, 1.0, half)
    # 1 where the detail runs in all directions, 0 on an edge.
    isotropy = 4 * (xx * yy - xy * xy) / (xx + yy) ** 2
    energy = blur(fine.first**2 + fine.second**2, 1.0, half) + 0.05
    usual_energy = np.exp(inner(np.log(energy), inside) / (inner(inside, inside) + 1e-6))[:, None, None]
    quietness = isotropy**2 / (1 + energy / (4 * usual_energy))
    return np.asarray(quietness / np.sqrt(energy))
