"""The spots of a picture: small places that can be recognised after any turn, mirror, crop or change of tone.

A spot is a blob in the thumbnail's detail, at one of a few scales. It is described by circular waves
around it, which a turn only shifts in phase. Turned to the spot's own direction, the cosines are *even* and the
sines *odd*: a mirror keeps the first and negates the second.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from math import log, sqrt
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from dl_split.core.columns import Bools, Ints
from dl_split.scan.blur import Stack, blur, evened
from dl_split.scan.paint import is_surely_paint, much_painted, subdued
from dl_split.scan.signature import FAINT

WAVES = ((0, 4), (1, 4), (2, 3), (3, 3), (4, 2), (5, 2))
"""How often a wave goes round the spot, and how many radial profiles it has."""
EVEN = sum(profiles for _, profiles in WAVES)
_ORDERS = np.array([order for order, profiles in WAVES for _ in range(profiles)])
LENGTH = 2 * EVEN - WAVES[0][1]
SPOT = np.dtype([("x", "<f2"), ("y", "<f2"), ("level", "u1"), ("direction", "u1"), ("look", "i1", LENGTH)])
"""`x` and `y` run from -1 to 1 across the frame, `direction` is in 256ths of a turn, and `look` has length 127."""
Spots = NDArray[np.void]

LEVEL_STEP = 2 ** (1 / 3)
SPOTS_BY_LEVEL = (48, 32, 22, 15, 11)
FULL_SIDE = 128
"""The thumbnail that gets that many. A smaller one gets fewer, in proportion to its area."""
SMALLEST_SIDE = 44
"""Smaller thumbnails have too few spots to vote, and are matched as whole frames only."""
WIDEST = 6
"""A longer image is treated as if it had this aspect ratio."""
RADIUS = 7
"""Of the disc that describes a spot, in pixels of its level."""
MARGIN = 4
FAINTEST = 0.05
BATCH = 24
FLOOR = 0.15
"""Grey levels of contrast, below which detail is taken for rounding."""
_BESIDE_PAINT = 0.1
"""What a blob is worth there. It is more than nothing, since a silhouette has no others."""
_SHAPES = 7
"""Steps in the logarithm of the aspect ratio. They fall on 4:3 and 16:9."""
_POSITION = 2 * FULL_SIDE**2 - 1


class Spotted(NamedTuple):
    spots: list[Spots]
    is_painted: Bools
    """Whether much paint had to be subdued."""


def find_spots(
    greys: Sequence[NDArray[np.uint8]], aspects: Sequence[float], by_level: Sequence[int] = SPOTS_BY_LEVEL
) -> Spotted:
    """The spots of square thumbnails, whose images are `aspects` times as wide as high."""
    found = Spotted([np.zeros(0, SPOT)] * len(greys), np.zeros(len(greys), bool))
    alike = defaultdict(list)
    for row, (grey, aspect) in enumerate(zip(greys, aspects, strict=True)):
        if len(grey) >= SMALLEST_SIDE and np.ptp(grey) > FAINT:
            # Rounding the shape, by too little to matter, and laying a tall one on its side let pictures share a batch.
            alike[len(grey), round(_SHAPES * min(abs(log(aspect)), log(WIDEST)))].append(row)
    for (_, shape), rows in alike.items():
        for start in range(0, len(rows), BATCH):
            batch = rows[start : start + BATCH]
            lying = np.array([greys[row].T if aspects[row] < 1 else greys[row] for row in batch], np.float32)
            spots, found.is_painted[batch] = _spots_of(lying, np.exp(shape / _SHAPES), by_level)
            for row, own in zip(batch, spots, strict=True):
                found.spots[row] = _transposed(own) if aspects[row] < 1 else own
    return found


def aspect_of(sizes: NDArray[np.number]) -> NDArray[np.float32]:
    """The shape in which the spots of images with these widths and heights lie."""
    return np.asarray(np.clip(sizes[..., 0] / sizes[..., 1], 1 / WIDEST, WIDEST), np.float32)


def _transposed(spots: Spots) -> Spots:
    other = spots.copy()
    other["x"], other["y"], other["direction"] = spots["y"], spots["x"], 64 - spots["direction"]
    other["look"][:, EVEN:] *= -1
    return other


def _spots_of(pictures: Stack, aspect: float, by_level: Sequence[int]) -> Spotted:
    side = pictures.shape[1]
    # A small image's thumbnail has its longer side, and has stretched the other.
    length = side if side >= FULL_SIDE else side / sqrt(aspect)
    is_painted = is_surely_paint(pictures)
    levels, sharp, painted = [], subdued(pictures, is_painted), much_painted(is_painted)
    paint = is_painted[painted].astype(np.float32)
    for level, most in enumerate(by_level):
        height, width = (round(length / LEVEL_STEP**level * aspect**power) for power in (-0.5, 0.5))
        if min(height, width) > 2 * MARGIN + 4:
            wanted = max(4, round(most * (length / FULL_SIDE) ** 1.5))
            # Each level is shrunk from the last, and brought to a blur of one of its own pixels.
            sharp = blur(sharp, sqrt(1 - LEVEL_STEP**-2) if level else 1.0, (height, width))
            levels.append(_blobs(sharp, level, wanted, painted, paint))
    has_much = np.isin(np.arange(len(pictures)), painted)
    if not levels:
        return Spotted([np.zeros(0, SPOT)] * len(pictures), has_much)
    blobs = _Blobs(*(np.concatenate(parts, axis=1) for parts in zip(*levels, strict=True)))
    return Spotted([own[is_real] for own, is_real in zip(_described(blobs), blobs.is_real, strict=True)], has_much)


class _Blobs(NamedTuple):
    """As many for each picture, so that none affects the rounding of another's products."""

    is_real: Bools
    level: NDArray[np.uint8]
    place: NDArray[np.float32]
    shift: NDArray[np.float32]
    """From the middle of the patch to the top of the blob, in pixels."""
    patch: NDArray[np.float32]
    surroundings: NDArray[np.float32]
    """The brightness, whose slope gives the blob a direction."""


