"""Paths relative to the root, and finding images by the paths that people write."""

import os
import posixpath
import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

from dl_split.core.errors import InputError, UsageError
from dl_split.core.phrases import some

PathLike = str | os.PathLike[str]
_WHOLE_NUMBER = re.compile(r"\d{1,30}(\.0)?")


def absolute(path: PathLike) -> Path:
    """An absolute path that keeps its symlinks, since a data set may be made of them."""
    return Path(os.path.abspath(os.path.expanduser(path)))


def relative(path: Path, start: Path) -> str:
    """`path` from `start` with `/`, or absolute where no relative path exists (another drive)."""
    try:
        return Path(os.path.relpath(path, start)).as_posix()
    except ValueError:
        return path.as_posix()


def on_disk(root: str, path: str) -> str:
    """Where a manifest's path is. Called for every image, where `root / path` would be slow."""
    is_below = path[0] not in "./" and path[1:2] != ":"
    return (
        f"{root.rstrip(os.sep)}{os.sep}{path.replace('/', os.sep)}"
        if is_below
        else os.path.normpath(os.path.join(root, path))
    )


def leads_elsewhere(entry: os.DirEntry[str]) -> bool:
    """Whether this is a symlink or, on Windows, a junction. Their tags share the bit of a "name surrogate"."""
    return entry.is_symlink() or bool(getattr(entry.stat(follow_symlinks=False), "st_reparse_tag", 0) & 0x20000000)


def common_parent(folders: Sequence[Path]) -> Path:
    try:
        return Path(os.path.commonpath(folders))
    except ValueError:
        return folders[0]


def file_name(path: str) -> str:
    return path.rpartition("/")[2]


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def without_extension(path: str) -> str:
    before, dot, extension = path.rpartition(".")
    return before if dot and "/" not in extension else path


def stem(path: str) -> str:
    return without_extension(file_name(path))


def _loosely(path: str) -> str:
    return unicodedata.normalize("NFC", path.strip().replace("\\", "/")).casefold()


class PathMatcher:
    """Finds images by a path in any spelling: with backslashes, in another letter case, from another
    folder or machine, as a bare file name, or without its extension. The closest spelling wins."""

    def __init__(self, root: Path, paths: Sequence[str]) -> None:
        self._root = root
        self._prefix = os.path.join(root, "")
        self.paths = paths
        self._exact = dict(zip(paths, range(len(paths)), strict=True))

    def find(self, written: str, start: Path | None = None) -> list[int]:
        """The rows that `written` may mean. A relative path is also tried from the folder `start`."""
        if (row := self._exact.get(written)) is not None:
            return [row]
        if (row := self._exact.get(written.removeprefix(self._prefix).replace("\\", "/"))) is not None:
            return [row]
        if "://" in written or not self._may_name_an_image(written):
            return self._find_respelled(written, start)
        spelled = posixpath.normpath(written.strip().replace("\\", "/"))
        row = self._exact.get(spelled)
        if row is None and (start not in (None, self._root) or spelled.startswith(("/", "..")) or ":" in spelled):
            row = self._exact.get(relative(absolute((start or self._root) / spelled), self._root))
        if row is not None:
            return [row]
        parts = [part for part in _loosely(spelled).split("/") if part not in ("", ".", "..")]
        rows = self._by_ending(parts, self._with_extension) or self._by_ending(parts, self._without_extension)
        if len(rows) > 1 and start not in (None, self._root):
            below = relative(start or self._root, self._root) + "/"
            return [row for row in rows if self.paths[row].startswith(below)] or rows
        return rows

    def find_each(self, written: Sequence[PathLike]) -> list[int]:
        """The one row for each path that was typed on the command line."""
        rows = []
        for path in (os.fspath(one) for one in written):
            found = self.find(path, Path.cwd())
            if not found:
                piped = " PowerShell pipes other letters as ?, unless $OutputEncoding is UTF-8." * ("?" in path)
                raise InputError(f"No image is called {path}.", f"Spell it as in the manifest or as on disk.{piped}")
            if len(found) > 1:
                choices = some([self.paths[row] for row in found])
                raise UsageError(f"{path} could mean {choices}.", "Give more of its path.")
            rows += found
        return rows

    def _find_respelled(self, written: str, start: Path | None) -> list[int]:
        """A spreadsheet drops the zeros of `007`, and a labelling tool writes a URL."""
        if _WHOLE_NUMBER.fullmatch(written):
            names = self._numbered.get(int(written.partition(".")[0]), ())
            return [row for name in names for row in self.find(name, start)]
        if "%" in written or "?" in written or "://" in written:
            place, _, query = written.rpartition("://")[2].partition("?")
            for plain in map(unquote, (place, *(part.partition("=")[2] for part in query.split("&")))):
                if self._may_name_an_image(plain):
                    return self.find(plain, start) or (self.find(file_name(plain)) if "://" in written else [])
        return []

    @cached_property
    def _numbered(self) -> dict[int, list[str]]:
        names: dict[int, list[str]] = {}
        for name in sorted(name for name in self._names if name.isdecimal()):
            names.setdefault(int(name), []).append(name)
        return names

    def _may_name_an_image(self, written: str) -> bool:
        """A quick test that spares building the indexes for a header or a label."""
        name = file_name(_loosely(written))
        return bool(name) and name in self._names

    @cached_property
    def _names(self) -> set[str]:
        names = set(map(file_name, _loosely("\0".join(self.paths)).split("\0")))
        return names.union(map(without_extension, names))

    @staticmethod
    def _by_ending(parts: list[str], index: _Endings) -> list[int]:
        ending = "/".join(parts)
        if rows := index.whole.get(ending) or index.partial.get(ending):
            return rows
        longer = (index.whole.get("/".join(parts[skip:])) for skip in range(1, len(parts)))
        return next(filter(None, longer), [])

    @cached_property
    def _with_extension(self) -> _Endings:
        return _Endings(self.paths, _loosely)

    @cached_property
    def _without_extension(self) -> _Endings:
        return _Endings(self.paths, lambda path: _loosely(without_extension(path)))


class _Endings:
    """Rows by their whole path, and by each shorter ending of it."""

    def __init__(self, paths: Sequence[str], spell: Callable[[str], str]) -> None:
        self.whole: dict[str, list[int]] = {}
        self.partial: dict[str, list[int]] = {}
        for row, path in enumerate(paths):
            ending = spell(path)
            self.whole.setdefault(ending, []).append(row)
            while ending := ending.partition("/")[2]:
                self.partial.setdefault(ending, []).append(row)
