"""How images vary in each split and class, and where val or test lies outside what train covers."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from dl_split.checks.coverage.model import Drift, Spread
from dl_split.checks.coverage.traits import TRAITS, Trait
from dl_split.checks.population import Entries, Population, union
from dl_split.checks.statistics import FALSE_ALARMS, log_chance_of_excess
from dl_split.core.columns import Bools, Floats, Ints
from dl_split.core.findings import Finding, finding
from dl_split.core.phrases import count, some
from dl_split.core.splits import TRAIN

_MOST_CLASSES = 20
_PERCENTILES = np.array([0.01, 0.25, 0.5, 0.75, 0.99])
_LEAST_SHARE_OUTSIDE = 0.1
_LEAST_SHARE_KNOWN = 0.2
_STEPS = 10_000
_VALUE_BITS = 40


@dataclass(frozen=True, slots=True)
class Sides:
    """Images to compare with those of the first split, class by class. Class 0 stands for all together."""

    classes: Entries
    split: Ints
    splits: Sequence[str]
    tested: Bools
    """The rows that count as evidence: one for each group."""


@dataclass(frozen=True, slots=True)
class Variation:
    spreads: tuple[Spread, ...]
    drifts: tuple[Drift, ...]
    """The most telling first."""
    outside: tuple[Ints, ...]
    """The rows of each drift."""


def variation_of(population: Population) -> Variation:
    labels, everyone = population.labels, np.flatnonzero(population.present)
    classes = Entries(everyone, np.zeros_like(everyone), [""])
    if len(labels.names) > 1:
        rows, codes = np.concatenate([everyone, labels.rows]), np.concatenate([classes.codes, labels.codes + 1])
        classes = Entries(rows, codes, ["", *labels.names])
    # A class that train lacks is another matter, and with --train-on it is meant to look different.
    tested = population.sampled.copy()
    is_untrained: Bools = labels.among(population.in_train).sizes()[labels.codes] == 0
    tested[labels.rows[is_untrained]] = False
    return compare(Sides(classes, population.table.split, population.splits, tested), population.traits)


def compare(sides: Sides, traits: Mapping[str, Floats]) -> Variation:
    names, width = sides.classes.names, len(sides.splits)
    shown = sides.classes.commonest(1 + _MOST_CLASSES).tolist()
    every_cell = sides.classes.codes * width + sides.split[sides.classes.rows]
    spreads: list[Spread] = []
    drifts: list[tuple[Drift, Ints]] = []
    for trait in TRAITS.values():
        rows, cell, values = sides.classes.rows, every_cell, traits[trait.name][sides.classes.rows]
        if not (known := ~np.isnan(values)).all():
            rows, cell, values = rows[known], cell[known], values[known]
        # The few images of a scene in which something happens to stand out say nothing about the part.
        if len(rows) <= _LEAST_SHARE_KNOWN * len(known):
            continue
        sizes, percentiles = _percentiles(cell, values, len(names) * width)
        spreads += [
            Spread(trait.name, names[code], split, int(sizes[at]), tuple(percentiles[at].tolist()))
            for code in shown
            for at, split in enumerate(sides.splits, code * width)
            if sizes[at]
        ]
        drifts += _drifts(sides, trait, rows, cell, values, percentiles[TRAIN::width])
    drifts.sort(key=lambda one: (bool(one[0].label), -round(3 * one[0].outside / one[0].groups)))
    return Variation(tuple(spreads), tuple(drift for drift, _ in drifts), tuple(rows for _, rows in drifts))


def _percentiles(cell: Ints, values: Floats, cells: int) -> tuple[Ints, Floats]:
    """The size and the percentiles of each cell, from one sort of numbers that hold both cell and value."""
    steps = np.rint(values * _STEPS).astype(np.int64)
    lowest = steps.min()
    ordered = np.sort((cell << _VALUE_BITS) + np.minimum(steps - lowest, 2**_VALUE_BITS - 1))
    starts = np.searchsorted(ordered, np.arange(cells + 1) << _VALUE_BITS)
    sizes = np.diff(starts)
    at = np.minimum(starts[:-1, None] + (sizes[:, None] * _PERCENTILES).astype(np.int64), len(ordered) - 1)
    return sizes, np.where(sizes[:, None] > 0, (ordered[at] % 2**_VALUE_BITS + lowest) / _STEPS, np.nan)


def _drifts(
    sides: Sides, trait: Trait, rows: Ints, cell: Ints, values: Floats, in_train: Floats
) -> Iterator[tuple[Drift, Ints]]:
    """Some images of a fair draw lie outside train's range too, so their number is tested against chance."""
    names, width = sides.classes.names, len(sides.splits)
    low, high, margin = in_train[:, 0], in_train[:, -1], trait.margin(in_train[:, 2])
    tested = sides.tested[rows]
    groups = np.bincount(cell[tested], minlength=len(names) * width).reshape(-1, width)
    # Half of the false alarms that are allowed go to all images together, and half to the classes.
    comparisons = 2 * len(TRAITS) * max(width - 1, 1) * 2 * np.where(np.arange(len(names)), len(names), 1)
    for direction, is_outside in (
        (trait.less, values < np.repeat(low - margin, width)[cell]),
        (trait.more, values > np.repeat(high + margin, width)[cell]),
    ):
        outside = np.bincount(cell[tested & is_outside], minlength=groups.size).reshape(-1, width)
        code, split = np.nonzero(outside > _LEAST_SHARE_OUTSIDE * groups)
        chance = log_chance_of_excess(
            outside[code, split], groups[code, split], outside[code, TRAIN], groups[code, TRAIN]
        )
        beyond_chance = chance < np.log(FALSE_ALARMS / comparisons[code])
        # Where a whole split is outside, there is no need to say so of each class.
        beyond_chance &= (code == 0) | ~np.isin(split, split[beyond_chance & (code == 0)])
        outside_rows, outside_cells = (column[is_outside] for column in (rows, cell))
        for one, side in zip(code[beyond_chance].tolist(), split[beyond_chance].tolist(), strict=True):
            numbers, covered = (int(outside[one, side]), int(groups[one, side])), (float(low[one]), float(high[one]))
            drift = Drift(trait.name, names[one], sides.splits[side], direction, *numbers, covered)
            yield drift, outside_rows[outside_cells == one * width + side]


def variation_findings(population: Population, variation: Variation) -> Iterator[Finding]:
    if not variation.drifts:
        return
    first, rows = variation.drifts[0], union(variation.outside)
    trait = TRAITS[first.property]
    others = dict.fromkeys(
        TRAITS[drift.property].title + (f" in {drift.split}" if drift.split != first.split else "")
        for drift in variation.drifts
        if (drift.property, drift.split) != (first.property, first.split)
    )
    message = (
        f"{first.split} is {first.direction} than train: {first.outside:,} of {count(first.groups, 'group')}"
        f"{f' of {first.label}' if first.label else ''} lie outside its {trait.title}"
        f" of {spelled_range(trait, *first.train_range)}.{f' Also: {some(list(others))}.' if others else ''}"
    )
    remedy = "Add such images to train if the model will meet them; otherwise test measures something else."
    yield population.weighed(finding("outside-train", message, remedy, population.table.path[rows]), rows)


def spelled_range(trait: Trait, low: float, high: float) -> str:
    return " to ".join(dict.fromkeys((trait.spell(low), trait.spell(high))))