def _blobs(sharp: Stack, level: int, most: int, painted: Ints, paint: Stack) -> _Blobs:
    count, height, width = sharp.shape
    smooth = blur(sharp, 2.1)
    band = evened(sharp - smooth, FLOOR)
    strength = _blobness(band)
    worth = strength
    if len(painted):
        # Its corners and lettering would use up the spots, and match those of every other picture with such paint.
        worth = strength.copy()
        worth[painted] *= _BESIDE_PAINT + (1 - _BESIDE_PAINT) / (1 + 100 * blur(paint, 2, (height, width)))
    at, is_real = _strongest_peaks(worth, most)
    owner, (y, x) = np.arange(count)[:, None], np.divmod(at, width)
    shift = _peak_offsets(strength.ravel(), at + owner * height * width, np.array([1, width])) * is_real[..., None]

    rim = RADIUS - MARGIN
    padded = np.zeros((count, height + 2 * rim, width + 2 * rim), np.float32)
    padded[:, rim:-rim, rim:-rim] = band
    corners = owner, y - MARGIN, x - MARGIN
    return _Blobs(
        is_real,
        np.full(at.shape, level, np.uint8),
        (np.stack([x, y], axis=2) + shift + 0.5) * 2 / (width, height) - 1,
        shift,
        _squares(padded, 2 * RADIUS + 1)[corners].reshape(*at.shape, -1),
        _squares(smooth, 2 * MARGIN + 1)[corners].reshape(*at.shape, -1),
    )


def _described(blobs: _Blobs) -> Spots:
    waves, along_x, along_y = np.split((blobs.patch @ _wave_filters()).view(np.complex64), 3, axis=2)
    waves = waves + blobs.shift[..., :1] * along_x + blobs.shift[..., 1:] * along_y
    direction = np.angle((blobs.surroundings @ _slope_filter()).view(np.complex64))
    turns = direction * -np.arange(len(WAVES), dtype=np.float32)
    waves *= np.stack([np.cos(turns), np.sin(turns)], axis=3).view(np.complex64)[..., 0].take(_ORDERS, axis=2)
    look = np.concatenate([waves.real, waves.imag[..., WAVES[0][1] :]], axis=2)

    spots = np.zeros(blobs.is_real.shape, SPOT)
    spots["x"], spots["y"], spots["level"] = blobs.place[..., 0], blobs.place[..., 1], blobs.level
    spots["direction"] = np.rint(direction[..., 0] * (128 / np.pi)).astype(np.int64) % 256
    spots["look"] = np.rint(look * (127 / (np.sqrt(np.einsum("ijk,ijk->ij", look, look))[..., None] + 1e-9)))
    return spots


def _squares(pictures: Stack, side: int) -> Stack:
    """A view of the square whose corner is each pixel."""
    return sliding_window_view(pictures, (side, side), (1, 2))


