"""`dl-split scan`."""

from typing import Any

import click

import dl_split
from dl_split.cli import options
from dl_split.cli.running import call, present


@click.command("scan")
@click.argument("images", nargs=-1, type=options.PATH)
@options.reading
@options.formats()
@options.running
def command(images: tuple[str, ...], **given: Any) -> None:
    """Show what is there and how it is understood.

    Writes nothing but the cache.

    \b
    Example:
      dl-split scan images
    """
    present(call(dl_split.scan_images, given, images), given)
