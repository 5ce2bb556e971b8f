"""The `dl-split` command, and the one place where errors become exit codes."""

import atexit
import gc
import io
import os
import sys
import traceback
from collections.abc import Sequence
from importlib import import_module

import click

from dl_split.core.errors import DlSplitError, UnfinishedError, suggest
from dl_split.core.phrases import printable
from dl_split.core.version import __version__

COMMANDS = {
    "split": "Split folders of images into train, val and test.",
    "update": "Update a split folder from its recorded settings.",
    "check": "Fail on leaks and other faults: the CI gate.",
    "report": "Show what the splits cover, and what test can prove.",
    "export": "Write the splits as a trainer expects them.",
    "score": "Score a model's predictions on each split.",
    "scan": "Show what is there and how it is understood.",
    "ls": "List or count images.",
    "sets": "Define and list named sets, in sets.yaml.",
    "move": "Move images, with their groups, to another split.",
    "label": "Correct labels without renaming files.",
    "exclude": "Keep images out of every experiment.",
    "link": "Say that two images show one object.",
    "unlink": "Say that two images show different objects.",
    "review": "Make corrections by eye, in a browser.",
    "pick": "Pick the images most worth labelling.",
    "lock": "Freeze a split folder that a model was trained on.",
    "unlock": "Let a locked split folder change again.",
    "diff": "Show what changed between two split folders.",
    "init": "Write a commented dl-split.yaml that fits these images.",
}
"""Each with the first line of its own help, so that listing them loads none."""
BAD_INPUT, BUG, UNFINISHED, INTERRUPTED = 2, 3, 4, 130


class _Commands(click.Group):
    """Loads a command's module only when it is needed."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"dl_split.cli.commands.{cmd_name}").command
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in COMMANDS and not args[0].startswith("-") and not ctx.resilient_parsing:
            ctx.fail(f"No such command '{args[0]}'. {suggest(args[0], COMMANDS)}")
        return super().resolve_command(ctx, args)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="dl-split", message="%(prog)s %(version)s")
def cli() -> None:
    """Turn folders of images into train, validation and test splits that can be trusted.

    \b
    Example:
      dl-split split images -o splits
      dl-split check splits

    \b
    Shell completion, for bash (or zsh_source, fish_source):
      eval "$(_DL_SPLIT_COMPLETE=bash_source dl-split)"
    """


def main(arguments: Sequence[str] | None = None) -> None:
    # As during any run, but from the first import on.
    gc.set_threshold(1_000_000)
    # dl-split has threads and workers of its own, with which those of NumPy's BLAS would only compete.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    codes: list[int] = []
    atexit.register(_leave, codes)  # Before any library's own clean-up, so that it runs after them.
    codes.append(run(arguments))
    sys.exit(codes[0])


def _leave(codes: list[int]) -> None:
    """Spare Python from taking every module apart, which is a fair share of a short run."""
    for code in codes:
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()
        os._exit(code)


def run(arguments: Sequence[str] | None) -> int:
    """Run a command line and return its exit code."""
    try:
        # Click would expand `*` on Windows, also in patterns and filters.
        code = cli.main(arguments, "dl-split", standalone_mode=False, windows_expand_args=False)
        return code if isinstance(code, int) else 0
    except click.ClickException as error:
        error.show()
        return BAD_INPUT
    except click.Abort, KeyboardInterrupt:
        click.echo("Interrupted.", err=True)
        return INTERRUPTED
    except Exception as error:
        return _explain(error)


def _explain(error: Exception) -> int:
    if isinstance(error, DlSplitError):
        lines = str(error).split("\n")
    elif isinstance(error, OSError):
        where = f"{os.fsdecode(error.filename)}: " if isinstance(error.filename, str | bytes) else ""
        lines = [
            f"{where}{error.strerror or error}.",
            "Check the path, its rights and the free space, then run again.",
        ]
    elif isinstance(error, MemoryError):
        lines = ["There is not enough memory.", "Lower --jobs or --max-pixels."]
    else:
        traceback.print_exception(error)
        click.echo(f"This is a bug in dl-split {__version__}. Please report it with the text above.", err=True)
        return BUG
    click.echo("Error: " + "\n".join(map(printable, lines)), err=True)
    return UNFINISHED if isinstance(error, UnfinishedError) else BAD_INPUT
