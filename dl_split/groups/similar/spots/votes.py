"""From matching spots to candidates. Each match implies a turn, a scale and a shift; those that agree are votes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from dl_split.core.columns import Bools, Floats, Ints, gather, places_in_runs
from dl_split.groups.similar.alignment import Warps, chained, inverted, zoom_of
from dl_split.groups.similar.candidates import CANDIDATE, CROWD, MANY_VOTES, Candidates
from dl_split.groups.similar.spots.index import Matches, is_mirrored, nearest_among, unpack
from dl_split.groups.similar.spots.probes import Probes
from dl_split.groups.similar.tasks import Spread
from dl_split.scan.spots import LEVEL_STEP, Spots

FEWEST_VOTES = 3
LEAD = 2
"""A candidate stands out with over this many times the distinct votes of the crowd."""
LARGEST_ZOOM = 3
_ONE_PLACE = 0.02
"""Of half the frame, which is about a pixel."""
_GUESSES = 4
_MATCHES_AT_ONCE = 20_000

TALLY = np.dtype(
    [
        ("first", np.int32),
        ("second", np.int32),
        ("votes", np.int32),
        ("distinct", np.int32),
        # All the votes are for one blob, and they disagree on its scale. Any two pictures may share so much.
        ("is_chance", np.bool_),
        ("warp", np.float32, (2, 3)),
    ]
)
Complex = NDArray[np.complex128]


@dataclass(frozen=True, slots=True)
class AllSpots:
    """Spots, with what is known of their images. `take` needs them to come one image after another."""

    spots: Spots
    image: NDArray[np.int32]
    stretch: NDArray[np.float32]
    """For each spot, the root of its image's aspect ratio."""

    def take(self, images: Ints) -> Self:
        """Those of a few images, which keep their numbers."""
        starts, ends = (np.searchsorted(self.image, images.astype(np.int32), side) for side in ("left", "right"))
        _, some = gather(starts, ends - starts, np.arange(len(images)))
        return self.at(some)

    def at(self, places: Ints) -> Self:
        return type(self)(self.spots.take(places), self.image[places], self.stretch[places])


def spot_candidates(known: AllSpots, matches: Matches, is_query: Bools, spread: Spread) -> Candidates:
    return _ranked(_all_tallies(known, known, matches, spread), is_query)


def probe_candidates(known: AllSpots, probes: Probes, matches: Matches, group: Ints, spread: Spread) -> Candidates:
    """For the probed images, outside their own groups."""
    matches = matches - 2 * len(known.spots)
    spot, probe, is_distinct = unpack(matches)
    # Several views may find one spot, which has one vote all the same.
    order, keys = np.argsort(~is_distinct, kind="stable"), spot << 31 | probes.image[probe]
    once: Ints = order[np.unique(keys[order], return_index=True)[1]]
    stretch = np.sqrt(probes.aspects)[np.searchsorted(probes.rows, probes.image)]
    tallies = _all_tallies(known, AllSpots(probes.spots, probes.image, stretch), np.sort(matches[once]), spread)
    found: Ints = tallies["first"]
    probed: Ints = tallies["second"]
    frames: Warps = probes.frames[np.searchsorted(probes.rows, probed)]
    tallies["warp"] = chained(frames, tallies["warp"])
    is_apart: Bools = group[found] != group[probed]
    return _ranked(tallies[is_apart], np.isin(np.arange(len(group)), probes.rows))


def _all_tallies(ones: AllSpots, others: AllSpots, matches: Matches, spread: Spread) -> NDArray[np.void]:
    def tasks() -> Iterator[tuple[Any, ...]]:
        # All matches of two images lie among those of the first one's spots.
        starts = np.searchsorted(ones.image, ones.image[matches[::_MATCHES_AT_ONCE] >> 32]) << 32
        for part in np.split(matches, np.unique(np.searchsorted(matches, starts))[1:]):
            one, other, is_distinct = unpack(part)
            yield ones.at(one), others.at(other), is_distinct

    return np.concatenate([np.zeros(0, TALLY), *spread(_tallies, tasks() if len(matches) else ())])


