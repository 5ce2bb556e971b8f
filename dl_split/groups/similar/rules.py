"""When two images are linked, and on which basis.

The first four rules need no crowd, so they hold in a folder of two and among thousands of copies. The others
accept less, but only from a pair that stands out from the crowd of its look-alikes. Close-ups may refute
what the rules accept. Each rule has a test in `test_similar.py` or `test_subjects.py` that fails without it.
"""

from typing import NamedTuple

import numpy as np

from dl_split.core.columns import Bools, Floats
from dl_split.groups.similar.alignment import IDENTITY
from dl_split.groups.similar.candidates import MANY_VOTES, Candidates
from dl_split.groups.similar.measures import LEAST_LIKENESS, Measures

LEAST_EVIDENCE, SOME_EVIDENCE, GOOD_EVIDENCE = 4, 6, 8
MOST_OF_THE_FRAME = 0.7
SAME_OUTLINE = 0.005
IDENTICAL = 0.001
"""A distance that needs no other evidence."""
_OUT_OF_STEP = 0.06
"""Shifted by this much, about three pixels, a fine texture no longer agrees with itself."""


class Background(NamedTuple):
    """What pairs taken at random have in common in this data set, as parts on one conveyor belt do."""

    texture: float = 0
    evidence: float = 0
    fixed_evidence: float = 0
    """How much more they have as they lie, when the parts are not aligned but the scene behind them is."""

    def evidence_in(self, pairs: Measures) -> Floats:
        shift = abs(pairs["warp"] - IDENTITY).sum(axis=2).max(axis=1)
        return np.asarray(self.evidence + self.fixed_evidence * np.maximum(1 - shift / _OUT_OF_STEP, 0))


def one_exposure(pairs: Measures) -> Bools:
    """Most of what they share is the same to within resampling, whatever was painted on the rest."""
    return _is_copy_like(pairs) & (pairs["grain"] >= grain_needed(pairs))


def warped_copy(pairs: Measures) -> Bools:
    """Turning, scaling and compressing wear down the grain, so less of it links a pair, though it proves less."""
    return np.asarray(_is_copy_like(pairs) & pairs["is_resampled"] & (pairs["grain"] >= 0.6))


def same_surface(pairs: Measures, background: Background) -> Bools:
    """Nothing but noise and light differs anywhere, and the surfaces agree beyond chance, however faint they are."""
    is_clear = (pairs["texture"] >= 0.6) & (pairs["distance"] <= 0.1)
    is_faint = (pairs["outline"] <= SAME_OUTLINE) & (
        pairs["evidence"] >= SOME_EVIDENCE + background.evidence_in(pairs) * (pairs["texture"] < 0.3)
    )
    return np.asarray(_only_noise_differs(pairs) & (is_clear | is_faint) & _has_evidence(pairs, SOME_EVIDENCE))


def other_viewpoint(pairs: Measures, background: Background | None) -> Bools:
    """Bending removes most of what differs, so that was parallax, as between two shots from the hand."""
    agrees = 1 - pairs["bent_texture"] <= 0.25 * (1 - background.texture if background else 1)
    was_parallax = pairs["bent_mismatch"] < 0.4 * pairs["mismatch"]
    return np.asarray(agrees & was_parallax & _has_evidence(pairs, LEAST_EVIDENCE))


def rare_detail(pairs: Measures, stands_out: Bools, background: Background | None) -> Bools:
    """They share detail that the rest of the data set lacks, and their surfaces agree far better than its do."""
    # In a handful of images nothing shows what is background. One that has another surface in places may be just that.
    feared = 0.7 * (pairs["could_be_reshot"] & (pairs["foreign"] > 0.03))
    texture = background.texture if background else feared
    agrees = (1 - pairs["texture"] <= 0.6 * (1 - texture)) & (pairs["mismatch"] <= 0.35)
    return np.asarray(stands_out & agrees & _has_evidence(pairs, GOOD_EVIDENCE))


def one_design(pairs: Measures, candidates: Candidates) -> Bools:
    """Two of many look-alikes, seen from one spot. However they are bent, their surfaces differ all over."""
    differ = (pairs["bent_texture"] < 0.65) & (pairs["bent_mismatch"] > 0.06)
    return np.asarray((candidates["crowd"] > 0) & pairs["is_bent"] & (pairs["overlap"] >= MOST_OF_THE_FRAME) & differ)


def is_a_relative(pairs: Measures, candidates: Candidates) -> Bools:
    """Two shots of a part that was turned over would have less in common than their many others, not more.

    So this is one more of a series, such as the wafers of a crystal, and would only chain its two halves.
    """
    return np.asarray((candidates["crowd"] >= MANY_VOTES) & ~pairs["could_be_reshot"] & ~pairs["is_resampled"])


