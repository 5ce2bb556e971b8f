"""Products of vectors in their best orientation, at a quarter of the cost of trying all eight.

Mirroring a picture only negates the waves that are odd in that direction. So a product falls into four parts,
by the parity of the waves down and across, and every mirrored product is a signed sum of the same parts.
"""

import numpy as np
from numpy.typing import NDArray

from dl_split.groups.similar.frames.orientation import ORIENTATIONS, TRANSPOSE, orient_vectors
from dl_split.scan.signature import FREQUENCIES

_WAVES = np.arange(FREQUENCIES**2).reshape(FREQUENCIES, FREQUENCIES)
_BY_PARITY = np.array([_WAVES[down::2, across::2].ravel() for down in (0, 1) for across in (0, 1)])

_SIGNS = np.array([[1, 1, 1, 1], [1, -1, 1, -1], [1, 1, -1, -1], [1, -1, -1, 1]], np.float32)
"""What each of the four mirrorings does to each part."""

Parts = NDArray[np.float32]


def parts_of(vectors: NDArray[np.int8]) -> Parts:
    """Indexed by parity, vector and wave."""
    return np.ascontiguousarray(vectors.take(_BY_PARITY, axis=1).swapaxes(0, 1), np.float32)


def turnable_parts_of(vectors: NDArray[np.int8]) -> Parts:
    """Indexed by transposition, parity, wave and vector."""
    return np.array([parts_of(orient_vectors(vectors, each)).swapaxes(1, 2) for each in (0, TRANSPOSE)])


class Products:
    """A line for each fixed vector, and a column for each turnable one."""

    def __init__(self, fixed: Parts, turnable: Parts) -> None:
        self._parts = fixed @ turnable

    def best(self) -> NDArray[np.float32]:
        even, odd_across, odd_down, odd_both = self._parts.swapaxes(0, 1)
        both_or_neither, just_one = odd_across + odd_down, odd_across - odd_down
        np.abs(both_or_neither, out=both_or_neither)
        np.abs(just_one, out=just_one)
        both_or_neither += odd_both
        just_one -= odd_both
        best = np.maximum(both_or_neither, just_one, out=just_one)
        best += even
        return np.asarray(np.maximum(*best))

    def orientations(self, columns: NDArray[np.int32]) -> NDArray[np.int8]:
        """For some columns of each line, what makes the turnable vector most like the fixed one."""
        lines, width = self._parts.shape[2:]
        parts = self._parts.reshape(2, 4, -1).take(np.arange(lines)[:, None] * width + columns, axis=2)
        products = (_SIGNS @ parts.reshape(2, 4, -1)).reshape(ORIENTATIONS, *columns.shape)
        return np.asarray(products.argmax(axis=0), np.int8)