def warps_from(one: AllSpots, others: AllSpots) -> tuple[Ints, Warps]:
    """Those of the `others` that several of one image's spots agree on, and its warp onto each. No index is needed."""
    nearest, is_near = nearest_among(others.spots["look"], one.spots["look"])
    near = np.flatnonzero(is_near)
    tallies = _tallies(one.at(nearest[near]), others.at(near), np.zeros(len(near), bool))
    tallies = tallies[np.argsort(-tallies["votes"], kind="stable")]
    tallies = tallies[np.unique(tallies["second"], return_index=True)[1]]
    tallies = tallies[(tallies["votes"] > FEWEST_VOTES) & ~tallies["is_chance"]]
    return tallies["second"].astype(np.int64), tallies["warp"]


def _tallies(ones: AllSpots, others: AllSpots, is_distinct: Bools) -> NDArray[np.void]:
    """For each pair of images, as they lie and mirrored, the votes that agree and the warp that they give."""
    one, other, first, second = ones.spots, others.spots, ones.image, others.image
    mirror = np.where(is_mirrored(one["look"], other["look"]), -1, 1)
    keys = (first.astype(np.int64) << 31 | second) << 1 | (mirror < 0)
    order = np.argsort(keys, kind="stable")
    counts = np.unique(keys[order], return_counts=True)[1]
    order, counts = order[np.repeat(counts >= FEWEST_VOTES, counts)], counts[counts >= FEWEST_VOTES]
    one, other, mirror = one.take(order), other.take(order), mirror[order]
    stretch, other_stretch = ones.stretch[order].astype(np.float64), others.stretch[order].astype(np.float64)
    pair, starts = np.repeat(np.arange(len(counts)), counts), np.cumsum(counts) - counts

    # Places are complex numbers in the images' true shapes, where a turn and a scale are one factor.
    start = one["x"] * stretch + 1j * mirror * one["y"] / stretch
    end = other["x"] * other_stretch + 1j * (other["y"] / other_stretch)
    turn = (other["direction"] - mirror * one["direction"]) * (np.pi / 128)
    steps: Ints = other["level"].astype(np.int64) - one["level"]
    factor = np.exp(np.log(LEVEL_STEP) * steps + 1j * turn)
    votes, agrees = np.zeros(len(counts)), np.zeros(len(pair), bool)
    for guess in range(_GUESSES):
        leader = (starts + guess * counts // _GUESSES)[pair]
        way = (start - start[leader]) * (factor + factor[leader]) / 2
        fits = (abs(factor / factor[leader] - 1) < 0.55) & (abs(end - end[leader] - way) < 0.05 + 0.3 * abs(way))
        number = np.bincount(pair, fits, len(counts))
        agrees, votes = np.where((number > votes)[pair], fits, agrees), np.maximum(number, votes)

    is_kept = votes >= FEWEST_VOTES
    at, agrees = starts[is_kept], agrees & is_kept[pair]
    tallies, sums = np.zeros(len(at), TALLY), partial(_sums, np.cumsum(votes[is_kept]) - votes[is_kept])
    if not len(at):
        return tallies
    tallies["first"], tallies["second"] = first[order[at]], second[order[at]]
    tallies["votes"], tallies["distinct"] = votes[is_kept], sums(is_distinct[order[agrees]].astype(np.int64))
    pair = (np.cumsum(is_kept) - 1)[pair[agrees]]
    start, end = (_centred(places[agrees], pair, sums) for places in (start, end))
    spread = sums(abs(start) ** 2)
    has_two_scales: Bools = sums(abs(_centred(steps[agrees], pair, sums))) > 0
    tallies["is_chance"] = has_two_scales & (spread < _ONE_PLACE**2 * votes[is_kept])
    # The turn and scale that fit the places best. The spots' own factors decide where they lie close together.
    rigid = sums(start.conj() * end + 0.005 * factor[agrees]) / (spread + 0.005 * votes[is_kept])
    linear = np.array([[rigid.real, -rigid.imag], [rigid.imag, rigid.real]])
    linear *= np.array([stretch[at], mirror[at] / stretch[at]]) * np.array(
        [[1 / other_stretch[at]], [other_stretch[at]]]
    )
    tallies["warp"] = _affine(one.compress(agrees), other.compress(agrees), np.moveaxis(linear, -1, 0), pair, sums)
    zoom = zoom_of(tallies["warp"])
    return tallies[(zoom < LARGEST_ZOOM) & (zoom > 1 / LARGEST_ZOOM)]


Sums = Callable[[NDArray[Any]], NDArray[Any]]


def _sums(starts: Floats, values: NDArray[Any]) -> NDArray[Any]:
    return np.add.reduceat(values, starts.astype(np.int64), axis=-1)


def _centred(values: NDArray[Any], pair: Ints, sums: Sums) -> NDArray[Any]:
    middle: NDArray[Any] = sums(values) / np.bincount(pair)
    return np.asarray(values - middle[pair])


def _affine(one: Spots, other: Spots, rigid: Floats, pair: Ints, sums: Sums) -> Floats:
    """The warp that fits the places best, kept near the `rigid` one where they leave it open. Strays count less."""
    places = np.array([one["x"], one["y"], np.ones(len(one)), other["x"], other["y"]], np.float32)
    products, weight = places[:3, None] * places, np.ones(len(one), np.float32)
    prior = np.zeros((len(rigid), 3, 5))
    prior[:, :2, :2], prior[:, :2, 3:] = np.eye(2), rigid.swapaxes(1, 2)
    for _ in range(3):
        normal = np.moveaxis(sums(weight * products), -1, 0) + 0.03 * prior
        transposed = np.linalg.solve(normal[:, :, :3], normal[:, :, 3:])
        factors = np.moveaxis(transposed, 0, -1).astype(np.float32).take(pair, axis=2)
        weight = 1 / (1 + np.square(((factors * places[:3, None]).sum(axis=0) - places[3:]) / 0.03).sum(axis=0))
    return np.asarray(transposed.swapaxes(1, 2))


def _ranked(tallies: NDArray[np.void], is_query: Bools) -> Candidates:
    """The best few candidates of each query."""
    both = np.concatenate([tallies, tallies])
    back = both[len(tallies) :]
    back["first"], back["second"], back["warp"] = tallies["second"], tallies["first"], inverted(tallies["warp"])
    both = both[np.lexsort((-both["votes"], -both["distinct"], both["first"]))]
    rank = places_in_runs(both["first"])
    crowd = np.zeros(len(is_query), np.int32)
    crowd[both["first"][rank == CROWD - 1]] = both["distinct"][rank == CROWD - 1]

    both = both.compress(~both["is_chance"])
    rank = places_in_runs(both["first"])
    is_kept = (rank < CROWD) & is_query[both["first"]]
    both, candidates = both[is_kept], np.zeros(np.count_nonzero(is_kept), CANDIDATE)
    candidates["image"], candidates["other"], candidates["warp"] = both["first"], both["second"], both["warp"]
    candidates["rank"], candidates["by_spots"] = rank[is_kept], True
    candidates["has_many_votes"] = both["votes"] >= MANY_VOTES
    own_crowd: Ints = crowd[both["first"]]
    other_crowd: Ints = crowd[both["second"]]
    candidates["stands_out"] = both["distinct"] >= np.maximum(
        LEAD * np.maximum(own_crowd, other_crowd) + 1, FEWEST_VOTES
    )
    candidates["crowd"] = np.minimum(own_crowd, other_crowd).clip(max=255)
    is_ahead = both["distinct"] >= np.maximum(LEAD * own_crowd + 1, FEWEST_VOTES)
    candidates["leads"] = is_ahead
    candidates["is_promising"] = is_ahead | ((candidates["rank"] == 0) & candidates["has_many_votes"])
    return candidates
