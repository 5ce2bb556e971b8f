"""`dl-split lock`."""

from typing import Any

import click

import dl_split
from dl_split.cli import options
from dl_split.cli.running import call, present


@click.command("lock")
@click.argument("splits", type=options.PATH)
@options.dry_run
@options.formats()
@options.running
def command(splits: str, **given: Any) -> None:
    """Freeze a split folder that a model was trained on.

    Nothing leaves train or val, and there is no redraw. Test images may still move into them.

    \b
    Example:
      dl-split lock splits
    """
    present(call(dl_split.lock, given, splits), given)
