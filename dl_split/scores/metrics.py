"""The results of a split, of each value of a field, and the worst mistakes."""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np

from dl_split.core.columns import Floats, Ints, Texts, explode, factorize, per_value
from dl_split.core.splits import TEST
from dl_split.core.text import as_number, natural_order
from dl_split.dataset.values import SEVERAL_IN_A_CELL, Values
from dl_split.scores.judging import PARTS, Outcomes
from dl_split.scores.model import ClassScore, Mistake, Slice, SplitScore
from dl_split.scores.rates import mean_rate, rate, rates

_BINS = 5
_MOST_UNBINNED = 10


def split_scores(outcomes: Outcomes, has_anomaly_scores: bool) -> dict[str, SplitScore]:
    """For each split that has predictions."""
    rows = {name: outcomes.split == split for split, name in enumerate(PARTS)}
    return {name: split_score(outcomes.take(one), has_anomaly_scores) for name, one in rows.items() if one.any()}


def split_score(outcomes: Outcomes, has_anomaly_scores: bool = False) -> SplitScore:
    """An image with several labels is right if it is given just those; each counts for its own class."""
    group, images = outcomes.group, len(outcomes)
    rows, codes, names = explode(np.concatenate([outcomes.truth, outcomes.predicted]))
    is_true, rows = rows < images, rows % images
    pairs = rows * len(names) + codes
    recalls, precisions = (
        rates(np.isin(pairs[side], pairs[~side]), group[rows[side]], codes[side], len(names))
        for side in (is_true, ~is_true)
    )
    accuracy = rate(outcomes.is_right, group)
    assert accuracy, "a split that is scored has images"
    weight = 1 / np.bincount(codes[is_true])[codes[is_true]]
    confusion: dict[str, dict[str, int]] = {}
    cells = Counter(zip(outcomes.truth.tolist(), outcomes.predicted.tolist(), strict=True))
    for (truth, predicted), number in sorted(cells.items()):
        confusion.setdefault(truth, {})[predicted] = number
    good, bad = outcomes.is_good, outcomes.is_bad
    return SplitScore(
        accuracy,
        mean_rate([recall for recall in recalls if recall], group[rows[is_true]], weight),
        escapes=rate(~outcomes.called_bad[bad], group[bad]),
        false_rejects=rate(outcomes.called_bad[good], group[good]),
        auroc=_auroc(outcomes.score[good], outcomes.score[bad]) if has_anomaly_scores else None,
        classes=dict(zip(names, map(ClassScore, precisions, recalls, strict=True), strict=True)),
        confusion=confusion,
    )


def all_slices(outcomes: Outcomes, values: Values, fields: list[str], by_verdict: bool) -> Iterator[Slice]:
    """By these fields, by the sets, and by the labels where verdicts were scored in their place."""
    is_label_hidden = by_verdict and (outcomes.truth != values.table.label[outcomes.row]).any()
    for name in dict.fromkeys([*fields, *["label"] * bool(is_label_hidden), *["sets"] * bool(values.table.sets.any())]):
        cells = values.column(name)[outcomes.row]
        cells = cells if name in SEVERAL_IN_A_CELL else _binned(cells)
        entries = explode(cells) if name in SEVERAL_IN_A_CELL else (np.arange(len(cells)), *factorize(cells))
        yield from _slices(outcomes, name, *entries)


def _binned(cells: Texts) -> Texts:
    """Many different numbers become a few ranges that hold about as many images each."""
    numbers = {cell: as_number(cell) for cell in set(cells.tolist()) - {""}}
    if len(numbers) <= _MOST_UNBINNED or None in numbers.values() or any(re.match(r"0\d", cell) for cell in numbers):
        return cells
    values = per_value(cells, lambda cell: numbers.get(cell, np.nan), float)
    known = ~np.isnan(values)
    part = np.searchsorted(np.quantile(values[known], np.arange(1, _BINS) / _BINS), values[known])
    names = {
        one: (cells[known][part == one][values[known][part == one].argsort()][[0, -1]]) for one in set(part.tolist())
    }
    binned = cells.copy()
    binned[known] = [" to ".join(dict.fromkeys(names[one])) for one in part.tolist()]
    return binned


def _slices(outcomes: Outcomes, field: str, rows: Ints, codes: Ints, names: list[str]) -> Iterator[Slice]:
    """Each entry says that a row of `outcomes` has a value, which is an index into `names`."""
    cell, group, cells = codes * len(PARTS) + outcomes.split[rows], outcomes.group[rows], len(names) * len(PARTS)
    good, bad, called_bad = outcomes.is_good[rows], outcomes.is_bad[rows], outcomes.called_bad[rows]
    accuracies = rates(outcomes.is_right[rows], group, cell, cells)
    escapes = rates(~called_bad[bad], group[bad], cell[bad], cells)
    false_rejects = rates(called_bad[good], group[good], cell[good], cells)
    for code in sorted(range(len(names)), key=lambda code: natural_order(names[code].partition(" to ")[0])):
        for at, split in enumerate(PARTS, code * len(PARTS)):
            if accuracy := accuracies[at]:
                yield Slice(field, names[code], split, accuracy, escapes[at], false_rejects[at])


def worst_mistakes(outcomes: Outcomes) -> Iterator[Mistake]:
    """Test before val before train; in each, escapes first, and then those that the model was surest of."""
    wrong = outcomes.take(~outcomes.is_right)
    order = np.lexsort(
        (
            -np.nan_to_num(wrong.sureness),
            ~(wrong.is_bad & ~wrong.called_bad),
            -np.where(wrong.split > TEST, 1.5, wrong.split),
        )
    )
    firsts = np.sort(np.unique(wrong.group[order], return_index=True)[1])
    for row in order[firsts].tolist():
        score = float(wrong.score[row]) if np.isfinite(wrong.score[row]) else None
        yield Mistake(wrong.path[row], PARTS[wrong.split[row]], wrong.truth[row], wrong.predicted[row], score)


def _auroc(good: Floats, bad: Floats) -> float | None:
    if not len(good) or not len(bad):
        return None
    ordered = np.sort(good)
    beaten = np.searchsorted(ordered, bad, side="left").sum() + np.searchsorted(ordered, bad, side="right").sum()
    return float(beaten / (2 * len(good) * len(bad)))
