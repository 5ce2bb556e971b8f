"""Threads, for work that is done outside the interpreter's lock."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

MOST_THREADS = 8
"""Each thread holds a batch in memory, and they all share the lock between their calls."""


def in_threads[Task, Result](work: Callable[[Task], Result], tasks: Iterable[Task], jobs: int) -> Iterator[Result]:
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
