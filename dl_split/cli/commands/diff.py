"""`dl-split diff`."""

from collections import Counter
from typing import Any

import click

import dl_split
from dl_split.cli import options
from dl_split.cli.calling import call, present
from dl_split.cli.summaries import change_lines, numbers
from dl_split.cli.terminal import paragraphs, styled, topic
from dl_split.core.phrases import count


@click.command("diff")
@click.argument("first", metavar="A", type=options.PATH)
@click.argument("second", metavar="B", type=options.PATH)
@options.formats()
@options.root
def command(first: str, second: str, **given: Any) -> None:
    """Show what changed between two split folders.

    \b
    Example:
      dl-split diff splits-v1 splits-v2
    """
    present(call(dl_split.diff, given, first, second), given, view)


def view(result: dl_split.DiffResult) -> list[str]:
    parts: list[list[str]] = [
        [topic("Setting", f"{name}: {old} -> {new}") for name, (old, new) in result.settings.items()]
    ]
    kinds = ("moved", "added", "removed", "relabelled", "renamed", "changed")
    if sizes := {kind: len(getattr(result, kind)) for kind in kinds if getattr(result, kind)}:
        moves = Counter(f"{change.before} -> {change.after}" for change in result.moved)
        parts.insert(
            0,
            [topic("Images", numbers(sizes)), *([topic("Moves", numbers(dict(moves.most_common())))] if moves else [])],
        )
    for kind in kinds:
        if changes := getattr(result, kind):
            heading = styled(f"{count(len(changes), 'image')} {kind}", "bold")
            parts.append([heading, *change_lines(changes)])
    return paragraphs(*parts) or ["No differences."]
