"""`dl-split update`."""

from typing import Any

import click

import dl_split
from dl_split.cli import options
from dl_split.cli.calling import call, present
from dl_split.cli.commands.split import view
from dl_split.cli.help import GroupedHelp


@click.command("update", cls=GroupedHelp)
@click.argument("splits", type=options.PATH)
@options.updating
@options.selecting
@options.reading
@options.dry_run
@options.formats()
@options.running
def command(splits: str, **given: Any) -> None:
    """Update a split folder from its recorded settings.

    Fails where there is no manifest, so that CI never draws by accident.

    \b
    Example:
      dl-split update splits --new balance
    """
    present(call(dl_split.update, given, splits), given, view)
