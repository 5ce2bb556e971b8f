"""The options that several commands share. Each becomes the keyword argument of the same name."""

from collections.abc import Callable
from typing import Any, Literal, get_args, get_origin

import click

from dl_split.core.phrases import flag
from dl_split.core.settings import ABOUT, TYPES, WHERE_HELP, Role, Settings, is_repeated, settings_of

PATH = click.Path(readable=False)


def together[F: Callable[..., Any]](*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def _value[F: Callable[..., Any]](name: str, metavar: str, help: str, **kwargs: Any) -> Callable[[F], F]:
    return click.option(name, metavar=metavar, help=help, **kwargs)


def switch[F: Callable[..., Any]](name: str, help: str) -> Callable[[F], F]:
    return click.option(name, is_flag=True, default=None, help=help)


def formats[F: Callable[..., Any]](*names: str) -> Callable[[F], F]:
    """`--format`, whose first choice is the default, and `--quiet`."""
    choices = click.Choice(names or ("terminal", "json"), case_sensitive=False)
    return together(
        click.option("--format", "form", type=choices, default=choices.choices[0], help="How to print the result."),
        click.option("-q", "--quiet", is_flag=True, help="Print no summary or progress, only warnings and errors."),
    )


dry_run = switch("--dry-run", "Show what would happen, and write nothing.")
where = _value("--where", "EXPR", WHERE_HELP)
root = _value("--root", "DIR", "Where a split folder's images are on this machine. Also DL_SPLIT_ROOT.", type=PATH)

files = together(
    _value("--config", "FILE", "The config.  [default: dl-split.yaml]", type=PATH),
    _value("--sets", "FILE", "The named sets.  [default: sets.yaml]", type=PATH),
)

workers = together(
    click.option("-j", "--jobs", metavar="N", type=int, help="Worker processes.  [default: one per core]"),
    _value("--scheduler", "ADDRESS", "Read the files on this Dask cluster."),
)
corrections = _value("--corrections", "FILE", "The corrections.  [default: corrections.csv]", type=PATH)
running = together(files, corrections, root, workers)


def _setting[F: Callable[..., Any]](name: str) -> Callable[[F], F]:
    """A setting's flag, as `core/settings.py` declares it."""
    about, kind, default = ABOUT[name], TYPES[name], getattr(Settings(), name)
    help = about.help + " Repeatable." * is_repeated(name) + (f"  [default: {default}]" if default else "")
    if kind is bool:
        return switch(flag(name), help)
    parsed = click.Choice(get_args(kind)) if get_origin(kind) is Literal else int if kind is int else None
    is_file = "PathLike" in about.also_takes
    return click.option(
        flag(name),
        metavar=about.metavar or None,
        type=PATH if is_file else parsed,
        multiple=is_repeated(name),
        help=help,
    )


def _settings(*roles: Role) -> Callable[[Any], Any]:
    return together(*(_setting(name) for name in settings_of(*roles) if ABOUT[name].help))


reading = _settings(Role.READING)
selecting = _settings(Role.SIZES, Role.SELECTION)


updating = together(
    _settings(Role.UPDATING),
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


predictions = _value("--predictions", "FILE", "A model's predictions, as for `score`.", type=PATH)
listing = together(
    click.option("--absolute", is_flag=True, help="Print absolute paths."),
    click.option("-0", "--null", is_flag=True, help="Print paths that end in NUL, for xargs -0."),
    reading,
    formats("table", "paths", "csv", "json", "jsonl"),
    running,
)
correcting = together(switch("--undo", "Take the correction back."), dry_run, reading, formats(), running)
