"""Starting and stopping the worker processes of this machine. They need no `__main__` guard in the caller's script."""

import atexit
import gc
import os
import signal
import sys
import threading
import warnings
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

_ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_LARGEST_FORK = 150_000_000


class Processes:
    """Forks last for one run, since they hold the caller's open files. Fresh processes are kept for the next."""

    def __init__(self) -> None:
        self._starting = threading.Lock()
        self._forks: Any = None
        self._number_of_forks = 0

    def pool(self, jobs: int) -> Any:
        import loky  # Slow to load, and most commands start no worker.

        # It warns if a pool changes size while it is warming up, and then waits, which is all that is needed.
        with self._starting, warnings.catch_warnings(action="ignore"):
            if self._number_of_forks < jobs:
                self.close(wait=True)
                if _may_fork():
                    self._forks, self._number_of_forks = _forked(jobs), jobs
            return self._forks or loky.get_reusable_executor(
                jobs, initializer=_start_worker, initargs=(_lifeline()[0],), env=_ONE_THREAD
            )

    def close(self, wait: bool = False) -> None:
        """Any later task gets new workers."""
        if self._forks:
            self._forks.shutdown(wait)
        self._forks, self._number_of_forks = None, 0


def _may_fork() -> bool:
    """A fork need not load NumPy again. It is safe on Linux with no other thread, and cheap for a small process."""
    if sys.platform != "linux" or threading.active_count() > 1:
        return False
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") < _LARGEST_FORK


def _forked(jobs: int) -> Any:
    from multiprocessing import get_context

    from loky import ProcessPoolExecutor

    return ProcessPoolExecutor(jobs, context=get_context("fork"), initializer=_start_fork, initargs=_lifeline())


@cache
def _lifeline() -> tuple[Any, Any]:
    """A pipe that nothing is ever sent through. It closes when this process dies, however that happens."""
    from multiprocessing import Pipe

    return Pipe(duplex=False)


def _start_fork(lifeline: Any, parents_end: Any) -> None:
    parents_end.close()
    gc.freeze()  # Inherited objects, such as the cache's connection, are the parent's to finalise.
    if os.environ.get("OPENBLAS_NUM_THREADS") != "1":
        from threadpoolctl import threadpool_limits

        threadpool_limits(1)
    _start_worker(lifeline)


def _start_worker(lifeline: Any) -> None:
    def exit_with_parent() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(1)

    atexit.register(os._exit, 0)  # A worker has nothing to save, and the parent waits while it tidies up.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_with_parent, daemon=True).start()
