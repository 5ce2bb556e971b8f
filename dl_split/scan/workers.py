"""Running batches of files in worker processes, on this machine or on a Dask cluster."""

import atexit
import os
import signal
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import contextmanager, suppress
from functools import cache
from itertools import islice
from multiprocessing import Pipe
from typing import Any, TypeVar

from dl_split.core.errors import UsageError
from dl_split.scan.batch import Batch, BatchResult, workers_worth_starting
from dl_split.scan.run import Run
from dl_split.scan.walk import Listing

_ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")


T = TypeVar("T")


class LocalWorkers:
    """Processes that start fresh, as on Windows, yet need no `__main__` guard in the caller's script."""

    crash: type[BaseException] = BrokenExecutor

    def __init__(self, jobs: int) -> None:
        self.jobs = jobs
        self._starting = threading.Lock()

    def submit(self, batch: Batch) -> Future[BatchResult]:
        return self.call(_read_batch, batch)

    def call(self, function: Callable[..., T], *arguments: Any) -> Future[T]:
        try:
            future: Future[T] = self._pool().submit(function, *arguments)
        except BrokenExecutor as crash:  # Another batch has broken the pool this very moment.
            future = Future()
            future.set_exception(crash)
        return future

    def spread(self, function: Callable[..., T], tasks: Iterable[tuple[Any, ...]]) -> Iterator[T]:
        """Like `starmap`. Few tasks are started ahead, so that their arguments don't pile up."""
        started: deque[Future[T]] = deque()
        for arguments in tasks:
            started.append(self.call(function, *arguments))
            if len(started) > 3 * self.jobs:
                yield started.popleft().result()
        for future in started:
            yield future.result()

    def close(self, abandon: bool) -> None:
        if abandon:
            self._pool().shutdown(kill_workers=True)

    def _pool(self) -> Any:
        """The running pool, or a new one if a crash broke it."""
        import loky  # Slow to load, and most commands start no worker.

        # It warns if a pool changes size while it is warming up, and then waits, which is all that is needed.
        with self._starting, warnings.catch_warnings(action="ignore"):
            return loky.get_reusable_executor(
                self.jobs, initializer=_start_worker, initargs=(_lifeline()[0],), env=_ONE_THREAD
            )


class DaskWorkers:
    """The workers of a Dask cluster. They see the image folders, but not this machine's cache."""

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client, KilledWorker
        except ImportError:
            raise UsageError("--scheduler needs Dask.", "Install the extra: dl-split[dask].") from None
        self.crash: type[BaseException] = KilledWorker
        try:
            self._client = Client(address, timeout=10, set_as_default=False)
            self._client.wait_for_workers(1, timeout=60)
        except (OSError, ValueError) as error:
            raise UsageError(
                f"No Dask cluster with workers answers at {address}: {error}",
                "Check the address, as in tcp://host:8786, or leave --scheduler out.",
            ) from None
        self.jobs = sum(self._client.nthreads().values())
        self._executor = self._client.get_executor(pure=False)

    def submit(self, batch: Batch) -> Future[BatchResult]:
        future: Future[BatchResult] = self._executor.submit(_read_batch, batch._replace(cache_file=""))
        return future

    def close(self, abandon: bool) -> None:
        self._client.close()


Workers = LocalWorkers | DaskWorkers


W = TypeVar("W", bound=Workers)


@contextmanager
def abandoned_on_error(workers: W) -> Iterator[W]:
    """An error, or Ctrl-C, does not wait for the work that is under way."""
    try:
        yield workers
    except BaseException:
        workers.close(abandon=True)
        raise
    workers.close(abandon=False)


def warm_up(run: Run, listing: Listing) -> None:
    """For images that were never read, start the workers now, so that they load while this process does."""
    if listing.images and not run.options.scheduler and not run.cache.has_read(listing.root):
        size = sum(size for size, _ in listing.images.values())
        workers = LocalWorkers(workers_worth_starting(len(listing.images), size, run.options.jobs))
        for _ in range(workers.jobs):
            workers.submit(Batch([], [], "", 0))


def run_batches(workers: Workers, batches: Iterable[Batch]) -> Iterator[BatchResult]:
    """Each batch's result as it arrives. A file that crashes its worker comes back as a problem."""
    waiting = iter(batches)
    running: dict[Future[BatchResult], Batch] = {}
    alone: deque[Batch] = deque()

    def top_up() -> bool:
        for batch in islice(waiting, 3 * workers.jobs - len(running)):
            running[workers.submit(batch)] = batch
        return bool(running)

    while top_up():
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            batch = running.pop(future)
            try:
                result = future.result()
            except workers.crash:
                alone.append(batch.only(batch.rows))
            else:
                alone.extend(batch.only([row]) for row in result.too_large_to_share)
                yield result
    while alone:
        batch = alone.popleft()
        try:
            yield workers.submit(batch).result()
        except workers.crash:
            if len(batch.rows) == 1:
                yield BatchResult(problems={batch.rows[0]: "it crashed the decoder"})
            else:
                half = len(batch.rows) // 2
                alone += (batch.only(batch.rows[:half]), batch.only(batch.rows[half:]))


def _read_batch(batch: Batch) -> BatchResult:
    # Imported here so that only the workers pay for loading the decoders.
    from dl_split.scan.reader import read_batch

    return read_batch(batch)


@cache
def _lifeline() -> tuple[Any, Any]:
    """A pipe that nothing is ever sent through. It closes when this process dies, however that happens."""
    return Pipe(duplex=False)


def _start_worker(lifeline: Any) -> None:
    def exit_with_parent() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(1)

    atexit.register(os._exit, 0)  # A worker has nothing to save, and the parent waits while it tidies up.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_with_parent, daemon=True).start()
