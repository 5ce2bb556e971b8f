"""Recognising images that were recorded earlier among those on disk now: by their bytes, or by their pixels."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import reduce
from typing import NamedTuple, Protocol
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from dl_split.core.columns import Floats, Ints, Texts, rows_of_paths
from dl_split.core.paths import file_name, without_extension
from dl_split.scan.fingerprints import size_in, turned, vectors_of

_SURE = 0.85
_LIKELY = 0.5
_CLEAR_LEAD = 0.15
"""How far a likely match has to stand out from other pictures, since parts of one kind all look somewhat alike."""
_RELATED = 0.35
_RIVALS = 500
_MOST_PAIRS_TO_TURN = 10**8
_ROUNDS = 5

Vectors = NDArray[np.float32]
Sign = Callable[[str, str], Hashable]
_BY_CONTENT: tuple[Sign, ...] = (
    lambda path, sha256: sha256 and (file_name(path), sha256),
    lambda path, sha256: sha256,
)
_BY_NAME: tuple[Sign, ...] = (
    lambda path, sha256: path,
    lambda path, sha256: normalize("NFC", without_extension(path)).casefold(),
)


class Images(Protocol):
    @property
    def path(self) -> Texts: ...

    @property
    def sha256(self) -> Texts: ...


class Recognised(NamedTuple):
    """For each image found, a row of the old ones or -1."""

    same: Ints
    related: Ints
    """For one that is new: the old image that it may still be a version of."""


def recognise(
    old: Images, found: Images, fingerprints: Callable[[Sequence[str]], list[str]] | None = None, least: float = _LIKELY
) -> Recognised:
    """Content outranks pixels, and pixels outrank the path, since renumbering files shifts paths.

    The path alone decides only where there is nothing to compare: an unreadable or a flat picture, or no fingerprint.
    """
    same, related = np.full((2, len(found.path)), -1)
    if np.array_equal(old.path, found.path) and np.array_equal(old.sha256, found.sha256):
        return Recognised(np.arange(len(same)), related)
    in_place = rows_of_paths(found.path, old.path)
    same = np.where(np.append(old.sha256, "")[in_place] == found.sha256, in_place, -1)
    _pair_by(_BY_CONTENT, old, found, same)
    olds, news = np.flatnonzero(~np.isin(np.arange(len(old.path)), same)), np.flatnonzero(same < 0)
    namesake = same.copy()
    _pair_by(_BY_NAME, old, found, namesake)
    if fingerprints is None or not (len(olds) and len(news)):
        return Recognised(namesake, related)

    unchanged = same[same >= 0]
    others = np.sort(old.sha256[unchanged])[:_RIVALS].tolist()
    old_prints, new_prints = fingerprints(old.sha256[olds].tolist()), fingerprints(found.sha256[news].tolist())
    ours, theirs = vectors_of(new_prints), vectors_of([*old_prints, *fingerprints(others)])
    named = np.where(namesake[news] >= 0, np.searchsorted(olds, namesake[news]), -1)
    as_named = np.where(named >= 0, _likeness(ours, theirs[named]), 0)
    partner = np.where(as_named >= 0.97, named, -1)
    nearest = _pair_by_pixels(ours, theirs, len(olds), partner, named, as_named, least)

    is_free = (partner < 0) & (named >= 0) & ~np.isin(named, partner)
    is_blind = ~ours.any(axis=1) | ~theirs[named].any(axis=1)
    is_unreadable = np.array([not one for one in new_prints]) | np.array([not old_prints[at] for at in named.tolist()])
    partner = np.where(
        is_free & (is_unreadable | (is_blind & (ours.any(axis=1) == theirs[named].any(axis=1)))), named, partner
    )
    # A file that was cropped or straightened where it lies is no longer the same picture, but still shows part of it.
    is_resized = np.array(
        [size_in(new) != size_in(old_prints[at]) for new, at in zip(new_prints, named.tolist(), strict=True)]
    )
    nearest = np.where((nearest < 0) & is_free & (is_resized | (as_named >= _RELATED)), named, nearest)
    same[news] = np.where(partner >= 0, olds[partner], -1)
    related[news] = np.where((partner < 0) & (nearest >= 0), olds[nearest], -1)
    return Recognised(same, related)


def _pair_by(signs: Sequence[Sign], old: Images, found: Images, same: Ints) -> None:
    def images(table: Images, rows: Ints) -> zip[tuple[int, str, str]]:
        return zip(rows.tolist(), table.path[rows].tolist(), table.sha256[rows].tolist(), strict=True)

    unclaimed = np.ones(len(old.path), bool)
    for sign in signs:
        unclaimed[same[same >= 0]] = False
        if not unclaimed.any():
            return
        candidates = defaultdict(list)
        for row, path, sha256 in images(old, np.flatnonzero(unclaimed)[::-1]):
            candidates[sign(path, sha256)].append(row)
        candidates.pop("", None)
        for row, path, sha256 in images(found, np.flatnonzero(same < 0)):
            if rows := candidates.get(sign(path, sha256)):
                same[row] = rows.pop()


def _pair_by_pixels(
    ours: Vectors, theirs: Vectors, olds: int, partner: Ints, named: Ints, as_named: Floats, least: float
) -> Ints:
    """Fill in `partner`, the likest first. Returns the old picture that each new one shows, taken or not.

    Only the first `olds` of `theirs` are to be had. The others show how alike different pictures are here.
    """
    nearest = np.full(len(ours), -1)
    choices = np.arange(len(theirs))
    for turn in range(_ROUNDS):
        if not len(rows := np.flatnonzero((partner < 0) & ((nearest >= 0) | (turn == 0)))):
            break
        best, likeness, rival = _likest(ours[rows], theirs[choices], int(np.sum(choices < olds)))
        best = choices[best]
        # Of frames that all look the same, the one of the same name is meant.
        is_named = (as_named[rows] >= np.maximum(likeness - 0.02, _SURE)) & ~np.isin(named[rows], partner)
        best = np.where(is_named, named[rows], best)
        enough = np.where(best == named[rows], _LIKELY, least)
        is_clear = likeness >= np.maximum(enough, rival + _CLEAR_LEAD)
        fits = (likeness >= _SURE) | (is_clear & (turn == 0))
        if turn == 0:
            nearest[rows[fits]] = best[fits]
        order = np.flatnonzero(fits & ~np.isin(best, partner))
        order = order[np.argsort(-(likeness + is_named)[order], kind="stable")]
        winners = order[np.unique(best[order], return_index=True)[1]]
        partner[rows[winners]] = best[winners]
        choices = np.setdiff1d(choices, partner)
        if not np.any(choices < olds):
            break
    return nearest


def _likest(ours: Vectors, theirs: Vectors, olds: int) -> tuple[Ints, Floats, Floats]:
    """For each of ours: the likest of the first `olds`, its likeness, and that of the likest picture unlike it."""
    best, likeness, rival = np.zeros(len(ours), np.int64), np.zeros(len(ours)), np.zeros(len(ours))
    step, their_lengths = max(1, 2**23 // len(theirs)), _lengths(theirs)
    for start in range(0, len(ours), step):
        block, rows = ours[start : start + step], slice(start, start + step)
        ways = turned(block) if len(ours) * len(theirs) <= _MOST_PAIRS_TO_TURN else [block]
        alike = reduce(np.maximum, (way @ theirs.T for way in ways)) / their_lengths / _lengths(block)[:, None]
        best[rows], likeness[rows] = alike[:, :olds].argmax(axis=1), alike[:, :olds].max(axis=1)
        # Copies of the best match, and its close variants, are no rivals to it. So the third likest is asked.
        rival[rows] = -np.partition(-np.pad(alike, ((0, 0), (0, 3))), 2, axis=1)[:, 2]
    return best, likeness, rival


def _likeness(one: Vectors, other: Vectors) -> Floats:
    return np.asarray(np.sum(one * other, axis=1) / _lengths(one) / _lengths(other), float)


def _lengths(vectors: Vectors) -> Vectors:
    return np.asarray(np.sqrt(np.maximum(np.sum(vectors * vectors, axis=1), 1)))
