"""When two images are linked, and on which basis. Each rule has a test in `test_similar.py` that only it passes."""

import numpy as np

from dl_split.core.columns import Bools
from dl_split.groups.similar.candidates import Candidates
from dl_split.groups.similar.measures import Measures


def one_exposure(pairs: Measures) -> Bools:
    return np.asarray(_is_copy_like(pairs) & (pairs["grain"] >= _grain_needed(pairs)))


def same_surface(pairs: Measures, common: float) -> Bools:
    is_clear = (pairs["texture"] >= 0.6) & (pairs["distance"] <= 0.1) & (pairs["evidence"] >= 6)
    is_faint = (
        (pairs["outline"] <= 0.005)
        & (pairs["uneven"] <= 2)
        & (pairs["evidence"] >= 6 + np.where(pairs["texture"] >= 0.3, 0, common))
    )
    return np.asarray((pairs["conflict"] <= 1) & (pairs["residue"] <= 1) & (is_clear | is_faint))


def rare_detail(pairs: Measures, candidates: Candidates) -> Bools:
    is_replaced = pairs["foreign"] > np.where(candidates["has_crowd"], 0.1, 0.03) + 1.5 * pairs["outline"]
    agrees = (pairs["texture"] >= 0.35) & (pairs["mismatch"] <= 0.3) & (pairs["evidence"] >= 8) & ~is_replaced
    return np.asarray(candidates["by_spots"] & candidates["stands_out"] & agrees)


def plain_picture(pairs: Measures, candidates: Candidates) -> Bools:
    is_near = pairs["distance"] <= np.where(candidates["stands_out"], np.where(pairs["cells"] < 20, 0.05, 0.005), 0.001)
    return np.asarray(is_near & (pairs["conflict"] <= 1.5) & ~pairs["recoloured"] & (pairs["overlap"] >= 0.7))


def by_pixels(pairs: Measures) -> Bools:
    return np.asarray(
        one_exposure(pairs) | (same_surface(pairs, 0) & ~pairs["could_be_reshot"] & (pairs["residue"] <= 0.7))
    )


def needs_a_second_look(pairs: Measures, candidates: Candidates) -> Bools:
    return np.asarray(_is_copy_like(pairs) & (_grain_needed(pairs) > 0))


def _grain_needed(pairs):
    if_reshot = np.where(pairs["mismatch"] <= 0.002, 0.6, 0.9)
    return np.where(pairs["could_be_reshot"] | (pairs["mismatch"] > 0.008), if_reshot, 0)


def _is_copy_like(pairs: Measures) -> Bools:
    is_alike = pairs["mismatch"] <= np.where(pairs["texture"] >= 0.5, 0.05, 0.005)
    return np.asarray(is_alike & (pairs["foreign"] <= 0.05) & (pairs["evidence"] >= 8))
