"""The options that several commands share. Each becomes the keyword argument of the same name."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])

PATH = click.Path(readable=False)


def together(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def _value(name: str, metavar: str, help: str, **kwargs: Any) -> Callable[[F], F]:
    return click.option(name, metavar=metavar, help=help, **kwargs)


def switch(name: str, help: str) -> Callable[[F], F]:
    return click.option(name, is_flag=True, default=None, help=help)


def formats(*names: str) -> Callable[[F], F]:
    """`--format`, whose first choice is the default, and `--quiet`."""
    choices = click.Choice(names or ("terminal", "json"), case_sensitive=False)
    return together(
        click.option("--format", "form", type=choices, default=choices.choices[0], help="How to print the result."),
        click.option("-q", "--quiet", is_flag=True, help="Print no summary or progress, only warnings and errors."),
    )


dry_run = switch("--dry-run", "Show what would happen, and write nothing.")
where = _value("--where", "EXPR", "Only the images that match this filter.")
root = _value("--root", "DIR", "Where a split folder's images are on this machine. Also DL_SPLIT_ROOT.", type=PATH)

files = together(
    _value("--config", "FILE", "The config.  [default: dl-split.yaml]", type=PATH),
    _value("--sets", "FILE", "The named sets.  [default: sets.yaml]", type=PATH),
)

running = together(
    files,
    root,
    click.option("-j", "--jobs", metavar="N", type=int, help="Worker processes.  [default: one per core]"),
    _value("--scheduler", "ADDRESS", "Read the files on this Dask cluster."),
)

reading = together(
    _value(
        "--labels",
        "SOURCE",
        "auto, annotations, names, folders, masks, none, or a table file.  [default: auto]",
        type=PATH,
    ),
    _value("--columns", "NAMES", "The columns of a table with no header, such as path,label,type."),
    _value("--pattern", "PATTERN", "Read fields from paths, such as {line}/{object}_{view}_{label}."),
    _value("--regex", "REGEX", "Read fields from paths with named groups."),
    _value("--map", "OLD=NEW", "Rename a label. Repeatable.", multiple=True),
    _value("--good", "LABEL", "This class is good, and those not named are bad. Repeatable.", multiple=True),
    _value("--default-label", "LABEL", "The label of images that have none."),
    _value("--object", "FIELDS", "The fields that identify a physical object, or none to turn the guess off."),
    click.option("--similar", type=click.Choice(("on", "off")), help="Link images by their pixels.  [default: on]"),
    _value("--max-pixels", "N", "Exclude larger images.  [default: 400000000]", type=click.IntRange(1)),
)

selecting = together(
    _value("--ratio", "A/B/C", "The shares of train, val and test.  [default: 70/20/10]"),
    _value("--count", "A/B/C", "Numbers of images instead, such as rest/200/100."),
    switch("--per-class", "Apply --count to each class."),
    _value("--train-percent", "P", "This share is for training, and the remainder is test."),
    _value("--val-of-train", "P", "With --train-percent: this share of it is val."),
    _value("--from-set", "NAME", "Draw from this set; all other images are test. Repeatable.", multiple=True),
    _value("--hold-out", "EXPR", "These images, and their groups, are test."),
    where,
    _value("--train-on", "LABEL", "Train holds this label or verdict alone, for anomaly detection."),
    _value("--stratify", "FIELDS", "Balance these as well as the label."),
    _value("--folds", "K", "Number the groups outside test 1 to K, for cross-validation.", type=int),
    _value("--order-by", "FIELD", "No draw: earliest to train, latest to test."),
    switch("--adopt", "Keep the split that the folders have, and mend its leaks."),
    _value("--seed", "N", "Picks one of the many fair draws.  [default: 0]", type=int),
)

updating = together(
    click.option(
        "--new",
        type=click.Choice(("test", "balance", "train")),
        help="New groups wait in test, restore the sizes, or go to train and val.  [default: test]",
    ),
    switch("--redraw", "Draw everything anew."),
    switch("--redraw-val", "Draw val anew from train and val, and leave test alone."),
    switch("--relink", "Judge all similar links again."),
    switch("--allow-missing", "Go on although over half the images, or their labels, are gone."),
)

existing_split = together(
    *(
        _value(
            f"--{name}",
            "PATH",
            f"A folder or list file that holds an existing {name} split. Repeatable.",
            type=PATH,
            multiple=True,
        )
        for name in ("train", "val", "test")
    )
)


def given(options: dict[str, Any]) -> dict[str, Any]:
    """The options that were on the command line, so that the config can speak for the others."""
    return {name: value for name, value in options.items() if value is not None and value != ()}
