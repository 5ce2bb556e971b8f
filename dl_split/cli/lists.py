"""Lists of images, in each of their formats."""

import json
import re
from dataclasses import asdict
from itertools import repeat
from typing import Any

import click
from rich.cells import cell_len

import dl_split
from dl_split.cli.streams import write
from dl_split.cli.summaries import link_lines
from dl_split.cli.terminal import show, warn
from dl_split.core.delimited import to_csv
from dl_split.core.paths import on_disk
from dl_split.core.phrases import printable
from dl_split.scan.measured import COUNTED, PROPERTIES

_NUMBERS = {"count", "fold", "confidence", *COUNTED, *PROPERTIES}


def list_form(form: str, null: bool) -> str:
    if null and form not in ("table", "paths"):
        raise click.UsageError(f"-0 prints paths alone, so --format {form} does not apply.")
    return "paths" if null else form


def print_list(result: dl_split.ImageList, form: str, absolute: bool, null: bool) -> None:
    columns, end = result.columns, "\0" if null else "\n"
    if absolute and "path" not in columns:
        raise click.UsageError("--absolute applies to the column path, which is not listed.")
    if absolute:
        columns = columns | {"path": [on_disk(str(result.root), path) for path in columns["path"]]}
    if form == "paths":
        write("".join(value + end for value in next(iter(columns.values()))))
    elif form == "csv":
        write(to_csv(columns))
    elif form == "table":
        write(_aligned(columns))
    else:
        lines = [json.dumps(record) for record in _records(columns, result)]
        write("".join(line + "\n" for line in lines) if form == "jsonl" else "[\n" + ",\n".join(lines) + "\n]\n")
    if result.links and form == "table":
        show(["", *link_lines(result.links)])
    warn(result.findings)


def _aligned(columns: dict[str, list[str]]) -> str:
    """`terminal.columns` would take too long over a hundred thousand rows."""
    padded = []
    for name, values in columns.items():
        cells, joined = [name, *values], "".join(values)
        pad = str.rjust if name in _NUMBERS else str.ljust
        if joined.isascii() and joined.isprintable():
            padded.append(list(map(pad, cells, repeat(max(map(len, cells))))))
        else:
            cells = list(map(printable, cells))
            width = max(map(cell_len, cells))
            padded.append([pad(cell, width + len(cell) - cell_len(cell)) for cell in cells])
    return "\n".join(map(str.rstrip, map("  ".join, zip(*padded, strict=True)))) + "\n"


def _records(columns: dict[str, list[str]], result: dl_split.ImageList) -> list[dict[str, Any]]:
    """One object for each row, with numbers as numbers and, in a group, each image's links."""
    typed = [_as_numbers(values) if name in _NUMBERS else values for name, values in columns.items()]
    records = [dict(zip(columns, row, strict=True)) for row in zip(*typed, strict=True)]
    by_path = dict(zip(result.columns.get("path", ()), records, strict=False))
    for link in result.links:
        for path in {link.first, link.second} & by_path.keys():
            by_path[path].setdefault("links", []).append(asdict(link))
    return records


def _as_numbers(values: list[str]) -> list[Any]:
    """A field may have the name of a numeric column, and hold text."""
    is_numeric = all(re.fullmatch(r"(-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?)?", value) for value in set(values))
    return [json.loads(value or "null") for value in values] if is_numeric else values
