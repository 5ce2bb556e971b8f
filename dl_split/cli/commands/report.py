"""`dl-split report`."""

from typing import Any

import click

import dl_split
from dl_split.cli import options
from dl_split.cli.running import call


@click.command("report")
@click.argument("target", nargs=-1, type=options.PATH)
@click.option(
    "--against",
    metavar="IMAGES",
    type=options.PATH,
    multiple=True,
    help="Images from the running line: are they represented in train? Repeatable.",
)
@click.option("--html", metavar="FILE", type=options.PATH, help="Also write the report as one HTML file.")
@options.existing_split
@options.reading
@options.formats("terminal", "json", "markdown")
@options.running
def command(target: tuple[str, ...], **given: Any) -> None:
    """Show what the splits cover, and what test can prove.

    TARGET is a split folder, or folders of images, split or not.

    \b
    Example:
      dl-split report splits
      dl-split report splits --against todays_images --html today.html
      dl-split report dataset --format markdown
    """
    from dl_split.cli.report_views import present_report

    present_report(call(dl_split.report_on, given, target), given)
