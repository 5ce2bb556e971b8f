"""Reading one of dl-split's own CSV files, also after a spreadsheet or git has had it."""

from collections.abc import Sequence
from pathlib import Path

from dl_split.core.conflicts import conflict_error, has_conflict
from dl_split.core.delimited import SPREADSHEET_SEPARATORS, parse_rows, restore, split_plain
from dl_split.core.errors import InputError
from dl_split.core.phrases import some
from dl_split.core.text_files import decode

RESTORE = "Restore it from version control. In a manifest, edit only the split column."


_PATH_COLUMNS = ("path", "first", "second", "other")


def read_columns(
    data: bytes, file: Path, required: Sequence[str], optional: Sequence[str] = ()
) -> dict[str, Sequence[str]]:
    """The columns of one of dl-split's own CSV files, by name."""
    if not data:
        raise InputError(f"{file} is missing or empty.", "Restore it from version control.")
    if (
        data.startswith(",".join(required[:2]).encode())
        and (plain := split_plain(data))
        and plain.keys() >= {*required}
    ):
        return plain
    text = decode(data, file)
    if has_conflict(data):
        raise conflict_error(file)
    known = {*required, *optional}
    rows = parse_rows(text, file, lambda cell: cell.casefold() == required[0], SPREADSHEET_SEPARATORS)
    start = next((at for at, row in enumerate(rows[:100]) if required[0] in map(tidy, row)), 0)
    header = [tidy(cell) if tidy(cell) in known else cell.strip() for cell in (rows[start] if rows else [])]
    if lacking := [name for name in required if name not in header]:
        raise InputError(f"{file} lacks the columns {some(lacking, 9)}.", RESTORE)
    if repeated := [name for name in header if name and header.count(name) > 1]:
        raise InputError(f"{file} has two columns called '{repeated[0]}'.", RESTORE)
    body, width = rows[start + 1 :], len(header)
    if set(map(len, body)) - {width}:
        if ragged := next((row for row in body if any(row[width:])), None):
            raise InputError(f"In {file}, the row of {ragged[0]} has more cells than the header.", RESTORE)
        body = [(row + [""] * width)[:width] for row in body]
    cells = zip(*body, strict=True) if body else [()] * width
    return {name: restore(column, name in _PATH_COLUMNS) for name, column in zip(header, cells, strict=True) if name}


def tidy(cell: str) -> str:
    return cell.strip().casefold()
