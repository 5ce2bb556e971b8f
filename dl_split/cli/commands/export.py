"""`dl-split export`."""

from collections.abc import Callable
from typing import Any

import click

import dl_split
from dl_split.cli import options
from dl_split.cli.calling import call, present
from dl_split.cli.summaries import numbers, outcome
from dl_split.cli.terminal import finding_lines, paragraphs, topic
from dl_split.core.phrases import count, nearby, some
from dl_split.export.options import FILE_MODES, FLIPS, FORMATS, Augmentation

_DEFAULT = Augmentation()


def _amount[F: Callable[..., Any]](name: str, metavar: str, help: str) -> Callable[[F], F]:
    return click.option(f"--{name}", metavar=metavar, type=float, help=f"{help}  [default: {getattr(_DEFAULT, name)}]")


@click.command("export")
@click.argument("splits", type=options.PATH)
@click.option("-o", "--out", metavar="DIR", required=True, type=options.PATH, help="The folder to write.")
@click.option(
    "--as",
    "layout",
    type=click.Choice(FORMATS, case_sensitive=False),
    help="The layout.  [default: the annotations' own format, else coco, or folders]",
)
@click.option("--fold", metavar="N", type=int, help="Make this fold val, and the other folds train.")
@click.option("--files", type=click.Choice(FILE_MODES), help="Copy the images, or link to them.  [default: copy]")
@options.switch("--lock", "Lock the split folder, since a model will be trained on it.")
@options.switch("--oversample", "Repeat the train images of rare classes.")
@click.option("--augment", metavar="N", type=int, help="Add N variants of each train image.")
@click.option("--flip", type=click.Choice(FLIPS), help=f"How variants may be mirrored.  [default: {_DEFAULT.flip}]")
@_amount("rotate", "DEGREES", "Turn variants by up to this angle.")
@_amount("shrink", "SHARE", "Make variants smaller by up to this share, anywhere in the frame.")
@_amount("brightness", "SHARE", "Change the brightness of variants by up to this share.")
@_amount("contrast", "SHARE", "Change the contrast of variants by up to this share.")
@_amount("noise", "SHARE", "Add noise of up to this share of the value range to variants.")
@click.option("--seed", metavar="N", type=int, help="Seeds the repeats and variants.  [default: the split's seed]")
@options.dry_run
@options.formats()
@options.running
def command(splits: str, out: str, **given: Any) -> None:
    """Write the splits as a trainer expects them.

    Exporting again makes the folder match the manifest. It writes only what changed, and removes only
    files that it wrote itself.

    \b
    Example:
      dl-split export splits -o dataset --as folders
      dl-split export splits -o dataset --as yolo --augment 2 --lock
    """
    present(call(dl_split.export_split, given, splits, out), given, view)


def view(result: dl_split.ExportResult) -> list[str]:
    lines: list[str] = [topic(split.name, _contents(split)) for split in result.splits]
    if result.classes:
        lines.append(topic("Classes", some(result.classes, 8)))
    files = {"written": result.written, "unchanged": result.unchanged, "removed": result.removed}
    if result.dry_run:
        files = {"to write": result.written, "unchanged": result.unchanged, "to remove": result.removed}
    ending: list[str] = [topic("Files", numbers({name: number for name, number in files.items() if number}))]
    ending.append(outcome(result.dry_run, "Export", f"{nearby(result.folder)}, as {result.layout}"))
    if result.locked and not result.dry_run:
        ending.append(topic("Locked", "no image can leave train or val"))
    return paragraphs(lines, finding_lines(result.findings), ending)


def _contents(split: dl_split.ExportedSplit) -> str:
    kinds = {"image": split.images, "repeat": split.repeats, "variant": split.variants}
    return ", ".join(count(number, kind) for kind, number in kinds.items() if number)
