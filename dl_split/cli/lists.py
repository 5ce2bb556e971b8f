"""Printing a list of images in each of `ls`'s formats."""

import json
from itertools import repeat
from typing import Any

import msgspec

from dl_split.api.results import ImageList
from dl_split.cli.streams import write
from dl_split.core.delimited import to_csv
from dl_split.core.paths import on_disk
from dl_split.core.phrases import printable
from dl_split.scan.measured import MEASURED

_NUMBERS = {"count", "fold", *(name for name in MEASURED.names or () if MEASURED[name].kind != "S")}


def print_list(result: ImageList, form: str, absolute: bool, end: str) -> None:
    columns = result.columns
    if absolute and "path" in columns:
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
    if result.findings or result.links:
        from dl_split.cli.terminal import show, warn
        from dl_split.cli.views import link_lines

        if result.links and form == "table":
            show(["", *link_lines(result.links)])
        warn(result.findings)


def _aligned(columns: dict[str, list[str]]) -> str:
    """Rich would take a minute over a hundred thousand rows."""
    padded = []
    for name, values in columns.items():
        cells, joined = [name, *values], "".join(values)
        pad = str.rjust if name in _NUMBERS else str.ljust
        if joined.isascii() and joined.isprintable():
            padded.append(list(map(pad, cells, repeat(max(map(len, cells))))))
        else:
            from rich.cells import cell_len

            cells = list(map(printable, cells))
            width = max(map(cell_len, cells))
            padded.append([pad(cell, width + len(cell) - cell_len(cell)) for cell in cells])
    return "\n".join(map(str.rstrip, map("  ".join, zip(*padded, strict=True)))) + "\n"


def _records(columns: dict[str, list[str]], result: ImageList) -> list[dict[str, Any]]:
    """One object for each row, with numbers as numbers and, in a group, each image's links."""
    typed = [
        [json.loads(v or "null") for v in values] if name in _NUMBERS else values for name, values in columns.items()
    ]
    records = [dict(zip(columns, row, strict=True)) for row in zip(*typed, strict=True)]
    by_path = dict(zip(result.columns.get("path", ()), records, strict=False))
    for link in result.links:
        for path in {link.first, link.second} & by_path.keys():
            by_path[path].setdefault("links", []).append(msgspec.to_builtins(link))
    return records
