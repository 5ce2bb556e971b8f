"""Reading and replacing the files of a split folder as one.

New files are written to a hidden folder, which one rename then marks as decided. From that moment the
new state holds: readers prefer the files in it, and the next writer finishes moving them into place.
"""

import os
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile

from dl_split.core.conflicts import has_conflict
from dl_split.core.errors import InputError
from dl_split.core.paths import PathLike, absolute
from dl_split.core.phrases import some
from dl_split.core.writing import sole_writer, write_durably

MANIFEST, RECORD, LINKS, LOCK = "manifest.csv", "split.yaml", "links.csv", "locked.csv"
FINGERPRINTS, USED_CORRECTIONS = "fingerprints.csv", "corrected.csv"
STATE_FILES = (MANIFEST, RECORD, LINKS, LOCK, FINGERPRINTS, USED_CORRECTIONS)
DERIVED_FILES = ("train.csv", "val.csv", "test.csv", "coverage.json", "report.html")

_DRAFT, _DECIDED = ".dl-split-draft", ".dl-split-decided"

Stamps = dict[str, tuple[int, int, int]]


@dataclass(frozen=True, slots=True)
class Snapshot:
    """The state files of a split folder as they were at one moment. A missing file is empty."""

    folder: Path
    files: dict[str, bytes]
    stamps: Stamps

    @property
    def conflicts(self) -> list[str]:
        return [name for name, data in self.files.items() if has_conflict(data)]


def is_split_folder(folder: Path) -> bool:
    return (folder / _DECIDED / RECORD).is_file() or (folder / RECORD).is_file()


def existing_split_folder(named: PathLike) -> Path:
    """The split folder that was named, which must exist."""
    if not is_split_folder(folder := absolute(named)):
        raise InputError(
            f"{folder} is not a split folder: it has no {RECORD}.", "Make one with `dl-split split IMAGES -o FOLDER`."
        )
    return folder


def is_settled(folder: Path) -> bool:
    """Whether the last writer got to move all its files into place."""
    return not (folder / _DECIDED).exists()


def stamps_of(folder: Path, names: tuple[str, ...] = STATE_FILES) -> Stamps:
    """What changes whenever one of these files does, but not when it is moved into place."""
    stamps = {}
    for name in names:
        for file in (folder / _DECIDED / name, folder / name):
            try:
                status = file.stat()
            except FileNotFoundError, NotADirectoryError:
                continue
            if status.st_size:
                stamps[name] = (status.st_size, status.st_mtime_ns, status.st_ino)
            break
    return stamps


def read_current(folder: Path, name: str) -> bytes:
    """A file's bytes in the state that holds now, or none."""
    for file in (folder / _DECIDED / name, folder / name):
        try:
            return file.read_bytes()
        except FileNotFoundError, NotADirectoryError:
            continue
    return b""


def take_snapshot(folder: Path) -> Snapshot:
    while True:
        stamps = stamps_of(folder)
        files = {name: read_current(folder, name) for name in STATE_FILES}
        if stamps_of(folder) == stamps:
            return Snapshot(folder, files, stamps)


def refuse_foreign(folder: Path) -> None:
    """Refuse to start a split folder where it would mingle with other files."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file.", "Name a new or empty folder with -o.")
    names = sorted(name for name in os.listdir(folder) if name[0] != ".") if folder.exists() else []
    if names and not is_split_folder(folder):
        raise InputError(
            f"{folder} is not a split folder, and holds other files: {some(names)}.",
            f"Name a new or empty folder with -o{f', or restore its {RECORD}' if MANIFEST in names else ''}.",
        )


def commit(before: Snapshot, files: Mapping[str, bytes]) -> None:
    """Replace these files, all or none. Empty content removes a file."""
    folder = before.folder
    changed = {name: data for name, data in files.items() if read_current(folder, name) != data}
    if not changed and is_settled(folder):
        return
    with sole_writer(folder):
        _finish(folder)
        changed = {name: data for name, data in files.items() if read_current(folder, name) != data}
        if changed and stamps_of(folder) != before.stamps:
            raise InputError(f"{folder} was changed by someone else meanwhile.", "Run the command again.")
        for name in changed.keys() & set(os.listdir(folder)):
            _refuse_held_open(folder / name)
        as_before = {name: read_current(folder, name) for name in changed}
        try:
            _decide(folder, changed)
        finally:
            _finish_or_undo(folder, as_before)


def refuse_unwritable(folder: Path) -> None:
    """For a command that will write here last, and must not have changed anything else if it cannot."""
    with TemporaryFile(dir=folder):
        if (folder / LOCK).exists():
            _refuse_held_open(folder / LOCK)


def _decide(folder: Path, files: Mapping[str, bytes]) -> None:
    draft, decided = folder / _DRAFT, folder / _DECIDED
    shutil.rmtree(draft, ignore_errors=True)
    try:
        draft.mkdir()
        for name, data in files.items():
            write_durably(draft / name, data)
        if decided.exists():
            shutil.rmtree(decided)
        draft.rename(decided)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _finish_or_undo(folder: Path, as_before: Mapping[str, bytes]) -> None:
    """On Windows, a mere reader keeps a file from being replaced. Then the files that did move go back."""
    try:
        _finish(folder)
    except PermissionError as error:
        waiting = set(os.listdir(folder / _DECIDED))
        _decide(folder, {name: data for name, data in as_before.items() if name not in waiting})
        _finish(folder)
        raise _held_open(folder / os.path.basename(error.filename or "")) from None


def _held_open(file: Path) -> InputError:
    return InputError(f"{file} cannot be replaced.", "Close it in other programs, and check its rights.")


def _refuse_held_open(file: Path) -> None:
    """Windows cannot replace a file that a spreadsheet has open, which must be known before the first is."""
    try:
        file.open("ab").close()
    except PermissionError:
        raise _held_open(file) from None


def _finish(folder: Path) -> None:
    decided = folder / _DECIDED
    if not decided.exists():
        return
    for file in sorted(decided.iterdir()):
        if file.stat().st_size:
            file.replace(folder / file.name)
        else:
            (folder / file.name).unlink(missing_ok=True)
            file.unlink()
    decided.rmdir()
