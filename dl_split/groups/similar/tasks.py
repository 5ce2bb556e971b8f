"""Cutting the search into tasks: for threads where NumPy works on large arrays, and for workers elsewhere."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from dl_split.core.columns import Ints

Task = TypeVar("Task")
Result = TypeVar("Result")

Spread = Callable[[Callable[..., Any], Iterable[tuple[Any, ...]]], Iterator[Any]]
"""Like `starmap`, in the workers."""
MOST_THREADS = 8
"""Each thread holds a batch in memory, and they all share one GIL between NumPy calls."""


def in_threads(work: Callable[[Task], Result], tasks: Iterable[Task], jobs: int) -> Iterator[Result]:
    """Like `map`. Few tasks are started ahead, so results don't pile up and Ctrl-C has little to wait for."""
    jobs = min(jobs, MOST_THREADS)
    if jobs <= 1:
        yield from map(work, tasks)
        return
    with ThreadPoolExecutor(jobs) as pool:
        started: deque[Future[Result]] = deque()
        for task in tasks:
            started.append(pool.submit(work, task))
            if len(started) > 2 * jobs:
                yield started.popleft().result()
        for future in started:
            yield future.result()


def slices(count: int, size: int) -> list[slice]:
    """Cut `range(count)` into tasks. Their size never depends on `jobs`, so results can't either."""
    return [slice(start, start + size) for start in range(0, count, size)]


def bundles(parts: Iterable[Ints], size: int) -> Iterator[list[Ints]]:
    """Small parts together, until they have `size` entries, so that each task is worth sending to a worker."""
    bundle: list[Ints] = []
    for part in parts:
        bundle.append(part)
        if sum(map(len, bundle)) >= size:
            yield bundle
            bundle = []
    if bundle:
        yield bundle
