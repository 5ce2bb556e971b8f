"""What is known of a pair of images, once one has been laid over the other."""

import numpy as np
from numpy.typing import NDArray

MEASURES = np.dtype(
    [
        ("warp", np.float32, (2, 3)),
        # The correlation of all detail at even contrast, which is a link's strength.
        ("likeness", np.float32),
        # One minus the correlation with nothing muted: of fine and middle detail, and of coarse detail.
        ("distance", np.float32),
        ("outline", np.float32),
        # The correlation of the finest surface, and by how many standard deviations it is beyond chance.
        ("texture", np.float32),
        ("evidence", np.float32),
        # One minus the correlation of the surface, in the median cell.
        ("mismatch", np.float32),
        # Texture and mismatch again, for the few pairs that were also bent onto each other.
        ("is_bent", np.bool_),
        ("bent_texture", np.float32),
        ("bent_mismatch", np.float32),
        # How much the surface differs, as a multiple of what noise explains: in the median cell, and in the worst few.
        ("residue", np.float32),
        ("conflict", np.float32),
        # The share of the cells in which each has a surface, but not the same one.
        ("foreign", np.float32),
        # For close-ups, how much of the one's subject lies on the other's.
        ("common", np.float32),
        # Detail fills the frame, though it may all run one way.
        ("is_busy", np.bool_),
        # A plain ground was left out, and with it most of the frame.
        ("is_mostly_plain", np.bool_),
        # One has paint, or is far sharper or harsher than the other.
        ("is_edited", np.bool_),
        ("recoloured", np.bool_),
        # A steep curve of tone lies between them, as far as thumbnails can tell.
        ("is_retoned", np.bool_),
        # The comparer fills in the rest. `grain` is 0 unless there was a second look.
        ("overlap", np.float32),
        ("is_small", np.bool_),
        ("could_be_reshot", np.bool_),
        ("is_resampled", np.bool_),
        ("is_distorted", np.bool_),
        ("grain", np.float32),
    ]
)
Measures = NDArray[np.void]

LEAST_LIKENESS = 0.3
"""Below this a pair is given up."""


def unrelated(count: int) -> Measures:
    """The measures of pairs that have nothing in common."""
    measures = np.zeros(count, MEASURES)
    measures["distance"] = measures["outline"] = measures["mismatch"] = measures["foreign"] = 1
    measures["residue"] = measures["conflict"] = np.inf
    return measures
