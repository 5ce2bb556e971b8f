"""`dl-split export`."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

import click

import dl_split
from dl_split.cli import options
from dl_split.cli.running import call, present
from dl_split.export.options import FILE_MODES, FLIPS, FORMATS, Augmentation

_DEFAULT = Augmentation()


def _amount(name: str, metavar: str, help: str) -> Callable[[options.F], options.F]:
    return click.option(f"--{name}", metavar=metavar, type=float, help=f"{help}  [default: {getattr(_DEFAULT, name)}]")


@click.command("export")
@click.argument("splits", type=options.PATH)
@click.option("-o", "--out", metavar="DIR", required=True, type=options.PATH, help="The folder to write.")
@click.option(
    "--as",
    "layout",
    type=click.Choice(FORMATS, case_sensitive=False),
    help="The layout.  [default: the annotations' own format, or folders]",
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
    result = call(dl_split.export_split, given, splits, out)
    if given["form"] == "terminal":
        import_module("dl_split.cli.export_view")  # Registers the view, which --help has no need to load.
    present(result, given)
