"""What an export remembers about the files that it wrote, so that it never touches any other."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from dl_split.core.delimited import to_csv
from dl_split.core.errors import InputError
from dl_split.core.own_tables import read_columns
from dl_split.core.text_files import with_unix_line_ends
from dl_split.core.writing import replace_file
from dl_split.scan.walk import EXPORT_MARKER

LEDGER = f"{EXPORT_MARKER}/files.csv"
SET_ASIDE = f"{EXPORT_MARKER}/set-aside"
UNFINISHED = "__unfinished__"
"""Holds the export while it is written. Hugging Face, which looks for splits at any depth, skips such names."""
FOLDER = "folder"
"""The recipe of a folder."""

TEXT = "text"
"""The recipe of a file whose bytes are in the plan."""
_COLUMNS = ("path", "image", "recipe", "sha256", "content", "stamp")
_HEADER = ",".join(_COLUMNS).encode() + b"\n"
_PIECE_BYTES, _PIECE_ROWS = 2**20, 4096


class Entry(NamedTuple):
    image: str
    recipe: str
    sha256: str
    """As in the plan: of the source."""
    content: str = ""
    """For a variant, the hash of the file itself."""
    stamp: str = ""
    """Empty until the file is known to be complete."""

    @property
    def own_hash(self) -> str:
        return self.content or self.sha256


Ledger = dict[str, Entry]
Row = tuple[str, ...]
"""A path, and the cells of its entry."""


def is_export(folder: Path) -> bool:
    return (folder / EXPORT_MARKER).is_dir()


def is_finished(folder: Path) -> bool:
    return (folder / LEDGER).is_file() and not os.path.lexists(folder / UNFINISHED)


def read_ledger(folder: Path) -> Iterator[tuple[str, Entry]]:
    """Piece by piece, unless a spreadsheet has saved it in a way of its own."""
    with suppress(FileNotFoundError, NotADirectoryError), (folder / LEDGER).open("rb") as stream:
        header = stream.readline()
        while rows := stream.read(_PIECE_BYTES if header == _HEADER else -1):
            while (line := stream.readline()) and (rows := rows + line).count(b'"') % 2:
                pass  # A name holds a line break.
            yield from _parsed(header + rows, folder)


def _parsed(data: bytes, folder: Path) -> Iterator[tuple[str, Entry]]:
    remedy = "Export to a new folder, and remove this one."
    try:
        columns = read_columns(data, folder / LEDGER, _COLUMNS)
    except InputError as error:
        raise InputError(error.cause, remedy) from None
    # Files on this list get deleted, so an edit must not be able to point it outside the export.
    steps = "/".join(["", *columns["path"], ""]).replace(os.sep, "/")
    if columns["path"] and ("/../" in steps or "//" in steps or (os.name == "nt" and ":" in steps)):
        raise InputError(f"{folder / LEDGER} names a path outside the export.", remedy)
    return zip(columns["path"], map(Entry, *(columns[name] for name in _COLUMNS[1:]), strict=True), strict=True)


def write_ledger(folder: Path, rows: Iterator[Row]) -> None:
    for abandoned in (folder / EXPORT_MARKER).glob(".files.csv.*"):
        abandoned.unlink()
    pieces = iter(lambda: dict(zip(_COLUMNS, zip(*islice(rows, _PIECE_ROWS), strict=True), strict=False)), {})
    replace_file(folder / LEDGER, chain([_HEADER], (to_csv(columns).removeprefix(_HEADER) for columns in pieces)))


def stamp_of(status: os.stat_result) -> str:
    """A change of time that no tool can undo shows that a file has to be hashed again."""
    return f"{status.st_size}:{status.st_mtime_ns:x}:{status.st_ctime_ns:x}"


def hash_of(file: str | Path, recipe: str = "") -> str:
    """Nothing for what cannot be read. The line ends of a text do not count."""
    try:
        with open(file, "rb") as stream:
            if recipe == TEXT:
                return hashlib.sha256(with_unix_line_ends(stream.read())).hexdigest()
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError:
        return ""
