"""Whether images from the running line are represented in train.

An image is represented if train has one that is as close to it as train's own groups are to each other,
both in its measured properties and in its layout.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from dl_split.checks.coverage.model import Comparison, Stranger
from dl_split.checks.coverage.traits import TRAITS, trait_values
from dl_split.checks.coverage.variation import Sides, compare
from dl_split.checks.population import Entries, Population, some_of, union
from dl_split.checks.statistics import FALSE_ALARMS, log_chance_of_excess
from dl_split.core.columns import Bools, Floats, Ints, first_rows
from dl_split.core.errors import ImpossibleRequestError, InputError
from dl_split.core.findings import Finding, finding
from dl_split.core.phrases import count, some
from dl_split.core.settings import Settings
from dl_split.core.table import ImageTable
from dl_split.dataset.corrections.file import Corrections
from dl_split.dataset.read import read_dataset
from dl_split.scan.pictures import Pictures
from dl_split.scan.run import Run

RUNTIME = "runtime"

_MOST_OF_TRAIN = 5000
_FEWEST_GROUPS = 5
_AT_ONCE = 1000
_LEAST_SHARE = 0.05
_LEAST_DISTANCE = 0.25


@dataclass(frozen=True, slots=True)
class Against:
    """Readable images from the running line, and how they compare with train."""

    table: ImageTable
    pictures: Pictures
    comparison: Comparison


def compare_with_train(run: Run, population: Population, folders: Sequence[Path]) -> tuple[Against, list[Finding]]:
    # Images from the line have no labels yet, and need not be named like the others.
    settings = Settings(labels="none", object=("none",), max_pixels=population.settings.max_pixels)
    dataset = read_dataset(run, folders, settings, corrections=Corrections())
    if not len(rows := np.flatnonzero(dataset.pictures.readable)):
        raise InputError(f"No image in {some(list(map(str, folders)))} can be read.", "Give --against other images.")
    table, pictures = dataset.table.take(rows), dataset.pictures.take(rows)
    comparison, findings = _compared(population, table, pictures)
    return Against(table, pictures, comparison), [*findings, *(f for f in dataset.findings if f.code == "unreadable")]


def _compared(population: Population, runtime: ImageTable, pictures: Pictures) -> tuple[Comparison, list[Finding]]:
    """Copies among the runtime images count once as evidence."""
    if (groups := int((population.in_train & population.sampled).sum())) < _FEWEST_GROUPS:
        raise ImpossibleRequestError(
            f"train has {count(groups, 'group')}, too few to tell what is usual for it.",
            f"--against needs at least {_FEWEST_GROUPS}. Add images of other objects.",
        )
    assert runtime.measured is not None
    train, images = some_of(np.flatnonzero(population.in_train), _MOST_OF_TRAIN), len(runtime)
    group = population.group[train]
    is_train = np.arange(len(train) + images) < len(train)
    tested = np.concatenate([_firsts(group), first_rows(runtime.sha256) == np.arange(images)])
    traits = trait_values(np.concatenate([population.measured[train], runtime.measured]), is_train)

    properties = _standardised(traits, is_train)
    layouts = [_layouts(population.pictures, train), _layouts(pictures, np.arange(images))]
    by_properties, by_layout = _novelty(properties, group), _novelty(np.concatenate(layouts), group)
    is_layout = by_layout[0] > by_properties[0]
    novelty, nearest = (np.where(is_layout, *pair) for pair in zip(by_layout, by_properties, strict=True))

    everyone = np.arange(len(is_train))
    sides = Sides(Entries(everyone, everyone * 0, [""]), np.where(is_train, 0, 1), ("train", RUNTIME), tested)
    variation = compare(sides, traits)
    is_strange = novelty > 1
    is_strange[union(variation.outside)] = True

    def stranger(row: int) -> Stranger:
        near = int(nearest[row])
        steps = properties[row] - properties[near]
        trait = list(TRAITS.values())[np.abs(steps).argmax()]
        reason = "other content" if is_layout[row] else trait.more if steps[np.abs(steps).argmax()] > 0 else trait.less
        paths = runtime.path[row - len(train)], population.table.path[int(train[near])]
        return Stranger(*paths, round(float(novelty[row]), 2), reason if is_strange[row] else "represented")

    ranked = len(train) + np.lexsort((-novelty[~is_train], ~is_strange[~is_train]))
    comparison = Comparison(
        images,
        len(train),
        int(is_strange[~is_train].sum()),
        round(float(is_strange[is_train].mean() * images), 1),
        tuple(map(stranger, ranked.tolist())),
        tuple(spread for spread in variation.spreads if spread.split == RUNTIME),
        variation.drifts,
    )
    evidence = [int(np.sum(rows & tested & side)) for side in (~is_train, is_train) for rows in (is_strange, True)]
    is_beyond_chance = bool(variation.drifts) or log_chance_of_excess(*evidence) < np.log(FALSE_ALARMS)
    if not is_beyond_chance or comparison.unrepresented < _LEAST_SHARE * images:
        return comparison, []
    return comparison, [_finding(comparison, runtime.path[ranked[: comparison.unrepresented] - len(train)].tolist())]


def _firsts(group: Ints) -> Bools:
    is_first = np.zeros(len(group), bool)
    is_first[np.unique(group, return_index=True)[1]] = True
    return is_first


def _standardised(traits: Mapping[str, Floats], is_train: Bools) -> NDArray[np.float32]:
    """A column for each trait, in units of its spread in train. An undefined value counts as the usual one."""
    columns = np.zeros((len(is_train), len(traits)), np.float32)
    for at, (name, values) in enumerate(traits.items()):
        if len(known := values[is_train & ~np.isnan(values)]) >= _FEWEST_GROUPS:
            low, usual, high = np.quantile(known, (0.02, 0.5, 0.98))
            spread = np.maximum((high - low) / 4, TRAITS[name].margin(np.asarray(usual)))
            columns[:, at] = np.nan_to_num((values - usual) / spread)
    return columns


def _layouts(pictures: Pictures, rows: Ints) -> NDArray[np.float32]:
    """Where each picture is light and dark, whatever its exposure."""
    parts = []
    for start in range(0, len(rows), _AT_ONCE):
        loaded = pictures.thumbnails(rows[start : start + _AT_ONCE])
        coarse = np.array([one.colour for one in loaded], np.float32).mean(axis=3).reshape(len(loaded), -1)
        coarse -= coarse.mean(axis=1, keepdims=True)
        # The noise of a picture that is nearly flat is not blown up into a layout.
        parts.append(coarse / np.maximum(np.linalg.norm(coarse, axis=1, keepdims=True), 16))
    return np.concatenate(parts)


def _novelty(points: NDArray[np.float32], group: Ints) -> tuple[Floats, Ints]:
    """Each point's distance from train, of which 1 is the most that is usual, and its nearest point there.

    Train's points come first, each with its group, and are measured against the other groups.
    """
    train = points[: len(group)]
    nearest, lengths = np.zeros(len(points), np.int64), np.square(train).sum(axis=1)
    for start in range(0, len(points), _AT_ONCE):
        further = lengths - 2 * points[start : start + _AT_ONCE] @ train.T
        own = group[start : start + _AT_ONCE]
        further[: len(own)][own[:, None] == group] = np.inf
        nearest[start : start + _AT_ONCE] = further.argmin(axis=1)
    distance = np.linalg.norm(points - train[nearest], axis=1).astype(np.float64)
    return distance / max(1.15 * np.quantile(distance[: len(group)], 0.98), _LEAST_DISTANCE), nearest


def _finding(comparison: Comparison, paths: list[str]) -> Finding:
    strangers = comparison.least_represented[: comparison.unrepresented]
    reasons = [drift.direction for drift in comparison.drifts] or [one.reason for one in strangers]
    return finding(
        "not-represented",
        f"{comparison.unrepresented:,} of {count(comparison.images, 'runtime image')} are unlike train"
        f" ({some(list(dict.fromkeys(reasons)))}), such as {paths[0]}.",
        "Label some of them and add them to train, or find out what changed on the line.",
        paths,
    )
