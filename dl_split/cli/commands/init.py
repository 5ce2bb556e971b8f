"""`dl-split init`."""

from typing import Any

import click

import dl_split
from dl_split.cli import options
from dl_split.cli.running import call, present


@click.command("init")
@click.argument("images", nargs=-1, type=options.PATH)
@options.reading
@options.dry_run
@options.formats()
@options.running
def command(images: tuple[str, ...], **given: Any) -> None:
    """Write a commented dl-split.yaml that fits these images.

    \b
    Example:
      dl-split init images
    """
    present(call(dl_split.init, given, images), given)
