"""`dl-split split`."""

from typing import Any

import click

import dl_split
from dl_split.cli import options
from dl_split.cli.calling import call, present
from dl_split.cli.help import GroupedHelp
from dl_split.cli.summaries import numbers, outcome, tally_lines, understanding_lines
from dl_split.cli.terminal import finding_lines, paragraphs, topic
from dl_split.core.phrases import nearby


@click.command("split", cls=GroupedHelp)
@click.argument("images", nargs=-1, type=options.PATH)
@click.option("-o", "--output", "out", metavar="SPLITS", type=options.PATH, help="The split folder.  [default: splits]")
@options.selecting
@options.existing_split
@options.reading
@options.updating
@options.dry_run
@options.formats()
@options.running
def command(images: tuple[str, ...], **given: Any) -> None:
    """Split folders of images into train, val and test.

    Scans IMAGES, reads labels, groups what belongs together, draws, and writes the manifest and the
    report. If the output is a split folder already, it is updated, and old images keep their split.

    \b
    Example:
      dl-split split images -o splits
      dl-split split images --pattern "{object}_{view}_{label}" --ratio 80/10/10
    """
    present(call(dl_split.split, given, images), given, view)


def view(result: dl_split.SplitResult) -> list[str]:
    read = understanding_lines(result.read, result.grouping)
    if result.selection:
        read.append(topic("Options", "; ".join(f"{name} {value}" for name, value in result.selection.items())))
    if not result.drawn:
        read.append(topic("Update", numbers(result.changes) or "no image changed"))
    files = f"{nearby(result.folder)}: manifest.csv, train.csv, val.csv, test.csv, coverage.json, report.html"
    written = outcome(result.dry_run, "Files", files)
    return paragraphs(read, tally_lines(result.tally), finding_lines(result.findings), [written])
