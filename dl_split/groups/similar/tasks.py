"""Cutting the search into tasks: for threads where NumPy works on large arrays, and for workers elsewhere."""

from collections.abc import Callable, Iterable, Iterator, Sized
from typing import Any

Spread = Callable[[Callable[..., Any], Iterable[tuple[Any, ...]]], Iterator[Any]]
"""Like `starmap`, in the workers."""


def slices(count: int, size: int) -> list[slice]:
    """Cut `range(count)` into tasks. Their size never depends on `jobs`, so results can't either."""
    return [slice(start, start + size) for start in range(0, count, size)]


def bundles[Part: Sized](parts: Iterable[Part], size: int) -> Iterator[list[Part]]:
    """Small parts together, until they have `size` entries, so that each task is worth sending to a worker."""
    bundle: list[Part] = []
    for part in parts:
        bundle.append(part)
        if sum(map(len, bundle)) >= size:
            yield bundle
            bundle = []
    if bundle:
        yield bundle
