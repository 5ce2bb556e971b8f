"""`dl-split lock`."""

from typing import Any

import click

import dl_split
from dl_split.cli import options
from dl_split.cli.calling import call, present
from dl_split.cli.summaries import outcome
from dl_split.core.phrases import count, nearby


@click.command("lock")
@click.argument("splits", type=options.PATH)
@options.dry_run
@options.formats()
@options.root
def command(splits: str, **given: Any) -> None:
    """Freeze a split folder that a model was trained on.

    Nothing leaves train or val, and there is no redraw. Test images may still move into them.

    \b
    Example:
      dl-split lock splits
    """
    present(call(dl_split.lock, given, splits), given, view)


def view(result: dl_split.LockResult) -> list[str]:
    state = "stay in train and val" if result.locked else "may leave train and val again"
    text = f"{nearby(result.folder)}: {count(result.images, 'image')} {state}"
    return [outcome(result.dry_run, "Locked" if result.locked else "Unlocked", text)]
