"""`dl-split scan`."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import click

import dl_split
from dl_split.cli import options
from dl_split.cli.calling import call, present
from dl_split.cli.help import GroupedHelp
from dl_split.cli.summaries import understanding_lines
from dl_split.cli.terminal import finding_lines, paragraphs, styled, topic
from dl_split.core.phrases import argument, some


@click.command("scan", cls=GroupedHelp)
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
    present(call(dl_split.scan_images, given, images), given, partial(view, images))


def view(images: Sequence[str], result: dl_split.ScanResult) -> list[str]:
    kinds = {"Classes": result.classes, "Formats": result.formats, "Sizes": result.sizes}
    found = [
        topic(name, some([f"{key} ({n:,})" for key, n in counts.items()], 8))
        for name, counts in kinds.items()
        if counts
    ]
    readings = [styled("Other readings", "bold")] if result.readings else []
    for reading in result.readings:
        command_line = " ".join(map(argument, ("dl-split", "split", *images, *reading.options)))
        readings += (styled(f"  If {reading.why}:", "dim"), styled(f"    {command_line}"))
    understood = [*understanding_lines(result.read, result.grouping), *found]
    return paragraphs(understood, finding_lines(result.findings), readings)
