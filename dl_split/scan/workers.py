"""Running batches of files in worker processes, on this machine or on a Dask cluster."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import contextmanager
from importlib import import_module
from itertools import islice
from typing import Any

from dl_split.core.errors import UsageError
from dl_split.scan.batch import Batch, BatchResult
from dl_split.scan.processes import Processes


class LocalWorkers:
    crash: type[BaseException] = BrokenExecutor

    def __init__(self, processes: Processes, jobs: int) -> None:
        self._processes, self.jobs = processes, jobs
        self._has_begun = False

    def submit(self, batch: Batch) -> Future[BatchResult]:
        return self.call(_read_batch, batch)

    def call[T](self, function: Callable[..., T], *arguments: Any) -> Future[T]:
        self._has_begun = True
        try:
            future: Future[T] = self._processes.pool(self.jobs).submit(function, *arguments)
        except BrokenExecutor:  # An earlier task has crashed its worker.
            self._processes.close()
            future = self.call(function, *arguments)
        return future

    def load(self, *modules: str) -> None:
        """Have idle workers import what their next tasks need."""
        for _ in range(self.jobs):
            self.call(_import, modules)

    def spread[T](self, function: Callable[..., T], tasks: Iterable[tuple[Any, ...]]) -> Iterator[T]:
        """Like `starmap`. A few tasks start at once, and no more run ahead, so that their arguments don't pile up."""
        submitted = (self.call(function, *arguments) for arguments in tasks)
        started = deque(islice(submitted, 3 * self.jobs))

        def results() -> Iterator[T]:
            while started:
                started.extend(islice(submitted, 1))
                yield started.popleft().result()

        return results()

    def close(self, abandon: bool) -> None:
        if abandon and self._has_begun:
            self._processes.pool(self.jobs).shutdown(kill_workers=True)
            self._processes.close()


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


@contextmanager
def abandoned_on_error[W: Workers](workers: W) -> Iterator[W]:
    """An error, or Ctrl-C, does not wait for the work that is under way."""
    try:
        yield workers
    except BaseException:
        workers.close(abandon=True)
        raise
    workers.close(abandon=False)


def run_batches(workers: Workers, batches: Iterable[Batch], meanwhile: Callable[[], object]) -> Iterator[BatchResult]:
    """Each batch's result as it arrives. A file that crashes its worker comes back as a problem.

    `meanwhile` is called once the workers are busy.
    """
    waiting = iter(batches)
    running: dict[Future[BatchResult], Batch] = {}
    alone: deque[Batch] = deque()

    def top_up() -> bool:
        for batch in islice(waiting, 3 * workers.jobs - len(running)):
            running[workers.submit(batch)] = batch
        return bool(running)

    top_up()
    meanwhile()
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


def _import(modules: tuple[str, ...]) -> None:
    for module in modules:
        import_module(module)


def _read_batch(batch: Batch) -> BatchResult:
    # Imported here so that only the workers pay for loading the decoders.
    from dl_split.scan.reader import read_batch

    return read_batch(batch)
