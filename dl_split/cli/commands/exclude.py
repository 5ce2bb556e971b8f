"""`dl-split exclude`."""

from typing import Any

import click

import dl_split
from dl_split.cli import options
from dl_split.cli.calling import call, present
from dl_split.cli.help import GroupedHelp
from dl_split.cli.streams import with_stdin
from dl_split.cli.summaries import edit_lines


@click.command("exclude", cls=GroupedHelp)
@click.argument("target", type=options.PATH)
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=options.PATH)
@options.where
@click.option("--reason", metavar="TEXT", help="Why, for whoever reads corrections.csv or the manifest.")
@options.correcting
def command(target: str, paths: tuple[str, ...], **given: Any) -> None:
    """Keep images out of every experiment.

    TARGET is a split folder, or a folder of images. For one experiment alone, use `move --to excluded`.

    \b
    Example:
      dl-split exclude splits line1/p017_top_good.png --reason "hand in the frame"
    """
    present(call(dl_split.exclude, given, target, with_stdin(paths)), given, edit_lines)
