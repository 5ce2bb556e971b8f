"""Calling the API from a command, and printing its result in the form that was asked for."""

from collections.abc import Callable, Iterable
from typing import Any

from dl_split.cli.streams import progress_bar, write
from dl_split.cli.terminal import show, warn

GATE_FAILED = 1


def call[T](function: Callable[..., T], options: dict[str, Any], *arguments: Any) -> T:
    """Call an API function with a progress bar and the options that were given. The config speaks for the others."""
    keywords = {name: value for name, value in options.items() if name not in ("form", "quiet") and value != ()}
    with progress_bar(options["quiet"]) as progress:
        return function(*arguments, **{k: v for k, v in keywords.items() if v is not None}, progress=progress)


def present[T](result: T, options: dict[str, Any], view: Callable[[T], Iterable[str]]) -> None:
    """Print a result as JSON or for the terminal. With `--quiet`, the terminal gets only its warnings."""
    if options["form"] == "json":
        from dl_split.report.json import to_json  # Of no use to a command's --help.

        write(to_json(result) + "\n")
    elif options["quiet"]:
        warn(getattr(result, "findings", ()))
    else:
        show(view(result))
