"""Raw input and output: progress on stderr, data on stdout, paths from stdin."""

import errno
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import click

from dl_split.core.text_files import decode


def write(text: str | bytes) -> None:
    """Write to stdout as UTF-8, whatever the console's code page. A reader such as `head` may leave early."""
    data = text.encode("utf-8", "surrogateescape") if isinstance(text, str) else text
    try:
        sys.stdout.flush()
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.EINVAL):  # Windows calls a closed pipe invalid.
            raise
        # Python flushes once more on exit, and must then find something to write to.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def with_stdin(paths: Sequence[str]) -> list[str]:
    """The paths, with `-` replaced by those on stdin: one on each line, or separated by NUL."""
    if "-" not in paths:
        return list(paths)
    data = sys.stdin.buffer.read()
    # PowerShell pipes UTF-16, in which NUL bytes separate nothing.
    if b"\0" in data and not data.startswith((b"\xff\xfe", b"\xfe\xff")):
        piped = os.fsdecode(data).split("\0")
    else:
        piped = decode(data, Path("stdin")).replace("\r", "").split("\n")
    if named := [path for path in paths if path != "-"] + [path for path in piped if path.strip()]:
        return named
    # Going on with no paths would mean something else, such as removing a whole set.
    raise click.UsageError("No paths came from stdin.")


@contextmanager
def progress_bar(quiet: bool) -> Iterator[Callable[[str, int, int], None] | None]:
    """A progress bar on stderr, if that is a terminal."""
    if quiet or not sys.stderr.isatty():
        yield None
        return
    with ExitStack() as stack:

        @cache
        def bar() -> Any:
            from rich import console, progress  # Slow to load, and only for terminals.

            columns = (
                progress.TextColumn("{task.description}"),
                progress.BarColumn(),
                progress.TextColumn("{task.fields[done]}"),
            )
            return stack.enter_context(
                progress.Progress(
                    *columns, progress.TimeRemainingColumn(), console=console.Console(stderr=True), transient=True
                )
            )

        tasks: dict[str, Any] = {}

        def show(step: str, done: int, total: int) -> None:
            if step not in tasks:
                for finished in tasks.values():
                    bar().update(finished, visible=False)
                tasks[step] = bar().add_task(step, total=total or None, done="")
            count = f"{done:,} of {total:,}" if total else f"{done:,}" if done else ""
            bar().update(tasks[step], completed=done, done=count, visible=True)

        yield show
