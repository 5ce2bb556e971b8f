"""Where two aligned pictures differ, patch by patch, and whether noise can explain it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dl_split.groups.similar.bands import Band
from dl_split.scan.blur import Pictures, blur

PATCH = 6
"""The side of a patch, in pixels of the thumbnail."""

ROUNDING_NOISE = 0.008


class Energies(NamedTuple):
    """Mean squares in each patch."""

    difference: Pictures
    both: Pictures


@dataclass(frozen=True, slots=True)
class Patches:
    fine: Energies
    middle: Energies
    grain: Energies
    surface: Energies
    plainer_surface: Pictures
    """The energy of the surface in whichever picture has less there."""
    weights: Pictures
    """The mean square of the weights that made the grain from the fine band."""
    cover: Pictures
    """How much of each patch the pictures share."""
    noise: Pictures

    @classmethod
    def of(cls, fine: Band, middle: Band, grain: Band, surface: Band, weights: Pictures) -> "Patches":
        def pool(pictures: Pictures) -> Pictures:
            return blur(pictures, 0.6, max(fine.side // PATCH, 2))

        def energies(band: Band) -> Energies:
            return Energies(pool((band.first - band.second) ** 2), pool(band.first**2 + band.second**2))

        of_fine, of_surface, of_first = energies(fine), energies(surface), pool(surface.first**2)
        plainer = np.minimum(of_first, of_surface.both - of_first)
        cover = pool(fine.shared)
        noise = _calmest(of_fine.difference, cover)
        return cls(of_fine, energies(middle), energies(grain), of_surface, plainer, pool(weights**2), cover, noise)

    def conflict(self) -> NDArray[np.float32]:
        """Find a crack, a patch of other texture or a moved object: anything but even noise."""
        # Each allowance has a share of the local contrast for resampling, one of the noise, and one for rounding.
        ratios = (
            self.fine.difference / (0.5 * self.fine.both + 4 * self.noise + 0.04),
            self.middle.difference / (0.15 * self.middle.both + self.noise + 0.05),
            self.surface.difference / (0.06 * self.surface.both + 0.1 * self._surface_noise() + 0.0008),
        )
        return np.asarray(np.max(ratios, axis=(0, 2, 3)))

    def unevenness(self) -> NDArray[np.float32]:
        """Find a texture as fine as noise. It shows only in that the part differs more than its background."""
        difference, both, noise = map(_pooled_again, (*self.grain, self._surface_noise()))
        return np.asarray((difference / (0.05 * both + noise + 0.01)).max(axis=(1, 2)))

    def foreign(self) -> NDArray[np.float32]:
        """The share of the frame in which each picture has a surface, and not the same one."""
        difference, both, plainer, noise = map(
            _pooled_again, (*self.surface, self.plainer_surface, self._surface_noise())
        )
        is_shared = self.cover > 0.5
        is_foreign = is_shared & (difference > 0.6 * both) & (plainer > 0.03 * noise + 0.0004)
        return np.asarray(is_foreign.sum(axis=(1, 2)) / np.maximum(is_shared.sum(axis=(1, 2)), 1), np.float32)

    def _surface_noise(self) -> Pictures:
        return (self.noise + ROUNDING_NOISE) * self.weights


def _pooled_again(patches: Pictures) -> Pictures:
    """A single patch holds too few pixels to tell a faint texture from chance."""
    return blur(patches, 0.8)


def _calmest(difference: Pictures, cover: Pictures) -> Pictures:
    """The difference in the patches where it is least, which is noise alone."""
    is_covered = cover > 0.8
    covered = is_covered.sum(axis=(1, 2))
    ranked = np.sort(np.where(is_covered, difference, np.inf).reshape(len(cover), -1), axis=1)
    return np.where(covered > 0, ranked[np.arange(len(cover)), covered // 8], 0)[:, None, None]
