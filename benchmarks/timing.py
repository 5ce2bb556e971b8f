"""Timing whole processes, with the peak memory of them and their children."""

import os
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryFile
from threading import Event, Thread
from typing import NamedTuple

import psutil

REPEAT_FOR_SECONDS = 2
MOST_REPEATS = 15
FEWEST_REPEATS = int(os.environ.get("RUNS", "3"))


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.3g} s" + (f", {self.megabytes:,.0f} MB" if self.megabytes else "")


class Work(NamedTuple):
    command: Sequence[str | Path]
    prepare: Callable[[], object] = tuple
    """Runs before each time, off the clock."""


def timed(command: Sequence[str | Path], prepare: Callable[[], object] = tuple) -> Timing:
    return in_turn(Work(command, prepare))[0]


def in_turn(*works: Work) -> list[Timing]:
    """The median of three runs, or as many more as fit in two seconds. A drift in speed hits all commands alike."""
    rounds: list[list[Timing]] = []
    while len(rounds) < FEWEST_REPEATS or (
        sum(runs[0].seconds for runs in rounds) < REPEAT_FOR_SECONDS and len(rounds) < MOST_REPEATS
    ):
        rounds.append(list(map(_prepared, works)))
    return [
        Timing(median(run.seconds for run in runs), max(run.megabytes for run in runs))
        for runs in zip(*rounds, strict=True)
    ]


def _prepared(work: Work) -> Timing:
    work.prepare()
    if hasattr(os, "sync"):
        os.sync()
    return once(work.command)


def once(command: Sequence[str | Path]) -> Timing:
    peak, finished = [0], Event()

    def watch(process: psutil.Process) -> None:
        while not finished.wait(0.1):
            with suppress(psutil.Error):
                peak[0] = max(peak[0], sum(p.memory_info().rss for p in (process, *process.children(recursive=True))))

    with TemporaryFile() as output:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=output)
        Thread(target=watch, args=[psutil.Process(process.pid)]).start()
        code = process.wait()
        seconds = time.perf_counter() - start
        finished.set()
        if code:
            output.seek(0)
            raise SystemExit(f"{command} failed:\n{output.read().decode(errors='replace')[-2000:]}")
    return Timing(seconds, peak[0] / 2**20)
