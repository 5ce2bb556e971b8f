"""`dl-split move`."""

from typing import Any

import click

import dl_split
from dl_split.cli import options
from dl_split.cli.calling import call, present
from dl_split.cli.streams import with_stdin
from dl_split.cli.summaries import edit_lines


@click.command("move")
@click.argument("splits", type=options.PATH)
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=options.PATH)
@click.option("--to", metavar="SPLIT", required=True, help="train, val, test or excluded.")
@options.where
@options.dry_run
@options.formats()
@options.files
@options.root
@options.workers
def command(splits: str, to: str, paths: tuple[str, ...], **given: Any) -> None:
    """Move images, with their groups, to another split.

    Name them by PATH (- reads paths from stdin) or by --where. --to excluded drops just those images.

    \b
    Example:
      dl-split move splits --to train line1/p017_top_bad.png
      dl-split move splits --to test --where "line = 2 and bad"
    """
    present(call(dl_split.move, given, splits, to, with_stdin(paths)), given, edit_lines)