def _blobness(band: Stack) -> Stack:
    """The Hessian's determinant, which is small along a straight edge. It means nothing near the border."""
    width, pixels = band.shape[2], band.ravel()
    strength, reach = np.empty_like(pixels), width + 1
    strength[:reach] = strength[-reach:] = 0
    # In place, since fresh memory costs more than the arithmetic.
    across = np.add(pixels[width : -width - 2], pixels[width + 2 : -width], out=strength[reach:-reach])
    down = pixels[reach:-reach] * -2
    across += down
    down += pixels[1 : -reach - width]
    down += pixels[reach + width : -1]
    across *= down
    step = pixels[2:] - pixels[:-2]
    twist = np.subtract(step[2 * width :], step[: -2 * width], out=down)
    twist *= twist
    twist *= 1 / 16
    across -= twist
    return strength.reshape(band.shape)


def _strongest_peaks(strength: Stack, most: int) -> tuple[Ints, Bools]:
    """`most` positions in each flattened picture, and which of them are peaks."""
    count, height, width = strength.shape
    values, reach = strength.ravel(), width + 1
    across = np.maximum(values[:-2], values[2:])
    np.maximum(across, values[1:-1], out=across)
    around = np.maximum(across[: -2 * width], across[2 * width :])
    np.maximum(around, across[width:-width], out=around)
    is_peak = np.zeros((count, height * width), bool)
    np.equal(values[reach:-reach], around, out=is_peak.ravel()[reach:-reach])
    is_peak &= _clear_of_margin(height, width)
    # With the position in the low bits there are no ties, and a partition is far quicker than an argpartition.
    keys = strength.view(np.int32).reshape(count, -1) & ~_POSITION
    keys *= is_peak
    keys |= np.arange(height * width, dtype=np.int32)
    keys.partition(-most, axis=1)
    keys = np.sort(keys[:, -most:], axis=1)[:, ::-1]
    is_real = keys.view(np.float32) > FAINTEST
    return np.where(is_real, keys & _POSITION, MARGIN * reach), is_real


@cache
def _clear_of_margin(height: int, width: int) -> NDArray[np.bool_]:
    return np.pad(np.ones((height - 2 * MARGIN, width - 2 * MARGIN), bool), MARGIN).ravel()


def _peak_offsets(values: NDArray[np.float32], at: Ints, steps: Ints) -> NDArray[np.float32]:
    """Where a parabola through a peak and its two neighbours has its top, along each of the steps."""
    before, middle, after = (values[at[..., None] + side * steps] for side in (-1, 0, 1))
    return np.asarray((after - before) / (2 * abs(2 * middle - before - after) + 1e-9))


@cache
def _wave_filters() -> NDArray[np.float32]:
    """A column for the real and the imaginary part of each wave; then of its change per pixel in x, and in y."""

    def waves(shift_x: float, shift_y: float) -> NDArray[np.complex128]:
        y, x = np.mgrid[-RADIUS : RADIUS + 1, -RADIUS : RADIUS + 1].reshape(2, -1, 1)
        place = (x - shift_x + 1j * (y - shift_y)) / (RADIUS + 0.5)
        radius, nodes = np.minimum(abs(place), 1), np.concatenate([np.arange(profiles) for _, profiles in WAVES])
        # Zernike-like profiles: smooth at the centre, with ever more rings, and fading towards the rim.
        rise = np.tanh(radius * 7 / (_ORDERS + 0.5)) ** _ORDERS
        profile = (
            rise
            * np.cos(np.pi * nodes * np.maximum(radius - _ORDERS / 16, 0) / (1 - _ORDERS / 16))
            * np.cos(radius * np.pi / 2) ** 0.7
        )
        return np.asarray(np.where(radius < 1, profile, 0) * np.exp(1j * _ORDERS * np.angle(place)))

    centred = waves(0, 0)
    mixing = np.zeros((EVEN, EVEN))
    for order, _ in WAVES:
        own = np.flatnonzero(order == _ORDERS)
        mixing[np.ix_(own, own)] = np.linalg.inv(
            np.linalg.cholesky((centred[:, own].conj().T @ centred[:, own]).real)
        ).T
    filters = np.hstack(
        [one @ mixing for one in (centred, waves(0.5, 0) - waves(-0.5, 0), waves(0, 0.5) - waves(0, -0.5))]
    )
    return filters.astype(np.complex64).view(np.float32)


@cache
def _slope_filter() -> NDArray[np.float32]:
    y, x = np.mgrid[-MARGIN : MARGIN + 1, -MARGIN : MARGIN + 1].reshape(2, -1, 1)
    return np.asarray(((x + 1j * y) * (np.hypot(x, y) <= MARGIN + 0.5)).astype(np.complex64).view(np.float32))
