"""The disposable record of what was measured, so that no content is decoded twice."""

import hashlib
import os
import sqlite3
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import PIL
from platformdirs import user_cache_path

from dl_split.core.paths import absolute

# No write-ahead log: it needs shared memory, and the cache may lie on a share.
_SCHEMA = """
PRAGMA journal_mode = TRUNCATE;
PRAGMA synchronous = NORMAL;
PRAGMA cache_size = -131072;
BEGIN;
CREATE TABLE IF NOT EXISTS pictures (
    id INTEGER PRIMARY KEY, sha256 TEXT UNIQUE, measured BLOB, mask_values TEXT
);
CREATE TABLE IF NOT EXISTS signatures (id INTEGER PRIMARY KEY, value BLOB);
CREATE TABLE IF NOT EXISTS spots (id INTEGER PRIMARY KEY, value BLOB);
CREATE TABLE IF NOT EXISTS thumbnails (id INTEGER PRIMARY KEY, value BLOB);
CREATE TABLE IF NOT EXISTS files (
    root BLOB, path BLOB, stamp INTEGER, picture INTEGER, PRIMARY KEY (root, path)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS roots (root BLOB PRIMARY KEY, used REAL);
CREATE TABLE IF NOT EXISTS results (folder BLOB PRIMARY KEY, inputs TEXT, result BLOB);
COMMIT;
"""
_PER_QUERY = 900
_LONG_QUESTION = 80_000


class CachedPicture(NamedTuple):
    sha256: str
    measured: bytes
    mask_values: str
    signature: bytes
    spots: bytes
    thumbnail: bytes


class Cache:
    """Pictures by their content, files by their stamp, and each split folder's latest result."""

    def __init__(self, file: Path, problem: str = "") -> None:
        self.file = file
        self.problem = problem
        """Why the usual cache is not in use, if it is not."""
        self._in_use: set[bytes] = set()
        self._database = sqlite3.connect(file, timeout=60, check_same_thread=False)
        try:
            if not file.stat().st_size:
                self._database.executescript("PRAGMA page_size = 16384; PRAGMA auto_vacuum = FULL")
            self._database.executescript(_SCHEMA)
        except sqlite3.Error:
            self.close()
            raise

    def close(self) -> None:
        self._database.close()

    def files(self, root: Path) -> Iterator[tuple[bytes, int, int]]:
        """The path, stamp and picture id of each file that was read under `root`."""
        query = "SELECT path, stamp, picture FROM files WHERE root = ?"
        return self._database.execute(query, [os.fsencode(root)])

    def use(self, root: Path) -> None:
        """Note that the images under `root` are still needed. A repeated run need not write for that."""
        key, now = os.fsencode(root), time.time()
        self._in_use.add(key)
        if not self._database.execute("SELECT 1 FROM roots WHERE root = ? AND used > ?", [key, now - 3600]).fetchall():
            with self._database as database:
                database.execute("INSERT OR REPLACE INTO roots VALUES (?, ?)", [key, now])

    def shrink_to(self, limit: int) -> None:
        """Forget what no file holds any more, and then the data sets that were used longest ago, but none in use."""
        roots = [root for (root,) in self._database.execute("SELECT root FROM roots ORDER BY used").fetchall()]
        idle = [root for root in roots if root not in self._in_use]
        if self.file.stat().st_size > limit and (idle or self._database.total_changes):
            self._forget_unheld()
        while idle and self.file.stat().st_size > limit:
            with self._database as database:
                database.execute("DELETE FROM files WHERE root = ?", idle[:1])
                database.execute("DELETE FROM roots WHERE root = ?", [idle.pop(0)])
            self._forget_unheld()

    def _forget_unheld(self) -> None:
        with self._database as database:
            for table in ("pictures", "signatures", "spots", "thumbnails"):
                gone = database.execute(f"DELETE FROM {table} WHERE id NOT IN (SELECT picture FROM files)").rowcount
            if gone:
                database.execute("DELETE FROM results")

    def forget_results(self) -> None:
        with self._database as database:
            database.execute("DELETE FROM results")

    def store(self, root: Path, files: Sequence[tuple[str, int, str]], pictures: Sequence[CachedPicture]) -> list[int]:
        """Record pictures, and files as (path, stamp, hash). Returns each file's picture id."""
        with self._database as database:
            ids = self._insert(pictures)
            ids |= self.ids([sha256 for _, _, sha256 in files if sha256 not in ids])
            key = os.fsencode(root)
            database.executemany(
                "INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?)",
                [(key, os.fsencode(path), stamp, ids[sha256]) for path, stamp, sha256 in files],
            )
        return [ids[sha256] for _, _, sha256 in files]

    def store_pictures(self, pictures: Sequence[CachedPicture]) -> dict[str, int]:
        """Record pictures that no file holds, which are the first to be forgotten. Returns their ids."""
        with self._database:
            return self._insert(pictures)

    def _insert(self, pictures: Sequence[CachedPicture]) -> dict[str, int]:
        self._database.executemany(
            "INSERT OR IGNORE INTO pictures (sha256, measured, mask_values) VALUES (?, ?, ?)",
            [picture[:3] for picture in pictures],
        )
        ids = self.ids([picture.sha256 for picture in pictures])
        for table, values in (
            ("signatures", [(ids[picture.sha256], picture.signature) for picture in pictures]),
            ("spots", [(ids[picture.sha256], picture.spots) for picture in pictures if picture.spots]),
            ("thumbnails", [(ids[picture.sha256], picture.thumbnail) for picture in pictures]),
        ):
            self._database.executemany(f"INSERT OR IGNORE INTO {table} VALUES (?, ?)", values)
        return ids

    def ids(self, hashes: Sequence[str]) -> dict[str, int]:
        """The picture id of each of these contents that the cache has."""
        return dict(_select(self._database, "SELECT sha256, id FROM pictures WHERE sha256", hashes))

    def pictures(self, ids: Sequence[int]) -> Iterator[tuple[int, str, bytes, str]]:
        """The id, hash, measured record and mask values of these pictures, in any order."""
        return _select(self._database, "SELECT id, sha256, measured, mask_values FROM pictures WHERE id", ids)

    def signatures(self, ids: Sequence[int]) -> Iterator[tuple[int, bytes]]:
        return _select(self._database, "SELECT id, value FROM signatures WHERE id", ids)

    def spots(self, ids: Sequence[int]) -> Iterator[tuple[int, bytes]]:
        """Of those pictures that have any."""
        return _select(self._database, "SELECT id, value FROM spots WHERE id", ids)

    def recall(self, folder: Path, inputs: str) -> bytes | None:
        """The result that was remembered for a split folder, if its inputs are the same."""
        query = "SELECT result FROM results WHERE folder = ? AND inputs = ?"
        return next((row[0] for row in self._database.execute(query, [os.fsencode(folder), inputs])), None)

    def remember(self, folder: Path, inputs: str, result: bytes) -> None:
        with self._database as database:
            database.execute("INSERT OR REPLACE INTO results VALUES (?, ?, ?)", [os.fsencode(folder), inputs, result])

    def looked_up(self, name: str, keys: bytes, look_up: Callable[[], bytes]) -> bytes:
        """The answer to the last long question of this name is kept, since the next command is likely to ask it too."""
        if len(keys) < _LONG_QUESTION:
            return look_up()
        place, inputs = Path("\0" + name), hashlib.sha256(keys).hexdigest()
        if (answer := self.recall(place, inputs)) is None:
            self.remember(place, inputs, answer := look_up())
        return answer


