"""`dl-split link`."""

from typing import Any

import click

import dl_split
from dl_split.cli import options
from dl_split.cli.calling import call, present
from dl_split.cli.help import GroupedHelp
from dl_split.cli.summaries import edit_lines


@click.command("link", cls=GroupedHelp)
@click.argument("target", type=options.PATH)
@click.argument("first", metavar="A", type=options.PATH)
@click.argument("second", metavar="B", type=options.PATH)
@options.correcting
def command(target: str, first: str, second: str, **given: Any) -> None:
    """Say that two images show one object.

    TARGET is a split folder, or a folder of images. They stay in one group, in every experiment.

    \b
    Example:
      dl-split link splits line1/p017_top_good.png line2/p230_top_good.png
    """
    present(call(dl_split.link, given, target, first, second), given, edit_lines)
