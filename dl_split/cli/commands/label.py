"""`dl-split label`."""

from typing import Any

import click

import dl_split
from dl_split.cli import options
from dl_split.cli.calling import call, present
from dl_split.cli.commands.move import view
from dl_split.cli.streams import with_stdin


@click.command("label")
@click.argument("splits", type=options.PATH)
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=options.PATH)
@click.option("--to", metavar="LABEL", required=True, help="The right label.")
@options.where
@options.dry_run
@options.formats()
@options.running
def command(splits: str, to: str, paths: tuple[str, ...], **given: Any) -> None:
    """Correct labels without renaming files.

    The correction survives updates and redraws. Name the images by PATH (- reads stdin) or by --where.

    \b
    Example:
      dl-split label splits --to bad line1/p017_top_good.png
    """
    present(call(dl_split.label, given, splits, to, with_stdin(paths)), given, view)
