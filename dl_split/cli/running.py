"""Calling the API from a command, and printing its result in the form that was asked for."""

from collections.abc import Callable
from typing import Any, TypeVar

from dl_split.cli.options import given

GATE_FAILED = 1

T = TypeVar("T")


def call(function: Callable[..., T], options: dict[str, Any], *arguments: Any) -> T:
    """Call an API function with the options that were given, and a progress bar."""
    from dl_split.cli.streams import progress_bar

    keywords = {name: value for name, value in given(options).items() if name not in ("form", "quiet")}
    with progress_bar(options["quiet"]) as progress:
        return function(*arguments, **keywords, progress=progress)


def present(result: object, options: dict[str, Any]) -> None:
    """Print a result as JSON or for the terminal. With `--quiet`, the terminal gets only its warnings."""
    if options["form"] == "json":
        from dl_split.cli.streams import write_json

        write_json(result)
        return
    from dl_split.cli.terminal import show, warn
    from dl_split.cli.views import view

    if options["quiet"]:
        warn(getattr(result, "findings", ()))
    else:
        show(view(result))
