"""Tables about images, in delimited text, JSON or a workbook."""

import io
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from dl_split.core.columns import Ints, join_values
from dl_split.core.delimited import header_name, parse_rows, restore
from dl_split.core.errors import InputError
from dl_split.core.findings import Finding, finding
from dl_split.core.paths import PathMatcher
from dl_split.core.phrases import count, some
from dl_split.core.splits import NOWHERE, split_mentioned, split_named
from dl_split.core.text_files import CodePage, decode, read_bytes
from dl_split.dataset.tables.spelling import in_one_spelling
from dl_split.scan.walk import is_picture_extension

_PATH_NAMES = (
    *("path", "file", "filename", "file_name", "filepath", "file_path", "image", "img", "image_path"),
    *("image_name", "image_id", "name", "id"),
)
_SAMPLE_ROWS = 2000
WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass(frozen=True, slots=True)
class ImageRows:
    """A table whose rows name images."""

    paths: Sequence[str]
    columns: dict[str, list[str]]
    """The other columns: first those that follow the path, then those before it."""
    has_header: bool
    titles: dict[str, str]
    """How the header spells each column."""


def match_rows(table: ImageRows, matcher: PathMatcher, file: Path) -> tuple[Ints, list[Finding]]:
    """Each row's image or -1, and findings on the rows that match no image or several."""
    images = np.full(len(table.paths), -1)
    unmatched: list[str] = []
    ambiguous: list[str] = []
    folder, split = file.parent, split_mentioned(file.stem)
    for row, written in enumerate(table.paths):
        found = matcher.find(written, folder)
        if len(found) > 1 and split != NOWHERE:  # Of namesakes, `val.txt` means the one in `val/`.
            found = [one for one in found if split in map(split_named, matcher.paths[one].split("/")[:-1])] or found
        if len(found) == 1:
            images[row] = found[0]
        else:
            (ambiguous if found else unmatched).append(written or "(no path)")
    findings = [
        finding(code, f"{count(len(rows), 'row')} of {file.name} {problem}: {some(rows)}.", remedy, rows)
        for rows, code, problem, remedy in (
            (unmatched, "row-unmatched", "matched no image", "Mend the paths, or remove the rows."),
            (ambiguous, "row-ambiguous", "matched several images and went unused", "Give more of each path."),
        )
        if rows
    ]
    return images, findings


def read_image_rows(
    file: Path, matcher: PathMatcher, names: Sequence[str] = (), code_page: CodePage | None = None
) -> ImageRows | None:
    """The table in `file`, or None if no row names an image. `names` stands in for a header."""
    data = read_bytes(file)

    def names_image(cell: str) -> bool:
        return bool(matcher.find(cell, file.parent))

    if data.startswith(WORKBOOK_STARTS):
        rows = _sheet_rows(data, file, names_image)
    elif file.suffix.lower() in (".json", ".jsonl", ".ndjson"):
        rows = _json_rows(decode(data, file, code_page), file, names_image)
    else:
        rows = parse_rows(decode(data, file, code_page), file, names_image)
    rows = [[cell.strip() for cell in row] for row in rows]
    names = [header_name(name) for name in names]
    path_at = names.index("path") if "path" in names else _path_column(rows, names_image)
    first = next((at for at, row in enumerate(rows) if any(map(names_image, row[path_at : path_at + 1]))), None)
    if first is None:
        return None
    header, body = _split_header(rows, first, path_at)
    titles = {header_name(title): title for title in header}
    names = names or list(map(header_name, header))
    width = max(len(names), *map(len, body))
    if names and (ragged := next((row for row in body if any(row[len(names) :])), None)):
        raise InputError(
            f"In {file}, the row of {ragged[path_at]} has more cells than there are column names.",
            "Put cells that hold the separator in double quotes, or name every column.",
        )
    cells = list(zip(*(row + [""] * (width - len(row)) for row in body), strict=True))
    columns: dict[str, list[str]] = {}
    for at in (*range(path_at + 1, width), *range(path_at)):
        name = names[at] if at < len(names) and names[at] else f"column{at + 1}"
        if name in columns:
            raise InputError(f"{file} has two columns called '{name}'.", "Rename one of them.")
        if any(cells[at]) or name in names:
            columns[name] = in_one_spelling(restore(cells[at]))
    return ImageRows(restore(cells[path_at], is_path=True), columns, bool(names), titles)


