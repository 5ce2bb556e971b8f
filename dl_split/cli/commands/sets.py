"""`dl-split sets`."""

from typing import Any

import click

import dl_split
from dl_split.cli import options
from dl_split.cli.calling import call, present
from dl_split.cli.help import GroupedHelp
from dl_split.cli.streams import with_stdin
from dl_split.cli.summaries import numbers, outcome
from dl_split.cli.terminal import columns, finding_lines, paragraphs
from dl_split.core.phrases import nearby

_paths = click.argument("paths", metavar="[PATH]...", nargs=-1, type=options.PATH)
_changing = options.together(options.dry_run, options.formats(), options.files)


@click.group("sets")
def command() -> None:
    """Define and list named sets, in sets.yaml.

    \b
    Example:
      dl-split sets add "Line 1" --where "folder glob 'line1/*'"
      dl-split split images --from-set "Line 1" --train-percent 50
    """


@command.command("add")
@click.argument("name")
@_paths
@options.where
@_changing
def add(name: str, paths: tuple[str, ...], **given: Any) -> None:
    """Define a set by a filter, or add images to it.

    A PATH of - reads paths from stdin.

    \b
    Example:
      dl-split sets add "Bad parts" --where bad
      dl-split sets add Golden line1/p017_top_good.png
    """
    present(call(dl_split.add_set, given, name, with_stdin(paths)), given, view)


@command.command("build", cls=GroupedHelp)
@click.argument("images", nargs=-1, type=options.PATH)
@click.option("--by", metavar="FIELDS", required=True, help="The fields whose values make the sets.")
@options.reading
@options.dry_run
@options.formats()
@options.running
def build(images: tuple[str, ...], **given: Any) -> None:
    """Define one set for each value of a field.

    \b
    Example:
      dl-split sets build images --by line,date --pattern "{line}/{date}/*"
    """
    present(call(dl_split.build_sets, given, images), given, view)


@command.command("remove")
@click.argument("name")
@_paths
@_changing
def remove(name: str, paths: tuple[str, ...], **given: Any) -> None:
    """Remove a set, or just some images from it.

    \b
    Example:
      dl-split sets remove Golden line1/p017_top_good.png
    """
    present(call(dl_split.remove_set, given, name, with_stdin(paths)), given, view)


@command.command("rename")
@click.argument("old")
@click.argument("new")
@_changing
def rename(old: str, new: str, **given: Any) -> None:
    """Rename a set, also where other sets refer to it.

    \b
    Example:
      dl-split sets rename Golden "Golden samples"
    """
    present(call(dl_split.rename_set, given, old, new), given, view)


@command.command("list", cls=GroupedHelp)
@click.argument("target", nargs=-1, type=options.PATH)
@options.reading
@options.formats()
@options.running
def list_sets(target: tuple[str, ...], **given: Any) -> None:
    """Show the sets, with their sizes and labels in TARGET.

    \b
    Example:
      dl-split sets list splits
    """
    present(call(dl_split.list_sets, given, target), given, view)


def view(result: dl_split.SetsResult) -> list[str]:
    if any(one.images is not None for one in result.sets):
        rows = [
            (s.name, "-" if s.images is None else f"{s.images:,}", numbers(s.labels, 4), s.definition)
            for s in result.sets
        ]
        table = columns(("set", "images", "labels", "definition"), rows, numeric=[1])
    else:
        table = columns(("set", "definition"), [(one.name, one.definition) for one in result.sets])
    file = [outcome(result.dry_run, "File", nearby(result.file))] if result.file else []
    return paragraphs(table if result.sets else (), finding_lines(result.findings), file) or ["There are no sets."]
