"""Values of fields, alone or with a class, that test has and train lacks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from dl_split.checks.coverage.facets import SETS, Facet
from dl_split.checks.coverage.model import Gap
from dl_split.checks.population import Entries, Population, union
from dl_split.checks.statistics import FALSE_ALARMS, log_choose
from dl_split.core.columns import Bools, Floats, Ints, gather
from dl_split.core.findings import Finding, finding
from dl_split.core.phrases import argument, count, some
from dl_split.core.splits import TEST, TRAIN, VAL

HELD_OUT, NOT_CHANCE, CHANCE = "held out", "not chance", "may be chance"
_MOST_GAPS = 100


@dataclass(frozen=True, slots=True)
class _Combinations:
    """Values of one facet, each with a class or with none. `entries.names` holds the values."""

    facet: Facet
    entries: Entries
    labels: list[str]
    images: Ints
    groups: Ints
    chances: Floats
    """That a fair draw puts all of a combination's groups outside train; and all of them in test."""
    is_gap: Bools


def find_gaps(population: Population, facets: Sequence[Facet]) -> tuple[tuple[Gap, ...], list[Finding]]:
    if not population.in_train.any() or not facets:
        return (), []
    tables = [table for facet in facets for table in _combinations(population, facet)]
    rarest = _rarest_chance(np.concatenate([table.chances.ravel() for table in tables]))
    candidates = []
    for table in tables:
        chance = np.where(table.groups[:, VAL] > 0, table.chances[0], table.chances[1])
        is_held_out = table.entries.among(population.kept_out).sizes() >= table.images.sum(axis=1)
        causes = np.where(is_held_out, HELD_OUT, np.where(chance <= rarest, NOT_CHANCE, CHANCE))
        candidates += [(str(causes[code]), table, code) for code in np.flatnonzero(table.is_gap).tolist()]
    candidates.sort(key=lambda one: (one[0] == CHANCE, one[0] == HELD_OUT, -one[1].groups[one[2], TEST]))
    gaps, clear = [], []
    for cause, table, code in candidates[:_MOST_GAPS]:
        numbers = int(table.images[code, TEST]), int(table.groups[code, TEST])
        gaps.append(Gap(table.facet.name, table.entries.names[code], table.labels[code], *numbers, cause))
        if cause != CHANCE:
            clear.append((gaps[-1], table.facet, table.entries.rows[table.entries.codes == code]))
    return tuple(gaps), [_finding(population, clear)] if clear else []


def _combinations(population: Population, facet: Facet) -> Iterator[_Combinations]:
    def counted(entries: Entries, labels: list[str], pool: Ints, matters: Bools | bool) -> _Combinations:
        """`pool` gives the groups in each split that a combination's groups were drawn among."""
        images, groups = population.count(entries)
        val, test = pool[:, VAL], pool[:, TEST]
        drawn, places = groups.sum(axis=1), np.array([val + test, test])
        chances = np.exp(log_choose(places, drawn) - log_choose(np.maximum(pool.sum(axis=1), drawn), drawn))
        is_gap = (images[:, TRAIN] == 0) & (images[:, TEST] > 0) & (pool[:, TRAIN] > 0) & matters
        return _Combinations(facet, entries, labels, images, groups, chances, is_gap)

    values, labels = facet.entries, population.labels
    everyone = np.bincount(population.table.split[population.sampled], minlength=3)
    class_groups = population.count(labels)[1]
    # A value that only an untrained class has, as under --train-on, is no gap of its own.
    trainable = population.present.copy()
    is_untrained: Bools = class_groups[labels.codes, TRAIN] == 0
    trainable[labels.rows[is_untrained]] = False
    yield (alone := counted(values.among(trainable), [""] * len(values.names), everyone[None], True))
    if len(labels.names) > 1:
        per_row = np.bincount(labels.rows, minlength=len(population.table))
        at, label_at = gather(np.cumsum(per_row) - per_row, per_row, values.rows)
        pairs, codes = np.unique(values.codes[at] * len(labels.names) + labels.codes[label_at], return_inverse=True)
        value, label = np.divmod(pairs, len(labels.names))
        entries = Entries(values.rows[at], codes, [values.names[code] for code in value.tolist()])
        yield counted(
            entries, [labels.names[code] for code in label.tolist()], class_groups[label], ~alone.is_gap[value]
        )


def _rarest_chance(chances: Floats) -> float:
    """The chance up to which a gap is no accident: all gaps that are as unlikely add up to few false alarms."""
    distinct, repeats = np.unique(chances, return_counts=True)
    return float(distinct[np.cumsum(distinct * repeats) <= FALSE_ALARMS].max(initial=-1))


def _finding(population: Population, clear: list[tuple[Gap, Facet, Ints]]) -> Finding:
    rows = union(rows for _, _, rows in clear)
    named = [f"{gap_name(gap)} ({count(gap.groups, 'group')})" for gap, _, _ in clear]
    fields = [facet.name for _, facet, _ in clear if not facet.is_date]
    balance = "".join(f" with --stratify {argument(name)}" for name in fields[:1] if name != SETS)
    remedy = f"Add such images to train, or draw again{balance}."
    found = finding("coverage-gap", f"test has {some(named)}, which train lacks.", remedy, population.table.path[rows])
    if not fields:
        return replace(found, severity="info", remedy="That makes test like the future, which is often wanted.")
    return population.weighed(found, rows)


def gap_name(gap: Gap) -> str:
    return f"{f'{gap.label} images of ' if gap.label else ''}{gap.field} {gap.value}"