def stored_thumbnails(cache_file: Path, ids: Sequence[int]) -> list[bytes]:
    """The thumbnails of these pictures. Any thread or process may call this."""
    with closing(sqlite3.connect(cache_file, timeout=60)) as database:
        found = dict(_select(database, "SELECT id, value FROM thumbnails WHERE id", ids))
    return [found[picture] for picture in ids]


def known_contents(cache_file: str, hashes: Sequence[str]) -> set[str]:
    """Those of these contents that the cache has."""
    if not cache_file:
        return set()
    with closing(sqlite3.connect(cache_file, timeout=60)) as database:
        return {row[0] for row in _select(database, "SELECT sha256 FROM pictures WHERE sha256", hashes)}


def _select(database: sqlite3.Connection, query: str, keys: Sequence[Any]) -> Iterator[Any]:
    for start in range(0, len(keys), _PER_QUERY):
        some = keys[start : start + _PER_QUERY]
        yield from database.execute(f"{query} IN ({','.join('?' * len(some))})", some).fetchall()


def cache_file() -> Path:
    named = os.environ.get("DL_SPLIT_CACHE_DIR")
    folder = absolute(named) if named else user_cache_path("dl-split", appauthor=False)
    return folder / f"scan-{code_version(Path(__file__).parent)}.sqlite"


@cache
def code_version(package: Path) -> str:
    """What is cached holds only for the code that made it, so that code is part of its name."""
    checksum = zlib.crc32(PIL.__version__.encode())
    for module in sorted(package.rglob("*.py")):
        checksum = zlib.crc32(module.read_bytes(), checksum)
    return f"{checksum:08x}"
