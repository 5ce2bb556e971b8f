"""Keeping the cache's folder within its size, without taking anything from a run that is under way."""

import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from dl_split.core.errors import UsageError
from dl_split.scan.cache import Cache

_VARIABLE, _DEFAULT = "DL_SPLIT_CACHE_SIZE", "10 GB"
_UNITS = {"k": 1e3, "m": 1e6, "g": 1e9, "t": 1e12}


def cache_limit() -> int:
    """In bytes."""
    text = os.environ.get(_VARIABLE) or _DEFAULT
    if not (size := re.fullmatch(r"\s*(\d+(?:[.,]\d{1,2})?)\s*([kmgt])i?b?\s*", text, re.IGNORECASE)):
        raise UsageError(f"{_VARIABLE}={text} is not a size.", "Give a number and a unit, such as 500MB or 20GB.")
    return round(float(size[1].replace(",", ".")) * _UNITS[size[2].lower()])


@contextmanager
def kept_within(limit: int, cache: Cache) -> Iterator[Cache]:
    """Each run holds a read lock on an empty database. The last one to finish makes room."""
    with closing(sqlite3.connect(cache.file.with_name("runs.lock"), timeout=600, isolation_level=None)) as runs:
        runs.executescript("BEGIN; SELECT 1 FROM sqlite_master;")
        yield cache
        with suppress(OSError, sqlite3.OperationalError):  # The work is done, and a later run will try again.
            files = {file: file.stat() for file in cache.file.parent.glob("scan-*.sqlite*")}
            if (total := sum(status.st_size for status in files.values())) > limit:
                runs.rollback()
                runs.executescript("PRAGMA busy_timeout = 0; BEGIN EXCLUSIVE;")
                for file in sorted(files, key=lambda file: files[file].st_mtime):
                    if total > limit and not file.name.startswith(cache.file.name):  # Another version's.
                        file.unlink()
                        total -= files[file].st_size
                cache.shrink_to(limit)
