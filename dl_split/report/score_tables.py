"""Scores as tables of text."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from dl_split.report.tables import Table
from dl_split.scores.model import Mistake, Rate, Slice, SplitScore

_WIDEST_MATRIX = 10
_MOST_MISTAKES = 20


def score_tables(
    scores: Mapping[str, SplitScore], by: Sequence[Slice], mistakes: Sequence[Mistake], unit: str
) -> Iterator[Table]:
    yield _overview(scores, unit)
    yield _classes(scores)
    yield _confusion(scores, unit)
    for field, of_field in groupby(by, lambda one: one.field):
        yield _slices(field, list(of_field), unit)
    if mistakes:
        rows = [(m.path, m.split, m.label, m.prediction, "" if m.score is None else f"{m.score:.4g}") for m in mistakes]
        header = ("image", "split", "label", "prediction", "score" if any(row[-1] for row in rows) else "")
        yield Table("Worst mistakes", header, rows, (4,)).first(_MOST_MISTAKES)


def _spelled(rate: Rate | None) -> str:
    return f"{rate.value:.1%} ({100 * rate.low:.0f}-{100 * rate.high:.0f})" if rate else "-"


def _counted(rate: Rate | None) -> str:
    return f"{rate.hits:,} of {rate.images:,}, {_spelled(rate)}" if rate else "-"


def _overview(scores: Mapping[str, SplitScore], unit: str) -> Table:
    each = scores.values()
    rows = [
        (f"{unit}s", *(f"{score.accuracy.images:,}" for score in each)),
        ("groups", *(f"{score.accuracy.groups:,}" for score in each)),
        ("accuracy", *(_spelled(score.accuracy) for score in each)),
        ("balanced accuracy", *(_spelled(score.balanced_accuracy) for score in each)),
        ("escapes", *(_counted(score.escapes) for score in each)),
        ("false rejects", *(_counted(score.false_rejects) for score in each)),
        ("AUROC", *("-" if score.auroc is None else f"{score.auroc:.3f}" for score in each)),
    ]
    note = "In brackets: the 95% interval, counted in groups."
    return Table(
        "Results", ("", *scores), [row for row in rows if set(row[1:]) != {"-"}], range(1, 1 + len(scores)), note
    )


def _classes(scores: Mapping[str, SplitScore]) -> Table:
    """The classes that do worst on the last split come first, since a long table is cut short."""
    last = scores.get("test", list(scores.values())[-1]).classes
    recall = {name: score.recall.value for name, score in last.items() if score.recall}
    names = sorted({name for score in scores.values() for name in score.classes}, key=lambda n: (recall.get(n, 2), n))

    def cells(name: str, measure: str) -> list[str]:
        return [_spelled(getattr(score.classes.get(name), measure, None)) for score in scores.values()]

    rows = [
        row
        for name in names
        for row in ([name, "recall", *cells(name, "recall")], ["", "precision", *cells(name, "precision")])
    ]
    return Table("Classes", ("", "", *scores), rows, range(2, 2 + len(scores)))


def _confusion(scores: Mapping[str, SplitScore], unit: str) -> Table:
    """A matrix for each split, or the commonest confusions where a matrix would be too wide to read."""
    cells = [
        (split, label, predicted, number)
        for split, score in scores.items()
        for label, row in score.confusion.items()
        for predicted, number in row.items()
    ]
    names = sorted({name for _, label, predicted, _ in cells for name in (label, predicted)})
    if len(names) > _WIDEST_MATRIX:
        later_first = list(scores)[::-1]
        wrong = sorted((c for c in cells if c[1] != c[2]), key=lambda cell: (later_first.index(cell[0]), -cell[3]))
        pairs = [(split, label, predicted, f"{number:,}") for split, label, predicted, number in wrong]
        return Table("Confusions", ("split", "label", "prediction", f"{unit}s"), pairs, (3,))
    rows = [
        ["" if at else split, label, *(f"{row.get(name, 0):,}" for name in names)]
        for split, score in scores.items()
        for at, (label, row) in enumerate(score.confusion.items())
    ]
    return Table("Confusion", ("", "label / prediction", *names), rows, range(2, 2 + len(names)))


def _slices(field: str, slices: Sequence[Slice], unit: str) -> Table:
    width = 7 if any(one.escapes or one.false_rejects for one in slices) else 5
    header = ("", "split", f"{unit}s", "groups", "accuracy", "escapes", "false rejects")[:width]
    rows = [
        (
            *(one.value or "(none)", one.split, f"{one.accuracy.images:,}", f"{one.accuracy.groups:,}"),
            *map(_spelled, (one.accuracy, one.escapes, one.false_rejects)),
        )[:width]
        for one in slices
    ]
    return Table(f"By {'set' if field == 'sets' else field}", header, rows, range(2, width))
