"""Delimited text: reading it as people save it, and writing it so that spreadsheets keep it as text."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

from dl_split.core.errors import InputError

_SAMPLE_ROWS = 200
_PIECE = 2**18
SPREADSHEET_SEPARATORS = (",", ";", "\t", "|")
_ANY_SEPARATOR = (*SPREADSHEET_SEPARATORS, "  ", " ")
_FORMULA_START = ("=", "+", "-", "@", "\t", "\r")
_QUOTED = '",\r\n\\'
_RISKY_START = re.compile("\0[-=+@\t' ]")
_PLAIN = re.compile(r"\w[\w ./-]*")
_PLAIN_NUMBER = re.compile(r"[+-]\d+(\.\d+)?")


def parse_rows(
    text: str, file: Path, recognised: Callable[[str], bool], separators: Sequence[str] = _ANY_SEPARATOR
) -> list[list[str]]:
    """The rows that hold anything, under the separator that sets the most `recognised` cells apart.

    Asking the caller what it expects to see is surer than counting commas, which a title, decimal
    commas or names with spaces all defeat.
    """

    def fit(separator: str) -> int:
        try:
            sample = list(islice(_rows(text[:200_000], separator), _SAMPLE_ROWS))
        except csv.Error:
            return -1
        return sum(1 + (len(row) > 1) for row in sample if any(recognised(cell.strip()) for cell in row))

    try:
        return list(_rows(text, max(separators, key=fit)))
    except csv.Error as error:
        raise InputError(f"{file} is not a readable table: {error}.", "Look for an unclosed quote.") from None


def _rows(text: str, separator: str) -> Iterator[list[str]]:
    if separator == "  ":
        text, separator = re.sub(r"(?m)^ +| +$|( {2,})", lambda gap: "\t" if gap[1] else "", text), "\t"
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline="")  # StringIO takes 4 bytes a letter.
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return (row for row in rows if row and (row[0].strip() or "".join(row).strip()))


def split_plain(data: bytes) -> dict[str, Sequence[str]] | None:
    """The columns of a file as `to_csv` wrote it, if no cell needed care. Parsing makes `ls` 40% slower."""
    signs = (b'"', b"\r", b"\0", b"\\", b"'", b"\n,", b"./", b", ", b"\n ")
    if not data.isascii() or not data.endswith(b"\n") or any(sign in data for sign in signs):
        return None
    start = data.index(b"\n") + 1
    columns: dict[str, list[str]] = {name: [] for name in data[: start - 1].decode().split(",")}
    if "" in columns or (width := len(columns)) != data.count(b",", 0, start) + 1:
        return None
    known: dict[str, str] = {}
    while start < len(data):
        piece = data[start : (start := data.find(b"\n", start + _PIECE) + 1 or len(data))]
        cells = piece.decode().replace("\n", ",").split(",")
        if len(cells) != width * piece.count(b"\n") + 1:
            return None
        for at, column in enumerate(columns.values()):
            own = cells[at:-1:width]
            # Cells that repeat share one string, which saves half the memory.
            do_repeat = own[0] and len(set(own[:200])) < min(len(own), 150)
            column += map(known.setdefault, own, own, strict=True) if do_repeat else own
    return dict(columns)


def header_name(cell: str) -> str:
    """A column's name as dl-split spells it: `File Name` is `file_name`."""
    return re.sub(r"\W+", "_", cell.casefold()).strip("_")


def to_csv(columns: Mapping[str, Sequence[str]], paths: Sequence[str] = ("path",)) -> bytes:
    """UTF-8 CSV in which no cell is a formula. The columns named in `paths` hold paths."""
    cells = [_cells([name, *values], name in paths) for name, values in columns.items()]
    return ("\n".join(map(",".join, zip(*cells, strict=True))) + "\n").encode()


def _cells(values: list[str], is_path: bool) -> list[str]:
    joined = "\0" + "\0".join(values)
    if joined.isascii() and not any(sign in joined for sign in _QUOTED) and not _RISKY_START.search(joined):
        return values
    written = {value: _quote(neutralise(value, is_path)) for value in set(values) if not _PLAIN.fullmatch(value)}
    return [written.get(value, value) for value in values]


def _quote(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"' if re.search('[",\r\n]|^ ', cell) else cell


def neutralise(value: str, is_path: bool = False) -> str:
    """A cell that no spreadsheet runs and that is valid UTF-8. `restore` undoes it."""
    value = re.sub(
        "[\udc80-\udcff]|\\\\(?=x(?:5c|[89a-f][0-9a-f]))", lambda byte: f"\\x{ord(byte[0]) & 0xFF:02x}", value
    )
    if is_path:
        return "./" + value if value.startswith((*_FORMULA_START, " ")) else value
    risky = value.lstrip("'").startswith(_FORMULA_START) and not _PLAIN_NUMBER.fullmatch(value)
    return "'" + value if risky else value


def restore(cells: Sequence[str], is_path: bool = False) -> Sequence[str]:
    """The values that were written as these cells."""
    joined = "\0" + "\0".join(cells)
    if "\\x" not in joined and ("\0./" if is_path else "\0'") not in joined:
        return cells
    return [_restore(cell, is_path) for cell in cells]


def _restore(cell: str, is_path: bool) -> str:
    if is_path:
        cell = cell.removeprefix("./")
    elif cell.lstrip("'").startswith(_FORMULA_START):
        cell = cell.removeprefix("'")
    return re.sub(
        r"\\x(5c|[89a-f][0-9a-f])",
        lambda byte: bytes.fromhex(byte[1]).decode("ascii", "surrogateescape"),
        cell,
    )
