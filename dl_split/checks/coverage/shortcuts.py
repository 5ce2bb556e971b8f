"""Shortcuts: labels that can be told from something other than the part."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from dl_split.checks.coverage.facets import Facet
from dl_split.checks.coverage.model import Shortcut
from dl_split.checks.coverage.traits import TRAITS
from dl_split.checks.population import Entries, Population
from dl_split.checks.statistics import FALSE_ALARMS, log_chance_of_excess, log_choose
from dl_split.core.columns import Floats, Ints
from dl_split.core.findings import Finding, finding
from dl_split.core.phrases import count, some
from dl_split.dataset.labels.verdicts import words_of
from dl_split.dataset.labels.words import BAD, GOOD

_LEAST_ACCURACY = 0.72
"""Bad parts that all come from one of two equally busy days give 0.75."""
_LEAST_MEASURED_ACCURACY = 0.85
"""Higher, since many classes are a little darker or larger by nature."""
_MOST_CLASSES = 200
_MOST_SHORTCUTS = 50
_LEVELS = 64
_NAMES_A_LABEL = re.compile(r"label|class|categor|defect|fault|damage|anomal|verdict|result|grade|severity", re.I)


@dataclass(frozen=True, slots=True)
class _Clue:
    name: str
    code: Ints
    """For each row: an index into `values`, or -1."""
    values: list[str]
    is_ordered: bool = False
    """If so, `values` are the upper ends of ranges."""


def find_shortcuts(population: Population, facets: Sequence[Facet]) -> tuple[Shortcut, ...]:
    """For each clue, the labels that it gives away; the surest first."""
    labelled = population.sampled & (population.table.label != "")
    targets = [entries.among(labelled) for entries in (population.verdicts, population.labels)]
    targets = [entries for entries in targets if np.count_nonzero(entries.sizes()) > 1]
    if not targets:
        return ()
    clues = [clue for clue in _clues(population, facets, np.flatnonzero(labelled)) if len(clue.values) > 1]
    comparisons = max(len(clues), 1) * sum(min(len(entries.names), _MOST_CLASSES) for entries in targets)
    found: dict[tuple[str, str], Shortcut] = {}
    for clue in clues:
        for entries in targets:
            for shortcut in _shortcuts(clue, entries, np.log(FALSE_ALARMS / comparisons)):
                found.setdefault((shortcut.clue, shortcut.label), shortcut)
    return tuple(sorted(found.values(), key=lambda shortcut: -shortcut.accuracy)[:_MOST_SHORTCUTS])


def _clues(population: Population, facets: Sequence[Facet], rows: Ints) -> Iterator[_Clue]:
    def of_rows(codes: Ints) -> Ints:
        code = np.full(len(population.table), -1)
        code[rows] = codes
        return code

    for facet in facets:
        if not _restates_the_label(population, facet):
            names = facet.entries.names
            code = np.full(len(population.table), len(names))
            code[facet.entries.rows] = facet.entries.codes
            yield _Clue(facet.name, of_rows(code[rows]), [*names, "empty"])
    measured = population.measured
    for name, title in (("format", "file format"), ("mode", "colour mode")):
        words, codes = np.unique(measured[name][rows].astype("S8").view(np.int64), return_inverse=True)
        yield _Clue(title, of_rows(codes), words.view("S8").astype(str).tolist())
    sizes = measured["width"][rows].astype(np.int64) << 32 | measured["height"][rows]
    distinct, codes = np.unique(sizes, return_inverse=True)
    if len(distinct) <= _LEVELS:
        yield _Clue("image size", of_rows(codes), [f"{size >> 32} x {size % 2**32}" for size in distinct.tolist()])
    for name, title in (("size", "image size"), ("brightness", "brightness")):
        values = population.traits[name][rows]
        ordered = np.sort(values)
        ends = np.unique(ordered[np.arange(1, _LEVELS + 1) * (len(values) - 1) // _LEVELS])
        yield _Clue(title, of_rows(np.searchsorted(ends, values)), list(map(TRAITS[name].spell, ends.tolist())), True)


def _restates_the_label(population: Population, facet: Facet) -> bool:
    """As a field called `defect_type` does, or the folders `ok_front` and `def_front`."""
    classes, words = {name.casefold() for name in population.labels.names}, words_of(population.settings)
    values = [value for value in facet.entries.names if not value.isdigit()]
    return bool(
        _NAMES_A_LABEL.search(facet.name)
        or any(value.casefold() in classes for value in values)
        or len({words.within(value) for value in values[:_LEVELS]} & {GOOD, BAD}) == 2
    )


def _shortcuts(clue: _Clue, labels: Entries, log_alarm: float) -> Iterator[Shortcut]:
    """For each class against the rest, the best rule on this clue, if it is both accurate and beyond chance."""
    classes, width = labels.commonest(_MOST_CLASSES), len(clue.values)
    is_pair = len(classes) == 2 and len(labels.rows) == np.count_nonzero(clue.code >= 0)
    if is_pair:  # A rule for one of two classes is a rule for the other, so the rarer speaks for both.
        classes = classes[[np.argmin(labels.sizes()[classes])]]
    position = np.full(len(labels.names), len(classes))
    position[classes] = np.arange(len(classes))
    cells = np.bincount(position[labels.codes] * width + clue.code[labels.rows], minlength=(len(classes) + 1) * width)
    own = cells.reshape(-1, width)[:-1]
    other = np.bincount(clue.code[clue.code >= 0], minlength=width) - own
    size, other_size = own.sum(axis=1, keepdims=True), other.sum(axis=1, keepdims=True)
    lead = own / size - other / np.maximum(other_size, 1)
    if clue.is_ordered:
        running = np.cumsum(lead, axis=1)
        cut = np.abs(running).argmax(axis=1, keepdims=True)
        best = np.take_along_axis(running, cut, axis=1)
        chosen, accuracy = (np.arange(width) <= cut) == (best > 0), (1 + np.abs(best[:, 0])) / 2
        log_rules = np.full(len(classes), np.log(2 * width))
    else:
        chosen, accuracy = lead > 0, _accuracy_on_unseen(own, other)
        log_rules = log_choose(width, chosen.sum(axis=1)) + np.log(width)
    numbers = np.array([(own * chosen).sum(axis=1), size[:, 0], (other * chosen).sum(axis=1), other_size[:, 0]])
    # The best of many rules looks good by luck, so the chance is multiplied by the number of rules like it.
    is_real = log_chance_of_excess(*numbers) + log_rules < log_alarm
    least = _LEAST_MEASURED_ACCURACY if clue.is_ordered else _LEAST_ACCURACY
    for at in np.flatnonzero(is_real & (accuracy >= least)).tolist():
        if clue.is_ordered:
            rule = f"{'up to' if chosen[at, 0] else 'above'} {clue.values[cut[at, 0]]}"
        else:
            rule = some([clue.values[code] for code in np.argsort(-own[at], kind="stable") if chosen[at, code]])
        name, share = labels.names[classes[at]], round(float(accuracy[at]), 4)
        yield Shortcut(name, clue.name, rule, share, *numbers[:, at].tolist())


def _accuracy_on_unseen(own: Ints, other: Ints) -> Floats:
    """The balanced accuracy of going by each value's likelier side, with each group left out of its own vote."""

    def recall(mine: Ints, theirs: Ints) -> Floats:
        size, their_size = (np.maximum(side.sum(axis=1, keepdims=True), 1) for side in (mine, theirs))
        vote = np.sign((mine - 1) * their_size - theirs * (size - 1))
        right: Floats = (mine * (1 + vote) / (2 * size)).sum(axis=1)
        return right

    return (recall(own, other) + recall(other, own)) / 2


def shortcut_findings(shortcuts: Sequence[Shortcut]) -> Iterator[Finding]:
    if not shortcuts:
        return
    first = shortcuts[0]
    others = [f"{one.label} from {one.clue}" for one in shortcuts[1:]]
    yield finding(
        "shortcut",
        f"{first.label} can be told from {first.clue} alone: it is {first.rule} in {first.matching:,} of its"
        f" {count(first.groups, 'group')}, and in {first.other_matching:,} of the other {first.other_groups:,}."
        + (f" Also: {some(others, 2)}." if others else ""),
        "A model may learn that and not the part. Take pictures of every class under the same conditions.",
    )
