"""`dl-split pick`."""

from typing import Any

import click

import dl_split
from dl_split.cli import options
from dl_split.cli.calling import call
from dl_split.cli.help import GroupedHelp
from dl_split.cli.lists import list_form, print_list


@click.command("pick", cls=GroupedHelp)
@click.argument("target", nargs=-1, type=options.PATH)
@click.option("-n", "--number", metavar="N", type=int, required=True, help="How many images to pick.")
@options.where
@options.predictions
@options.listing
def command(target: tuple[str, ...], absolute: bool, null: bool, **given: Any) -> None:
    """Pick the images most worth labelling.

    TARGET is a split folder, or folders of images. The picks cover the unlabelled images, best first.

    \b
    Example:
      dl-split pick splits -n 50
      dl-split pick new_images -n 50 --predictions predictions.csv --format paths
    """
    form = list_form(given["form"], null)
    print_list(call(dl_split.pick, given, target), form, absolute, null)
