"""Choosing among the candidates for the object id: the coarsest that is likely and allows the sizes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dl_split.core.columns import Ints
from dl_split.dataset.objects.candidate import Belief, Candidate
from dl_split.dataset.tokens import FEW, chance_of_repeat, distinct, spanning

_LARGE_FAMILY = 64
_FAMILIES_PER_CLASS = 4
_POINTS_OFF = 0.10
_POINTS_OFF_BESIDE_A_FINER = 0.05

Pairs = tuple[Ints, Ints]


class Choice(NamedTuple):
    taken: list[Candidate]
    passed_over: list[tuple[Candidate, bool]]
    """Each with whether that is worth a warning."""


def choose(candidates: Sequence[Candidate], label: Ints, shares: Sequence[float], linked: Pairs | None) -> Choice:
    """`label` is negative where there is none. `linked` has the two ends of each link by pixels."""
    length = len(label)
    weighed = [_in_light_of(one, linked, length) if linked else one for one in candidates]
    weighed = [one for one in weighed if not _are_classes(one, label) and not _are_views(one, weighed, length)]
    weighed.sort(key=lambda one: (-len(one.rows) / len(one.sizes), -len(one.rows), not one.field))
    taken, passed, covered = [], [], np.zeros(length, bool)
    for one in weighed:
        has_finer = any(_is_finer_id(other, one, length) for other in weighed)
        if covered[one.rows].mean() < 0.9 and one.belief == Belief.LIKELY and _allows(one, label, shares, has_finer):
            taken.append(one)
            covered[one.rows] = True
        else:
            passed.append(one)

    def is_doubt(one: Candidate) -> bool:
        if covered[one.rows].mean() < 0.5:
            return one.belief >= Belief.PLAUSIBLE and len(one.sizes) >= 3
        is_coarser = any(_nests(other, one, length) and len(other.sizes) > len(one.sizes) for other in taken)
        return one.belief >= Belief.PLAUSIBLE and len(one.sizes) >= 4 and is_coarser

    def is_other(one: Candidate) -> bool:
        """Within an id that was taken, a position with few values is a view."""
        if covered[one.rows].mean() >= 0.5 and one.values <= FEW:
            return any(_nests(other, one, length) and not _nests(one, other, length) for other in taken)
        return len(one.sizes) >= 3 and not any(_nests(one, o, length) and _nests(o, one, length) for o in taken)

    passed.sort(key=lambda one: -one.belief)
    return Choice(taken, [(one, is_doubt(one)) for one in passed if is_other(one)])


def _in_light_of(one: Candidate, linked: Pairs, length: int) -> Candidate:
    """Where many images are linked by their pixels, the links keep within the true id."""
    first, second = (one.column(length)[end] for end in linked)
    inside = (first >= 0) & (second >= 0)
    if one.may_be_classes or 4 * len(np.union1d(linked[0][inside], linked[1][inside])) < max(len(one.rows), 4 * FEW):
        return one
    agreeing = np.mean(first[inside] == second[inside])
    if agreeing >= 0.9 and chance_of_repeat(one.family) <= 0.25:
        return replace(one, belief=Belief.LIKELY)
    is_chance = agreeing <= 2 * chance_of_repeat(one.family) and not (one.is_serial or one.field)
    return replace(one, belief=Belief.POSSIBLE) if is_chance and one.values <= FEW else one


def _are_classes(one: Candidate, label: Ints) -> bool:
    own = label[one.rows]
    return int(own.min()) >= 0 and distinct(own) == distinct(own, one.family) == len(one.sizes)


def _are_views(one: Candidate, all_candidates: Sequence[Candidate], length: int) -> bool:
    """Stations and cameras are few, or merely counted, and one part passes several of them."""
    if one.field or (one.is_serial and one.values > FEW):
        return False
    for other in all_candidates:
        if other.belief == Belief.LIKELY and len(other.sizes) > one.values and (other.is_serial or other.field):
            ours, theirs = _shared(one, other, length)
            if 2 * spanning(theirs, ours).sum() > len(one.rows):
                return True
    return False


def _shared(one: Candidate, other: Candidate, length: int) -> Pairs:
    """The families of the images that have one in both."""
    theirs = other.column(length)[one.rows]
    return one.family[theirs >= 0], theirs[theirs >= 0]


def _nests(inner: Candidate, outer: Candidate, length: int) -> bool:
    ours, theirs = _shared(inner, outer, length)
    return 2 * len(ours) > len(inner.rows) and bool(spanning(ours, theirs).mean() < 0.1)


def _is_finer_id(inner: Candidate, outer: Candidate, length: int) -> bool:
    """A lot has parts. But the few columns of a photo's tiles, or the views of a part, are no objects."""
    is_id = inner.belief == Belief.LIKELY and inner.values > FEW and len(inner.sizes) > len(outer.sizes)
    return is_id and _nests(inner, outer, length)


def _allows(one: Candidate, label: Ints, shares: Sequence[float], has_finer: bool) -> bool:
    """Whether groups this large could still fill each split, with each class, about as was asked."""
    sizes, others = one.sizes, len(label) - len(one.rows)
    if len(sizes) < 4 and (others < len(one.rows) or sizes.max() > FEW):
        return False
    if sizes.max() <= FEW and not has_finer:
        return True
    own = label[one.rows]
    classes = np.count_nonzero(10 * np.bincount(own[own >= 0]) >= len(own))
    is_mixed = 2 * spanning(one.family, own + 1).sum() > len(own)
    if not is_mixed and len(sizes) < _FAMILIES_PER_CLASS * classes:
        return False
    if one.values <= FEW and np.median(sizes) > _LARGE_FAMILY and not (one.is_serial or one.field):
        return False
    lacking = np.array(shares) * len(label)
    for size in np.sort(sizes[100 * sizes > len(label)])[::-1].tolist():
        lacking[lacking.argmax()] -= size
    # Smaller groups fill whatever room is left, so only a split that is too full is off.
    off = -lacking.clip(max=0).sum() / len(label)
    is_any_empty = (
        not others
        and 100 * sizes.min() > len(label)
        and np.any((lacking == np.array(shares) * len(label)) & (lacking > 0))
    )
    return not is_any_empty and off <= (_POINTS_OFF_BESIDE_A_FINER if has_finer else _POINTS_OFF)
