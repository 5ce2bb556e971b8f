"""`dl-split init`."""

from typing import Any

import click

import dl_split
from dl_split.cli import options
from dl_split.cli.calling import call, present
from dl_split.cli.help import GroupedHelp
from dl_split.cli.summaries import outcome
from dl_split.cli.terminal import paragraphs
from dl_split.core.phrases import nearby


@click.command("init", cls=GroupedHelp)
@click.argument("images", nargs=-1, type=options.PATH)
@options.reading
@options.dry_run
@options.formats()
@click.option("--config", metavar="FILE", type=options.PATH, help="The file to write.  [default: dl-split.yaml]")
@options.workers
def command(images: tuple[str, ...], **given: Any) -> None:
    """Write a commented dl-split.yaml that fits these images.

    \b
    Example:
      dl-split init images
    """
    present(call(dl_split.init, given, images), given, view)


def view(result: dl_split.InitResult) -> list[str]:
    written = outcome(result.dry_run, "Wrote", f"{nearby(result.file)}; run `dl-split split` to use it")
    return paragraphs(result.text.splitlines() if result.dry_run else (), [written])