def is_striking(pairs: Measures) -> Bools:
    """Alike all over, though no camera gave both. Its own many copies may be all the crowd that such a picture has."""
    is_alike = (pairs["texture"] >= 0.7) & (pairs["mismatch"] <= 0.1)
    return np.asarray(pairs["is_distorted"] & is_alike & _has_evidence(pairs, 2 * GOOD_EVIDENCE))


def next_frame(pairs: Measures, candidates: Candidates) -> Bools:
    """The scene stayed and something in it moved. Another part in its place changes the surface, not the outline."""
    is_nearest = ~candidates["by_spots"] & candidates["stands_out"] & (candidates["rank"] <= 2)
    mismatch, foreign = pairs["mismatch"], pairs["foreign"]
    change = mismatch + np.minimum(mismatch, foreign)
    stayed = (change <= 0.1) & (pairs["texture"] >= 0.4)
    differs_in_places = (foreign > 0) | ((pairs["conflict"] > 1) & (pairs["residue"] <= 1))
    moved = differs_in_places & (pairs["outline"] >= np.maximum(SAME_OUTLINE, foreign / 3))
    return np.asarray(is_nearest & stayed & moved & _has_evidence(pairs, GOOD_EVIDENCE))


def plain_picture(pairs: Measures, candidates: Candidates) -> Bools:
    """Tiny images, stripes and drawings have too little surface for evidence, so all the rest must agree the better."""
    leeway = np.where(pairs["is_small"] | pairs["is_busy"], 0.05, 0.01)
    farthest = np.where(candidates["stands_out"], leeway, IDENTICAL)
    is_plain = (pairs["evidence"] < 2 * GOOD_EVIDENCE * pairs["texture"]) & (pairs["conflict"] <= 1.5)
    return np.asarray(
        is_plain & (pairs["distance"] <= farthest) & (pairs["overlap"] >= MOST_OF_THE_FRAME) & ~pairs["recoloured"]
    )


def best_by_far(pairs: Measures, runner_up: Floats, hold: Floats) -> Bools:
    """Little is left of a copy with several edits, but far more of it agrees with one picture than with the next.

    `hold` is the weight of any weak link that the copy has already.
    """
    may_be_two_parts = pairs["could_be_reshot"] & ~pairs["is_resampled"] & ~pairs["is_edited"] & (pairs["grain"] < 0.6)
    lead = np.where(may_be_two_parts, 3, 1.6)
    # Likeness leaves paint out, where two copies may have the same.
    agrees = (pairs["texture"] >= 0.4) & (pairs["likeness"] >= LEAST_LIKENESS) & _has_evidence(pairs, SOME_EVIDENCE)
    to_beat = np.maximum(lead * runner_up, 1.6 * hold).clip(min=0.4 * GOOD_EVIDENCE)
    return np.asarray(agrees & (weight_of(pairs) >= to_beat))


def is_weighty(pairs: Measures) -> Bools:
    """Among the many pairs of copies of two parts, a few agree a little in the design that all have."""
    return np.asarray(weight_of(pairs) >= 1.4 * GOOD_EVIDENCE)


def is_firm(links: Measures) -> Bools:
    """Any other may be of two parts of one design, and must not end the search for a copy's original."""
    return np.asarray(is_weighty(links) | (links["mismatch"] <= 0.02))


def weight_of(pairs: Measures) -> Floats:
    texture: Floats = pairs["texture"].astype(np.float64)
    weight: Floats = texture.clip(min=0) * pairs["evidence"]
    return weight


def other_subject(pairs: Measures, close_ups: Measures) -> Bools:
    """Two images agree, but only in their backdrop: the subjects have different surfaces, or lie apart."""
    is_another = (close_ups["texture"] < 0.5) & (close_ups["mismatch"] > 0.12) & ~_only_noise_differs(close_ups)
    shares_nothing = (close_ups["common"] < 0.3) | (close_ups["evidence"] < 1)
    return np.asarray(is_another | (shares_nothing & ~_only_noise_differs(pairs)))


def is_too_slight(close_ups: Measures) -> Bools:
    """A close-up may be of a plain shape or a mere scrap, such as a shadow. Among many, some agree by chance."""
    return np.asarray(close_ups["evidence"] < np.where(close_ups["grain"] >= 0.8, 1, 1.5) * GOOD_EVIDENCE)


def is_elusive(close_ups: Measures, candidates: Candidates, is_linked: Bools) -> Bools:
    """Many spots and a little of the surface agree, but the subject has changed its shape, or all have the same."""
    has_changed = np.maximum(close_ups["mismatch"], close_ups["foreign"]) > 0.1
    return np.asarray(candidates["has_many_votes"] & (close_ups["evidence"] > 3) & (has_changed | ~is_linked))


