"""Column types, and the few operations that every layer needs on them."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dl_split.core.text import composed, natural_order

Texts = NDArray[np.object_]
Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]


def texts(values: Iterable[str]) -> Texts:
    return np.fromiter(values, object)


def blank(length: int) -> Texts:
    return np.full(length, "", object)


def ints(values: Iterable[int]) -> Ints:
    return np.fromiter(values, np.int64)


def factorize(column: Texts) -> tuple[Ints, list[str]]:
    """Each row's index into the sorted distinct values, and those values."""
    values = column.tolist()
    distinct = sorted(set(values))
    index = {value: code for code, value in enumerate(distinct)}
    return np.fromiter(map(index.__getitem__, values), np.int64, len(values)), distinct


def per_value(column: Texts, function: Callable[[str], Any], dtype: type = object) -> NDArray[Any]:
    """`function` of every row, called once for each distinct value."""
    values = column.tolist()
    results = {value: function(value) for value in dict.fromkeys(values)}
    return np.fromiter(map(results.__getitem__, values), dtype, len(values))


def first_rows(column: Texts) -> Ints:
    """For each row, the first row with the same value. An empty cell equals no other."""
    rows = np.arange(len(column))
    return np.where(column == "", rows, ints(map(dict[str, int]().setdefault, column.tolist(), count())))


def rows_by_code(codes: NDArray[np.integer]) -> Iterator[Ints]:
    """The rows of each distinct code, in the order of the codes."""
    if len(codes):
        order = np.argsort(codes, kind="stable")
        yield from np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)


def places_in_runs(codes: NDArray[np.integer]) -> Ints:
    """For sorted codes, how many equal ones come before each."""
    return np.arange(len(codes)) - np.searchsorted(codes, codes)


def any_in_group(flags: Bools, group: Ints) -> Bools:
    """For each row, whether any row of its group is flagged."""
    flagged = np.zeros(int(group.max(initial=0)) + 1, bool)
    flagged[group[flags]] = True
    return flagged[group]


def least_in_group(values: Ints, group: Ints, among: Bools, default: int) -> Ints:
    """For each row, the least value that its group has in the rows `among`, or else `default`."""
    none = np.iinfo(np.int64).max
    least = np.full(int(group.max(initial=0)) + 1, none)
    np.minimum.at(least, group[among], values[among])
    return np.where(least == none, default, least)[group]


def join_values(values: Iterable[str]) -> str:
    """Several values as one cell. A `|` or `\\` inside a value is escaped with `\\`."""
    return "|".join(value.replace("\\", "\\\\").replace("|", "\\|") for value in values)


def split_values(cell: str) -> list[str]:
    """The values that `join_values` put in a cell."""
    return [re.sub(r"\\([\\|])", r"\1", value) for value in re.findall(r"(?:\\[\\|]|[^|])+", cell)]


def explode(column: Texts) -> tuple[Ints, Ints, list[str]]:
    """One entry for each value in each cell: its row, its index into the sorted values, and those values."""
    cell_of_row, cells = factorize(column)
    values_of_cell = [split_values(cell) for cell in cells]
    values = sorted({value for cell_values in values_of_cell for value in cell_values})
    index = {value: code for code, value in enumerate(values)}
    codes = ints(index[value] for cell_values in values_of_cell for value in cell_values)
    lengths = ints(map(len, values_of_cell))
    rows, entries = gather(np.cumsum(lengths) - lengths, lengths, cell_of_row)
    return rows, codes[entries], values


def gather(starts: Ints, lengths: Ints, chosen: Ints) -> tuple[Ints, Ints]:
    """The entries of the `chosen` rows of a ragged array, each with its row's position in `chosen`."""
    counts = lengths[chosen]
    positions = np.repeat(np.arange(len(chosen)), counts)
    offsets = starts[chosen] - (np.cumsum(counts) - counts)
    return positions, np.arange(len(positions)) + offsets[positions]


def natural_ranks(column: Texts) -> Ints:
    """Each row's rank under `natural_order`. Equal values share a rank."""
    rank = {value: at for at, value in enumerate(sorted(dict.fromkeys(column.tolist()), key=natural_order))}
    return ints(map(rank.__getitem__, column.tolist()))


def count_values(column: Texts) -> dict[str, int]:
    """How many rows have each value, in a column that may have several in a cell."""
    _, codes, names = explode(column)
    return {names[code]: number for code, number in sorted(Counter(codes.tolist()).items())}


def rows_of_paths(wanted: Texts, paths: Texts) -> Ints:
    """Each wanted path's row, or -1. macOS and git spell one accented name in two ways."""
    row_of = dict(zip(paths.tolist(), range(len(paths)), strict=True))
    rows = ints(row_of.get(path, -1) for path in wanted.tolist())
    if len(unfound := np.flatnonzero(rows < 0)):
        free = {composed(paths[row]): row for row in np.flatnonzero(~np.isin(np.arange(len(paths)), rows)).tolist()}
        rows[unfound] = [free.pop(composed(path), -1) for path in wanted[unfound].tolist()]
    return rows
