"""`dl-split diff`."""

from typing import Any

import click

import dl_split
from dl_split.cli import options
from dl_split.cli.running import call, present


@click.command("diff")
@click.argument("first", metavar="A", type=options.PATH)
@click.argument("second", metavar="B", type=options.PATH)
@options.formats()
@options.running
def command(first: str, second: str, **given: Any) -> None:
    """Show what changed between two split folders.

    \b
    Example:
      dl-split diff splits-v1 splits-v2
    """
    present(call(dl_split.diff, given, first, second), given)
