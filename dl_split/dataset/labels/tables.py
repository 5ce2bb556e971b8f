"""Tables about images, in delimited text or JSON, and the labels and fields that they give."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dl_split.core.columns import Texts, blank, join_values, split_values
from dl_split.core.delimited import header_name, parse_rows, restore
from dl_split.core.errors import InputError
from dl_split.core.findings import Finding, finding
from dl_split.core.paths import PathMatcher, relative
from dl_split.core.phrases import count, some
from dl_split.core.text_files import decode, read_bytes
from dl_split.dataset.labels.reading import Reading
from dl_split.dataset.labels.spelling import in_one_spelling
from dl_split.scan.walk import is_picture_extension

_LABEL_NAMES = ("label", "labels", "class", "class_name", "category", "target", "verdict", "result", "klasse")
_PATH_NAMES = (
    *("path", "file", "filename", "file_name", "filepath", "file_path", "image", "img", "image_path"),
    *("image_name", "image_id", "name", "id"),
)
_SAMPLE_ROWS = 2000


@dataclass(frozen=True, slots=True)
class ImageRows:
    """A table whose rows name images."""

    paths: Sequence[str]
    columns: dict[str, list[str]]
    """The other columns: first those that follow the path, then those before it."""
    has_header: bool


def read_table(file: Path, root: Path, paths: Texts, names: Sequence[str]) -> Reading | None:
    """The labels and fields that a table gives these images, or None if no row names one of them."""
    matcher = PathMatcher(root, paths.tolist())
    if (table := read_image_rows(file, matcher, names)) is None:
        return None
    if not table.columns:
        raise InputError(f"{file} lists images but no labels.", "Add a label column after the path.")
    label_name = next((name for name in _LABEL_NAMES if name in table.columns), None)
    if label_name is None and not names:
        label_name = next((name for name in table.columns if name != "object"), None)
    rows_of_image, findings = match_rows(table, matcher, file)
    columns = {name: blank(len(paths)) for name in table.columns}
    contradicted = set()
    for name, cells in table.columns.items():
        for image, rows in rows_of_image.items():
            values = {cells[row] for row in rows} - {""}
            if len(values) == 1:
                columns[name][image] = values.pop()
            elif values and name == "object":
                raise InputError(f"{file} gives {paths[image]} two object ids.", "Keep one row for it.")
            elif values and name == label_name:
                contradicted.add(paths[image])
    if contradicted:
        findings.append(
            finding(
                "contradicting-labels",
                f"{file.name} gives {count(len(contradicted), 'image')} different labels: unlabelled.",
                "Keep one row for each image. Join several labels with |, as in dent|rust.",
                sorted(contradicted),
            )
        )
    label = columns.pop(label_name) if label_name else blank(len(paths))
    tidy = {cell: join_values(sorted({v.strip() for v in split_values(cell)} - {""})) for cell in set(label)}
    label[:] = [tidy[cell] for cell in label]
    which = f"column '{label_name}'" if table.has_header else "the column after the path; --columns names them"
    how = f"the table {file.name} ({which if label_name else 'fields only'})"
    return Reading(str(file), how, label, columns, tuple(findings), (relative(file, root),))


def match_rows(table: ImageRows, matcher: PathMatcher, file: Path) -> tuple[dict[int, list[int]], list[Finding]]:
    """The table's rows for each image, and findings on the rows that match no image or several."""
    rows_of_image = defaultdict(list)
    unmatched: list[str] = []
    ambiguous: list[str] = []
    folder = file.parent
    for row, written in enumerate(table.paths):
        images = matcher.find(written, folder)
        if len(images) == 1:
            rows_of_image[images[0]].append(row)
        else:
            (ambiguous if images else unmatched).append(written or "(no path)")
    findings = [
        finding(code, f"{count(len(rows), 'row')} of {file.name} {problem}: {some(rows)}.", remedy, rows)
        for rows, code, problem, remedy in (
            (unmatched, "row-unmatched", "matched no image", "Mend the paths, or remove the rows."),
            (ambiguous, "row-ambiguous", "matched several images and went unused", "Give more of each path."),
        )
        if rows
    ]
    return rows_of_image, findings


def read_image_rows(file: Path, matcher: PathMatcher, names: Sequence[str] = ()) -> ImageRows | None:
    """The table in `file`, or None if no row names an image. `names` stands in for a header."""
    data = read_bytes(file)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{file} is a workbook.", "Save the sheet as CSV, and name that file.")
    text = decode(data, file)

    def names_image(cell: str) -> bool:
        return bool(matcher.find(cell, file.parent))

    is_json = file.suffix.lower() in (".json", ".jsonl", ".ndjson")
    rows = _json_rows(text, file, names_image) if is_json else parse_rows(text, file, names_image)
    rows = [[cell.strip() for cell in row] for row in rows]
    names = [header_name(name) for name in names]
    path_at = names.index("path") if "path" in names else _path_column(rows, names_image)
    first = next((at for at, row in enumerate(rows) if any(map(names_image, row[path_at : path_at + 1]))), None)
    if first is None:
        return None
    header, body = _split_header(rows, first, path_at)
    names = names or header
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
    return ImageRows(restore(cells[path_at], is_path=True), columns, bool(names))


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
    return list(map(header_name, header)), [row for row in rows[at + 1 :] if row != header]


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
