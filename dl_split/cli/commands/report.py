"""`dl-split report`."""

from collections.abc import Iterable
from typing import Any

import click

import dl_split
from dl_split.cli import options
from dl_split.cli.calling import call, present
from dl_split.cli.help import GroupedHelp
from dl_split.cli.streams import write
from dl_split.cli.summaries import table_lines
from dl_split.cli.terminal import finding_lines, paragraphs, topic
from dl_split.core.phrases import nearby
from dl_split.report.markdown import to_markdown
from dl_split.report.tables import Table, tally_table


@click.command("report", cls=GroupedHelp)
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
    result = call(dl_split.report_on, given, target)
    if given["form"] == "markdown":
        title = f"dl-split report {result.target.name}"
        write(to_markdown(title, [result.summary], result.findings, _report_tables(result)) + "\n")
    else:
        present(result, given, view)


def view(result: dl_split.ReportResult) -> list[str]:
    ending = [topic("Summary", result.summary), *([topic("File", nearby(result.html))] if result.html else [])]
    return paragraphs(*map(table_lines, _report_tables(result)), finding_lines(result.findings), ending)


def _report_tables(result: dl_split.ReportResult) -> Iterable[Table]:
    from dl_split.report.coverage_tables import coverage_tables  # It loads NumPy, which --help can do without.

    return tally_table(result.tally, result.coverage.splits), *coverage_tables(result.coverage, result.against)