def is_beyond_doubt(pairs: Measures) -> Bools:
    """Even the noise of the backdrop is the same, so it is one exposure, whatever was done to the subject."""
    return np.asarray((pairs["grain"] >= 0.98) & (pairs["residue"] <= 0.1))


def is_augmented(copies: Measures) -> Bools:
    """Turned or scaled beyond doubt. A narrow overlap gives only a rough warp, and any plain shape is like another."""
    return np.asarray(copies["is_resampled"] & (copies["overlap"] >= 0.5) & _has_evidence(copies, 1.5 * GOOD_EVIDENCE))


def are_near(pairs: Measures, strangers: Measures) -> Bools:
    """No link, but too alike to be on two sides of a cut: more so than `strangers` from the same chain are."""
    is_closer = pairs["distance"] < 0.8 * np.median(strangers["distance"])
    return np.asarray(is_closer & (pairs["texture"] >= 0.3) & _has_evidence(pairs, GOOD_EVIDENCE))


def by_pixels(pairs: Measures) -> Bools:
    """The basis of a link. A camera does not mirror, turn or scale a whole picture and leave all else the same."""
    is_unchanged = (pairs["residue"] <= 0.7) & (pairs["conflict"] <= 1) | (pairs["distance"] <= IDENTICAL)
    return np.asarray(one_exposure(pairs) | (is_unchanged & ~pairs["could_be_reshot"]))


def are_two_exposures(links: Measures) -> Bools:
    """Nothing was painted on either, and still the second look found that they differ."""
    is_clean = (links["texture"] >= 0.8) & (links["mismatch"] <= 0.05) & (links["grain"] > 0)
    return np.asarray(links["could_be_reshot"] & is_clean & ~by_pixels(links))


def needs_a_second_look(pairs: Measures) -> Bools:
    return _is_copy_like(pairs) & (grain_needed(pairs) > 0)


def _is_copy_like(pairs: Measures) -> Bools:
    has_texture, leeway = pairs["texture"] >= 0.5, np.where(pairs["is_resampled"], 0.1, 0.05)
    is_alike = pairs["mismatch"] <= np.where(has_texture, leeway, 0.005)
    # A smooth part or a narrow overlap has little surface for evidence. Then the rest has to be all but exact.
    is_turned_copy = (pairs["outline"] <= 0.001) & ~pairs["is_mostly_plain"] & ~pairs["could_be_reshot"]
    is_exact = (pairs["mismatch"] <= 0.007) & (
        is_turned_copy | (pairs["distance"] <= 0.003) & (pairs["texture"] >= 0.9)
    )
    # What equalising does to the pixels, no curve undoes in their averages. It keeps the noise, though.
    least_texture = np.where(pairs["is_resampled"], 0.45, 0.25)
    is_equalised = pairs["is_retoned"] & (pairs["texture"] >= least_texture) & (pairs["conflict"] <= 4)
    # Boxes and smeared edges spoil most cells, but not the finest surface between them.
    is_overdrawn = pairs["is_resampled"] & has_texture
    return np.asarray(
        ((is_alike & (pairs["foreign"] <= 0.1) | is_overdrawn) & _has_evidence(pairs, GOOD_EVIDENCE))
        | (is_equalised & _has_evidence(pairs, SOME_EVIDENCE))
        | (is_exact & _has_evidence(pairs, LEAST_EVIDENCE))
    )


def grain_needed(pairs: Measures) -> Floats:
    """The second look has the more to prove, the less the thumbnails agree and the more they look like two shots."""
    # A turned copy of another part on the same background agrees in most cells too.
    may_be_another_part = (pairs["foreign"] > 0.05) & (pairs["distance"] > 0.01)
    is_doubtful = pairs["could_be_reshot"] | (pairs["mismatch"] > 0.008) | may_be_another_part
    leeway = np.where(pairs["overlap"] < MOST_OF_THE_FRAME, 0.02, 0.002)
    is_likely = (pairs["mismatch"] <= leeway) & (pairs["foreign"] <= 0.02)
    return np.select([~is_doubtful, pairs["is_retoned"], is_likely], [0, 0.4, 0.6], 0.9)


def _only_noise_differs(pairs: Measures) -> Bools:
    return np.asarray((pairs["conflict"] <= 1) & (pairs["residue"] <= 1))


def _has_evidence(pairs: Measures, least: float) -> Bools:
    """A photo can be recoloured. A plain shape in another colour is another thing."""
    is_recoloured = pairs["recoloured"] & (pairs["overlap"] >= MOST_OF_THE_FRAME)
    return np.asarray(pairs["evidence"] >= least * np.where(is_recoloured, 2, 1))
