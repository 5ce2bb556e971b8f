"""`dl-split label`."""

from typing import Any

import click

import dl_split
from dl_split.cli import options
from dl_split.cli.calling import call, present
from dl_split.cli.help import GroupedHelp
from dl_split.cli.streams import with_stdin
from dl_split.cli.summaries import edit_lines


@click.command("label", cls=GroupedHelp)
@click.argument("target", type=options.PATH)
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=options.PATH)
@click.option("--to", metavar="LABEL", help="The right label.")
@click.option(
    "--from", "from_table", metavar="TABLE", type=options.PATH, help="A table of paths and their right labels."
)
@options.where
@options.correcting
def command(target: str, to: str | None, paths: tuple[str, ...], **given: Any) -> None:
    """Correct labels without renaming files.

    TARGET is a split folder, or a folder of images. The correction goes to corrections.csv, and holds in every
    experiment. Name the images by PATH (- reads stdin) or by --where.

    \b
    Example:
      dl-split label splits --to bad line1/p017_top_good.png
      dl-split label splits --from relabelled.csv
    """
    present(call(dl_split.label, given, target, to, with_stdin(paths)), given, edit_lines)
