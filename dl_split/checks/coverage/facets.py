"""The fields and sets by which images can be told apart, and the counts for each."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from dl_split.checks.coverage.model import Breakdown, Instances
from dl_split.checks.population import Entries, Population
from dl_split.checks.tally import counts_by
from dl_split.core.columns import Texts, factorize, texts
from dl_split.core.summaries import Count
from dl_split.core.text import natural_order

SETS = "set"

_MOST_VALUES = 2000
_MOST_COUNTED = 50
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_DAY_IN_PATH = re.compile(r"(?<![\da-f])(20\d\d)([-_./]?)(0[1-9]|1[0-2])\2(0[1-9]|[12]\d|3[01])(?![\da-f])")


@dataclass(frozen=True, slots=True)
class Facet:
    name: str
    entries: Entries
    is_date: bool = False


def field_facets(population: Population) -> Iterator[Facet]:
    """The fields that sort images into kinds. One that is nearly an id, such as a serial number, does not."""
    groups = int(population.sampled.sum())
    fields = {name: column for name, column in population.table.fields.items() if name != "object"}
    for name, column in (fields | _day_in_paths(population.table.path, fields)).items():
        values = set(column.tolist()) - {""}
        if is_date := bool(values) and all(map(_DAY.match, values)):
            column = texts(value[:10] for value in column.tolist())
            values = {value[:10] for value in values}
        is_counter = len(values) > max(_MOST_COUNTED, groups // 10) and all(map(str.isdigit, values))
        if 0 < len(values) <= min(_MOST_VALUES, max(12, groups // 2)) and not is_counter:
            yield Facet(name, _entries(column).among(population.present), is_date)


def _day_in_paths(paths: Texts, fields: Mapping[str, Texts]) -> dict[str, Texts]:
    """Cameras put the day in folder and file names, and few users write a pattern just to read it."""
    sample = slice(None, None, 1 + len(paths) // 100)
    is_read = any(name.casefold() in ("date", "day") or any(map(_DAY.match, c[sample])) for name, c in fields.items())
    if is_read or 2 * sum(bool(_DAY_IN_PATH.search(path)) for path in paths[sample]) <= len(paths[sample]):
        return {}
    days = map(_DAY_IN_PATH.search, paths.tolist())
    return {"date": texts(f"{day[1]}-{day[3]}-{day[4]}" if day else "" for day in days)}


def _entries(column: Texts) -> Entries:
    rows = np.flatnonzero(column != "")
    return Entries(rows, *factorize(column[rows]))


def folder_facet(population: Population) -> Facet:
    """The sets that are folders. Any other set may be defined by the label or the split, and so prove nothing."""
    sets, paths = population.sets, population.table.path
    first, last = np.full(len(sets.names), len(paths) - 1), np.zeros(len(sets.names), np.int64)
    np.minimum.at(first, sets.codes, sets.rows)
    np.maximum.at(last, sets.codes, sets.rows)
    # Paths are sorted, so the first and the last speak for those between them.
    ends = zip(sets.names, paths[first], paths[last], strict=True)
    is_folder = np.array(
        [one.startswith(f"{name}/") and other.startswith(f"{name}/") for name, one, other in ends], bool
    )
    kept = is_folder[sets.codes]
    return Facet(SETS, Entries(sets.rows[kept], sets.codes[kept], sets.names))


def breakdown(population: Population, facet: Facet) -> Breakdown:
    """Images that do not count towards the sizes are wanted where they are."""
    entries, width = facet.entries, len(population.splits)
    images, groups = population.count(entries)
    wanted = images.astype(np.float64)
    if has_target := population.target is not None:
        code_of = {name: code for code, name in enumerate(entries.names)}
        for row in counts_by(population, *entries):
            wanted[code_of[row.name]] += np.subtract(row.target or row.images, row.images)
    shown = sorted(entries.commonest(_MOST_COUNTED).tolist(), key=lambda code: natural_order(entries.names[code]))
    counts = (
        Count(
            entries.names[code],
            tuple(images[code, :width].tolist()),
            tuple(groups[code, :width].tolist()),
            tuple(wanted[code].round(2).tolist()) if has_target else None,
        )
        for code in shown
    )
    return Breakdown(facet.name, int(images.any(axis=1).sum()), tuple(counts))


def instances_of(population: Population, classes: tuple[Count, ...]) -> Iterator[Instances]:
    """A class's objects are wanted in the same shares as its images."""
    table = population.table
    if not (table.instances != "").any():
        return
    rows, codes, numbers, names = table.label_entries()
    kept = population.counted[rows] & (table.instances[rows] != "")
    totals = np.zeros((len(names), len(population.splits)), np.int64)
    np.add.at(totals, (codes[kept], table.split[rows[kept]]), numbers[kept])
    objects = dict(zip(names, totals.tolist(), strict=True))
    for row in classes:
        if total := sum(objects[row.name]):
            target = row.target and tuple(round(total * images / sum(row.images), 2) for images in row.target)
            yield Instances(row.name, tuple(objects[row.name]), target)
