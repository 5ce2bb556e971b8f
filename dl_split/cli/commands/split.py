"""`dl-split split`."""

from typing import Any

import click

import dl_split
from dl_split.cli import options
from dl_split.cli.running import call, present


@click.command("split")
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
    present(call(dl_split.split, given, images), given)
