"""`dl-split ls`."""

from typing import Any

import click

import dl_split
from dl_split.cli import options
from dl_split.cli.calling import call
from dl_split.cli.help import GroupedHelp
from dl_split.cli.lists import list_form, print_list


@click.command("ls", cls=GroupedHelp)
@click.argument("target", nargs=-1, type=options.PATH)
@options.where
@click.option("--show", metavar="NAMES", help="The columns to list. For a split folder, --columns says the same.")
@click.option("--sort", metavar="NAMES", help="The columns to sort by. A leading - sorts downwards.")
@click.option("--count-by", metavar="NAMES", help="Count the images for each value of these columns.")
@click.option("--group-of", metavar="PATH", type=options.PATH, help="This image's group, and the links that form it.")
@options.predictions
@options.listing
def command(target: tuple[str, ...], absolute: bool, null: bool, **given: Any) -> None:
    """List or count images.

    TARGET is a split folder, or folders of images.

    \b
    Example:
      dl-split ls splits --where "bad and not trained" --show path,width,brightness --sort brightness
      dl-split ls splits --count-by split,label
      dl-split ls splits --group-of line1/p017_top_bad.png
    """
    if (form := list_form(given["form"], null)) == "paths":
        if given["show"] not in (None, "path") or given["count_by"]:
            raise click.UsageError("Paths are printed alone, so --show and --count-by do not apply.")
        given["show"] = "path"
    print_list(call(dl_split.ls, given, target), form, absolute, null)
