"""When two images count as the same picture or object.

A pair is either *certain* by itself, or *plausible* and far more alike than its *rivals*: other images
that resemble it. docs/similarity.md says what each rule is there for.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from dl_split.core.columns import Bools, Ints
from dl_split.groups.similar.alignment import IDENTITY
from dl_split.groups.similar.measures import Measures, unrelated


def is_certain(pairs: Measures) -> Bools:
    """They differ by noise, light and resampling alone. This holds however many such images there are."""
    texture, distance = pairs["texture"], pairs["distance"]
    same_surface = _surfaces_agree(pairs, least_surface=200) & (texture >= 0.35) & (distance <= 0.06)
    # Tiny images and drawings have little surface to go by, so the rest must agree all the better.
    is_near = distance <= np.where(pairs["evidence"] >= 60, 0.008, 0.0015)
    same_pixels = (texture >= 0.85) & is_near & ~pairs["recoloured"]
    nothing_differs = (pairs["conflict"] <= 0.55 * texture) & (pairs["coarse_distance"] <= 0.008)
    return np.asarray((same_surface | same_pixels) & nothing_differs)


def is_same_under_noise(pairs: Measures, strangers: Measures) -> Bools:
    """They differ by even noise alone, and their surfaces correlate, however weakly. This is as good as certain.

    What pairs of `strangers` have in common as well, such as a fixed background, doesn't count.
    """
    evidence, smooth_texture = (
        pairs[name] - max(np.median(strangers[name]), 0) for name in ("evidence", "smooth_texture")
    )
    # Smooth textures have few features, and can correlate by chance, so the rest must be all the more like noise.
    is_smooth_match = (pairs["surface"] >= 200) & (smooth_texture >= 0.55) & _averages_out(pairs, to_share=0.2)
    is_noise = (pairs["conflict"] <= 0.55) & (pairs["unevenness"] <= 1.3) & _averages_out(pairs, to_share=0.5)
    return np.asarray(((evidence >= 110) | is_smooth_match) & is_noise)


def is_plausible(pairs: Measures) -> Bools:
    """Whether rivals are worth measuring."""
    return np.asarray(np.any([case.applies(pairs) for case in CASES], axis=0))


def stands_out(pairs: Measures, rivals: Measures, rank_sum: Ints) -> Bools:
    """Whether each pair is far more alike than its rival.

    `rank_sum` adds up the places that the two give each other among their neighbours, counted from 0.
    """
    distance = pairs["distance"] / rivals["distance"]
    texture = (1 - pairs["texture"]) / np.maximum(1 - rivals["texture"], 1e-6)
    passes = [
        case.applies(pairs) & ((distance < case.distance) | (texture < case.texture)) & (rank_sum <= case.rank_sum)
        for case in CASES
    ]
    return np.asarray(np.any(passes, axis=0))


def stand_in_rivals(count: int) -> Measures:
    """Rivals for a folder of two images: alike enough that only a clear match stands out."""
    rivals = unrelated(count)
    rivals["distance"], rivals["texture"] = 0.12, 0.75
    return rivals


def without_a_crowd(rivals: Measures) -> Measures:
    """In a handful of images the rival may well be one more shot of the object, so it counts for less."""
    rivals["texture"] = np.minimum(rivals["texture"], 0.85)
    return rivals


def _surfaces_agree(pairs: Measures, least_surface: int) -> Bools:
    """More than different parts with one outline do. A fine texture shows in the evidence, a smooth one
    in the correlation, which edges can fake only where there is little surface."""
    return np.asarray((pairs["evidence"] >= 110) | ((pairs["surface"] >= least_surface) & (pairs["texture"] >= 0.62)))


def _averages_out(pairs: Measures, to_share: float) -> Bools:
    """Noise fades at a coarse scale, and a real difference doesn't."""
    return np.asarray(pairs["coarse_distance"] <= to_share * pairs["distance"])


def _nothing_is_replaced(pairs: Measures) -> Bools:
    """Another part on the same background changes the surface and leaves the outline. Motion changes both."""
    return np.asarray(pairs["foreign"] <= 0.03 + 1.5 * pairs["coarse_distance"])


def _same_scene(pairs: Measures) -> Bools:
    """Most of the frame agrees, as in two exposures of one object."""
    agrees = (pairs["texture"] >= 0.78) & (pairs["evidence"] >= 70) & (pairs["likeness"] >= 0.82)
    # Unrelated smooth pictures can correlate by chance, but no better at a coarse scale than at a fine one.
    is_no_accident = pairs["coarse_distance"] <= 0.05 + 0.3 * pairs["distance"]
    return np.asarray(agrees & is_no_accident & _nothing_is_replaced(pairs))


def _same_scene_in_fast_motion(pairs: Measures) -> Bools:
    """The camera stayed, and much moved in front of it."""
    stayed = abs(pairs["warp"] - IDENTITY).max(axis=(1, 2)) <= 0.06
    agrees = (pairs["texture"] >= 0.7) & (pairs["evidence"] >= 70) & (pairs["likeness"] >= 0.8)
    return np.asarray(
        stayed & agrees & (pairs["distance"] >= 0.07) & _nothing_is_replaced(pairs) & ~pairs["recoloured"]
    )


def _same_faint_surface(pairs: Measures) -> Bools:
    """A plain part, under noise as strong as its texture."""
    only_noise_differs = (pairs["conflict"] <= 0.5) & (pairs["unevenness"] <= 1.4) & (pairs["distance"] <= 0.1)
    return np.asarray(_surfaces_agree(pairs, least_surface=125) & only_noise_differs)


def _same_small_picture(pairs: Measures) -> Bools:
    """Too few pixels for much evidence, but what there is agrees."""
    agrees = (pairs["texture"] >= 0.8) & (pairs["evidence"] >= 25)
    return np.asarray(agrees & (pairs["distance"] <= 0.05) & (pairs["conflict"] <= 2.5))


def _same_drawing(pairs: Measures) -> Bools:
    """The same shapes and colours, with no surface to speak for or against."""
    is_bare = pairs["surface"] - pairs["evidence"] < 50
    return np.asarray(is_bare & (pairs["distance"] <= 0.016) & (pairs["conflict"] <= 2.5) & ~pairs["recoloured"])


def _same_but_for_grain(pairs: Measures) -> Bools:
    """Compression, noise or moire has replaced the grain, and nothing else. More may differ if what is under
    the grain agrees."""
    slack = np.where(pairs["smooth_texture"] >= 0.5, 3, 1)
    return np.asarray((pairs["distance"] <= 0.002 * slack) & (pairs["conflict"] <= slack) & ~pairs["recoloured"])


@dataclass(frozen=True, slots=True)
class Case:
    """A kind of plausible pair. It stands out if its distance, or its mismatch of texture, is under the
    given share of its rival's. The weaker the case, the smaller the share."""

    applies: Callable[[Measures], Bools]
    distance: float
    texture: float = -np.inf
    rank_sum: float = np.inf


CASES = (
    Case(_same_scene, distance=0.1, texture=0.45),
    # Frames of a video. Different parts on one background can lie in much the same pose by chance, and
    # would chain into one group if more than the very nearest were accepted.
    Case(_same_scene, distance=0.6, texture=0.6, rank_sum=2),
    Case(_same_scene_in_fast_motion, distance=0.9, texture=0.75, rank_sum=5),
    Case(_same_faint_surface, distance=0.15, texture=0.65),
    Case(_same_small_picture, distance=0.15, texture=0.35),
    Case(_same_drawing, distance=0.15),
    Case(_same_but_for_grain, distance=0.006),
)
