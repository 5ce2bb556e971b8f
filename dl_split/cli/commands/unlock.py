"""`dl-split unlock`."""

from typing import Any

import click

import dl_split
from dl_split.cli import options
from dl_split.cli.calling import call, present
from dl_split.cli.commands.lock import view


@click.command("unlock")
@click.argument("splits", type=options.PATH)
@options.dry_run
@options.formats()
def command(splits: str, **given: Any) -> None:
    """Let a locked split folder change again.

    \b
    Example:
      dl-split unlock splits
    """
    present(call(dl_split.unlock, given, splits), given, view)