def _path_column(rows: list[list[str]], names_image: Callable[[str], bool]) -> int:
    """The column that names the most images. A running number may match stems too, so a file name wins."""
    sample = rows[:: 1 + len(rows) // _SAMPLE_ROWS]

    def fit(at: int) -> tuple[int, bool]:
        cells = {row[at] for row in sample if len(row) > at}
        named = any(header_name(row[at]) in _PATH_NAMES[:-2] for row in rows[:10] if len(row) > at)
        return sum(1 + _is_file_name(cell) for cell in cells if names_image(cell)), named

    return max(range(max(map(len, sample), default=1)), key=fit)


def _is_file_name(cell: str) -> bool:
    return "." in cell and is_picture_extension(cell.rpartition(".")[2].lower())


def _split_header(rows: list[list[str]], first: int, path_at: int) -> tuple[list[str], list[list[str]]]:
    """The header, if any, and the rows below it. Titles above are dropped, and so are repeated headers."""
    example = rows[first][path_at]

    def is_header(row: list[str]) -> bool:
        cell = row[path_at] if len(row) > path_at else ""
        is_like_a_path = _is_file_name(cell) or re.sub(r"\d+", "", cell) == re.sub(r"\d+", "", example)
        return not is_like_a_path and sum(map(bool, row)) >= min(2, len(rows[first]))

    above = [at for at in range(first) if is_header(rows[at])]
    known = [at for at in above if set(map(header_name, rows[at])) & set(_PATH_NAMES)]
    full = [at for at in above if len(rows[at]) >= sum(map(bool, rows[first]))]
    if not (known or full):
        return [], [row for at, row in enumerate(rows) if at >= first or any(map(_is_file_name, row))]
    header = rows[at := (known or full)[-1]]
    return header, [row for row in rows[at + 1 :] if row != header]


def _sheet_rows(data: bytes, file: Path, names_image: Callable[[str], bool]) -> list[list[str]]:
    """The rows of the sheet that names the most images."""
    from python_calamine import CalamineError, CalamineWorkbook  # Few runs meet a workbook.

    def spelled(cell: object) -> str:
        return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = [book.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in book.sheet_names]
    except CalamineError as error:
        raise InputError(f"{file} is no workbook that can be read: {error}.", "Save the sheet as CSV.") from None
    tables = [[row for row in ([*map(spelled, row)] for row in sheet) if any(row)] for sheet in sheets]
    return max(
        tables, key=lambda rows: len({c for row in rows[:50] for c in row if names_image(c.strip())}), default=[]
    )


def _json_rows(text: str, file: Path, names_image: Callable[[str], bool]) -> list[list[str]]:
    """Rows from a list of records, or from an object keyed by path or by label."""
    if file.suffix.lower() != ".json":
        text = f"[{','.join(filter(str.strip, text.split(chr(10))))}]"
    try:
        content = json.loads(text, parse_float=str, parse_int=str)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file} is not valid JSON: {error}.", "Mend it, or save the table as CSV.") from None
    if isinstance(content, dict):
        content = _records(content, names_image)
    if not isinstance(content, list):
        return []
    records = [record for record in content if isinstance(record, dict)]
    if not records:
        return [list(map(_json_cell, row)) for row in content if isinstance(row, list)]
    keys = list(dict.fromkeys(key for record in records for key in record))
    return [keys, *([_json_cell(record.get(key)) for key in keys] for record in records)]


def _records(content: dict[str, Any], names_image: Callable[[str], bool]) -> list[Any]:
    lists = {key: value for key, value in content.items() if isinstance(value, list)}
    if records := next((value for value in lists.values() if value and isinstance(value[0], dict)), None):
        return records
    if any(isinstance(path, str) and _is_file_name(path) and names_image(path) for v in lists.values() for path in v):
        return [{"path": path, "label": label} for label, paths in lists.items() for path in paths]
    return [{"path": key} | (v if isinstance(v, dict) else {"label": v}) for key, v in content.items()]


def _json_cell(value: Any) -> str:
    if isinstance(value, list):
        return join_values(item for item in value if isinstance(item, str))
    return "" if value is None or isinstance(value, dict) else value if isinstance(value, str) else json.dumps(value)
