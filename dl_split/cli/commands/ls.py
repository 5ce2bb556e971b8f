"""`dl-split ls`."""

from typing import Any

import click

import dl_split
from dl_split.cli import options
from dl_split.cli.running import call


@click.command("ls")
@click.argument("target", nargs=-1, type=options.PATH)
@options.where
@click.option("--show", metavar="NAMES", help="The columns to list. For a split folder, --columns says the same.")
@click.option("--sort", metavar="NAMES", help="The columns to sort by. A leading - sorts downwards.")
@click.option("--count-by", metavar="NAMES", help="Count the images for each value of these columns.")
@click.option("--group-of", metavar="PATH", type=options.PATH, help="This image's group, and the links that form it.")
@click.option("--absolute", is_flag=True, help="Print absolute paths.")
@click.option("-0", "--null", is_flag=True, help="Print paths that end in NUL, for xargs -0.")
@options.reading
@options.formats("table", "paths", "csv", "json", "jsonl")
@options.running
def command(target: tuple[str, ...], absolute: bool, null: bool, **given: Any) -> None:
    """List or count images.

    TARGET is a split folder, or folders of images.

    \b
    Example:
      dl-split ls splits --where "bad and not trained" --show path,width,brightness --sort brightness
      dl-split ls splits --count-by split,label
      dl-split ls splits --group-of line1/p017_top_bad.png
    """
    from dl_split.cli.lists import print_list

    form = "paths" if null else given["form"]
    if form == "paths":
        given["show"] = "path"
    print_list(call(dl_split.ls, given, target), form, absolute, end="\0" if null else "\n")
