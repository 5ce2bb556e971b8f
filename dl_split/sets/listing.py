"""Images as columns of text: sorted, or counted by their values."""

from collections import Counter
from collections.abc import Callable
from itertools import product

import numpy as np

from dl_split.core.columns import Ints, Texts, count_values, natural_ranks, split_values, texts
from dl_split.core.errors import UsageError, suggest
from dl_split.core.summaries import SetSummary
from dl_split.core.text import natural_order
from dl_split.dataset.values import SEVERAL_IN_A_CELL, Values
from dl_split.sets.selector import Selector


def listed(values: Values, rows: Ints, show: list[str], sort: list[str]) -> dict[str, list[str]]:
    """The columns `show`, or the usual ones. A name in `sort` that starts with `-` sorts downwards."""
    rows = _in_order(rows, sort, lambda name: values.column(values.checked(name, "--sort")))
    names = [values.checked(name, "--show") for name in show] or _default_columns(values)
    return {name: values.column(name)[rows].tolist() for name in names}


def counted(values: Values, rows: Ints, by: list[str], sort: list[str]) -> dict[str, list[str]]:
    """The columns `by`, and a `count` of the images with each combination of their values."""
    names = [values.checked(name, "--count-by") for name in by]
    counts = count_rows(values, rows, names)
    columns = {name: [cells[at] for cells in counts] for at, name in enumerate(names)}
    columns = {"count_field" if name == "count" else name: cells for name, cells in columns.items()}
    columns["count"] = list(map(str, counts.values()))

    def column(name: str) -> Texts:
        if (cells := {known.casefold(): cells for known, cells in columns.items()}.get(name.casefold())) is None:
            raise UsageError(f"--sort names '{name}', which is not among the counted columns.", suggest(name, columns))
        return texts(cells)

    order = _in_order(np.arange(len(counts)), sort, column)
    return {name: texts(cells)[order].tolist() for name, cells in columns.items()}


def _in_order(rows: Ints, sort: list[str], column: Callable[[str], Texts]) -> Ints:
    for name in reversed(sort):
        ranks = natural_ranks(column(name.lstrip("-"))[rows])
        rows = rows[np.argsort(-ranks if name.startswith("-") else ranks, kind="stable")]
    return rows


def count_rows(values: Values, rows: Ints | slice, names: list[str]) -> dict[tuple[str, ...], int]:
    """How many images have each combination of values. One with several labels or sets counts under each."""
    counts: Counter[tuple[str, ...]] = Counter()
    for cells, number in Counter(zip(*(values.column(name)[rows].tolist() for name in names), strict=True)).items():
        choices = [
            split_values(cell) or [""] if name in SEVERAL_IN_A_CELL else [cell]
            for name, cell in zip(names, cells, strict=True)
        ]
        counts.update(dict.fromkeys(product(*choices), number))
    return {cells: counts[cells] for cells in sorted(counts, key=lambda cells: list(map(natural_order, cells)))}


def _default_columns(values: Values) -> list[str]:
    optional = ("split", "label", "verdict", "group", "sets", "fold", "note")
    return ["path", *(name for name in optional if values.column(name).any()), *values.table.fields]


def set_summaries(selector: Selector) -> tuple[SetSummary, ...]:
    summaries = []
    for name, definition in selector.sets.definitions.items():
        try:
            labels = selector.values.table.label[selector.members(name)]
        except UsageError:  # `membership` reports why the set does not fit these images.
            summaries.append(SetSummary(name, str(definition)))
        else:
            summaries.append(SetSummary(name, str(definition), len(labels), count_values(labels)))
    return tuple(summaries)
