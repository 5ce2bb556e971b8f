"""Turn one view of the signatures into vectors that stress what sets each image apart."""

import numpy as np
from numpy.typing import NDArray

from dl_split.core.columns import Ints
from dl_split.core.threads import in_threads
from dl_split.groups.similar.frames.orientation import ORIENTATIONS, orient_vectors
from dl_split.groups.similar.tasks import slices

LENGTH = 127
"""Vectors are whole numbers of about this length, so that their products are exact on any processor."""

SAMPLE = 2048
BATCH = 2048


def distinctive_vectors(view: NDArray[np.int8], rows: Ints, jobs: int) -> NDArray[np.int8]:
    """Shrink the directions that many of these images share, such as the outline under a fixed camera."""
    whitening = _whitening(unit_vectors(view[rows[:: len(rows) // SAMPLE + 1]]))

    def whiten(batch: slice) -> NDArray[np.float32]:
        return np.rint(LENGTH * unit_vectors(view[rows[batch]].reshape(-1, len(whitening)) @ whitening))

    vectors = np.empty((len(rows), len(whitening)), np.int8)
    batches = slices(len(rows), BATCH)
    for batch, whitened in zip(batches, in_threads(whiten, batches, jobs), strict=True):
        vectors[batch] = whitened
    return vectors


def unit_vectors(coefficients: NDArray[np.int8 | np.float32]) -> NDArray[np.float32]:
    """Flatten each row and scale it to length 1. A row of zeros stays as it is."""
    vectors = coefficients.reshape(len(coefficients), -1).astype(np.float32)
    vectors /= np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None] + 1e-9
    return vectors


def _whitening(sample: NDArray[np.float32]) -> NDArray[np.float32]:
    moments = (sample.T @ sample / len(sample)).astype(np.float64)
    # Averaged over the orientations, so that whitening and orienting can be done in either order.
    symmetric = sum(orient_vectors(orient_vectors(moments, each).T, each) for each in range(ORIENTATIONS))
    variances, directions = np.linalg.eigh(symmetric / ORIENTATIONS)
    # Directions in which the images hardly vary hold mostly noise, and must not be blown up.
    # A small sample says little about any direction.
    damping = 1 / len(moments) + 1 / len(sample)
    return np.asarray(directions / np.sqrt(variances + damping) @ directions.T, np.float32)
