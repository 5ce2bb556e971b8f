"""Odd images: blank, very dark, blown out, blurred or oddly sized, by the standard of their own data set."""

from collections.abc import Iterator, Sequence

import numpy as np

from dl_split.checks.coverage.model import OddImages
from dl_split.checks.population import Population
from dl_split.core.columns import Bools, Floats, Ints
from dl_split.core.findings import Finding, finding
from dl_split.core.phrases import count

_FEWEST_IMAGES = 8
_FENCE = 3
"""Tukey's, for values that are far out: so many interquartile ranges beyond a quartile."""
_FEWEST_OF_A_KIND = 5


def odd_images(population: Population) -> tuple[OddImages, ...]:
    """Each image is listed under the first kind that fits it, the oddest first."""
    rows, labels = np.flatnonzero(population.present), population.labels
    if len(rows) < _FEWEST_IMAGES:
        return ()
    trait = {name: values[rows] for name, values in population.traits.items()}
    unclipped = 1 - population.measured["blown_out"][rows].astype(np.float64)
    lowness = {
        "very dark": _lowness(trait["brightness"], 3),
        "blown out": _lowness(unclipped, 1.6),
        "oddly sized": np.max([_lowness(trait[name] ** way, 2) for name in ("size", "aspect") for way in (1, -1)], 0),
        "blurred": _lowness(trait["sharpness"], 2),
    }
    is_flat = are_flat(trait["contrast"], trait["brightness"], np.ones(len(rows), bool))
    blank = np.where(is_flat, _lowness(trait["contrast"], 8), 0)

    found, is_listed, class_sizes = [], np.zeros(len(population.table), bool), labels.sizes()
    for kind, how_odd in ({"blank": blank} | lowness).items():
        oddness = np.zeros(len(population.table))
        oddness[rows] = how_odd
        is_odd = (oddness > 1) & ~is_listed
        # What most of a class looks like is its nature, or a shortcut.
        alike = labels.among(is_odd).sizes()
        is_listed |= is_odd
        is_usual: Bools = ((alike >= _FEWEST_OF_A_KIND) & (2 * alike > class_sizes))[labels.codes]
        is_odd[labels.rows[is_usual]] = False
        if len(odd := np.flatnonzero(is_odd)):
            oddest_first: Ints = np.argsort(-oddness[odd], kind="stable")
            found.append(OddImages(kind, tuple(population.table.path[odd][oddest_first])))
    return tuple(found)


def are_flat(contrast: Floats, brightness: Floats, usual: Bools) -> Bools:
    """A dim picture is low in contrast too, but still has some for its brightness."""
    typical = np.median(contrast[usual]) if usual.any() else 0
    return np.asarray((contrast < np.maximum(0.03 * brightness, typical / 50)) & (contrast < max(typical / 4, 0.002)))


def _lowness(values: Floats, factor: float) -> Floats:
    """Above 1 where a value is both far out, and lower than the lower quartile by `factor`."""
    logs = np.log(np.maximum(values, 1e-6))
    if len(known := np.sort(logs[~np.isnan(logs)])) < _FEWEST_IMAGES:
        return np.zeros(len(values))
    low, high = known[len(known) // 4], known[3 * len(known) // 4]
    lowness: Floats = np.nan_to_num((low - logs) / max(_FENCE * (high - low), np.log(factor)))
    return lowness


def odd_findings(odd: Sequence[OddImages]) -> Iterator[Finding]:
    if paths := [path for images in odd for path in images.paths]:
        kinds = ", ".join(f"{len(images.paths):,} {images.kind}" for images in odd)
        yield finding(
            "odd-images",
            f"{count(len(paths), 'odd image')} ({kinds}), such as {paths[0]}.",
            "See them in the HTML report. Drop faulty ones with `dl-split exclude`, or in `dl-split review`.",
            paths,
        )
