"""Keeping more annotations at hand than fit in memory."""

import pickle
from dataclasses import dataclass
from typing import Any

from dl_split.core.spool import Spool

_IN_MEMORY = 300_000


@dataclass(slots=True)
class Shelved[T]:
    spool: Spool
    number: int

    def __reduce__(self) -> tuple[Any, ...]:
        """In a copy, or inside another value on the shelf, it is its value again."""
        return pickle.loads, (self.spool.read(self.number),)


class Shelf:
    """Hands the first values back as they are. The rest wait in a spool, so a change to one is lost."""

    def __init__(self) -> None:
        self._room, self._spool = _IN_MEMORY, Spool()

    def put[T](self, value: T, objects: int = 1) -> T | Shelved[T]:
        self._room -= objects
        return value if self._room >= 0 else Shelved(self._spool, self._spool.add([pickle.dumps(value)]))


def taken[T](kept: T | Shelved[T]) -> T:
    value: T = pickle.loads(kept.spool.read(kept.number)) if isinstance(kept, Shelved) else kept
    return value
