"""Each image's nearest neighbours by signature, as candidates."""

import numpy as np
from numpy.typing import NDArray

from dl_split.core.columns import Bools, Ints
from dl_split.groups.similar.candidates import CANDIDATE, CROWD, Candidates
from dl_split.groups.similar.frames.index import nearest
from dl_split.groups.similar.frames.matches import Neighbours
from dl_split.groups.similar.frames.orientation import WARPS
from dl_split.groups.similar.frames.vectors import distinctive_vectors
from dl_split.scan.signature import OUTLINE, TEXTURE, views

FARTHEST = 0.5
"""Unrelated images come this close by chance."""
PROMISING = 0.72
"""Of the distance to the crowd."""
DENSE = 0.45
"""A crowd this near may be many shots of one object, so its nearest is compared in any case."""


def frame_candidates(signatures: NDArray[np.uint8], rows: Ints, is_query: Bools, jobs: int) -> Candidates:
    """Among `rows`, for those that are queries."""
    all_views = views(signatures)
    rows = rows[np.asarray(all_views[:, OUTLINE].any(axis=(1, 2)))[rows]]  # A flat frame has nothing to compare.
    if len(rows) < 2 or not is_query[rows].any():
        return np.zeros(0, CANDIDATE)
    outline, texture = (
        nearest(distinctive_vectors(all_views[:, view], rows, jobs), is_query[rows], CROWD, jobs)
        for view in (OUTLINE, TEXTURE)
    )
    # Noise can all but drown a texture. A look-alike that is a neighbour in both views is then worth a look.
    in_both = (texture.row[:, :, None] == outline.row[:, None]).any(axis=2) & _is_dense(outline) & ~_is_dense(texture)
    is_worth_a_look = in_both | (_is_dense(texture) & (np.arange(CROWD) == 0))
    return np.concatenate(
        [_candidates(rows, is_query, outline, False), _candidates(rows, is_query, texture, is_worth_a_look)]
    )


def _is_dense(found: Neighbours) -> Bools:
    return np.asarray(((found.distance < DENSE) | (found.row < 0)).all(axis=1, keepdims=True))


def _candidates(rows: Ints, is_query: Bools, found: Neighbours, is_worth_a_look: Bools | bool) -> Candidates:
    stands_out = found.distance < np.minimum(PROMISING * found.distance[:, -1:], FARTHEST)
    is_promising = stands_out | is_worth_a_look
    line, rank = np.nonzero(
        (found.row >= 0) & (is_promising | (found.distance < FARTHEST)) & is_promising.any(axis=1, keepdims=True)
    )
    candidates = np.zeros(len(line), CANDIDATE)
    candidates["image"], candidates["other"] = rows[is_query[rows]][line], rows[found.row[line, rank]]
    candidates["rank"], candidates["warp"] = rank, WARPS[found.orientation[line, rank]]
    candidates["is_promising"], candidates["stands_out"] = is_promising[line, rank], stands_out[line, rank]
    return candidates
