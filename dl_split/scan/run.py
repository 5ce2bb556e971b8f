"""One run of a command: the caller's options, and a cache that works."""

import sqlite3
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from dl_split.core.options import Options
from dl_split.scan.cache import Cache, cache_file
from dl_split.scan.cache_limit import cache_limit, kept_within
from dl_split.scan.processes import Processes


@dataclass(frozen=True, slots=True)
class Run:
    options: Options
    cache: Cache
    processes: Processes
    trusts_stamps: bool = True
    """Whether a file with a known stamp is taken to have the known content."""


def carry_out[T](work: Callable[[Run], T], options: Options) -> T:
    """Do `work` with the user's cache. If that cache fails, do it again with a temporary one."""
    file, limit = cache_file(), cache_limit()
    try:
        with suppress(OSError):  # SQLite reports a missing folder in turn.
            file.parent.mkdir(parents=True, exist_ok=True)
        with closing(Cache(file)) as usual, kept_within(limit, usual), closing(Processes()) as processes:
            return work(Run(options, usual, processes))
    except sqlite3.DatabaseError as error:
        problem = f"{file}: {error}"
        if not isinstance(error, sqlite3.OperationalError) or "no such" in str(error):
            _remove(file.parent.glob(file.name + "*"))
    with TemporaryDirectory(prefix="dl-split-") as folder:
        try:
            with closing(Cache(Path(folder, file.name), problem)) as temporary, closing(Processes()) as processes:
                return work(Run(options, temporary, processes))
        except sqlite3.OperationalError as error:
            raise OSError(f"Neither the cache nor {folder} can be written: {error}") from None


def _remove(files: Iterable[Path]) -> None:
    for file in files:
        with suppress(OSError):
            file.unlink()
