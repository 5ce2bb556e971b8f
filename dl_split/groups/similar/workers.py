"""Threads for the search. NumPy releases the GIL, so they run side by side."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import numpy as np

Task = TypeVar("Task")
Result = TypeVar("Result")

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


def keep_freed_memory() -> None:
    """Stop glibc from handing every batch's arrays back to the system, only to fault them in again.

    It keeps twice the largest block that has been freed. This one is never touched, so it costs nothing.
    """
    np.empty(30 * 2**20, np.uint8)


def slices(count: int, size: int) -> list[slice]:
    """Cut `range(count)` into tasks. Their size never depends on `jobs`, so results can't either."""
    return [slice(start, start + size) for start in range(0, count, size)]
