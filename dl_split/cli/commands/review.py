"""`dl-split review`."""

import threading
import webbrowser
from typing import Any

import click

from dl_split.cli import options
from dl_split.cli.calling import call
from dl_split.cli.help import GroupedHelp
from dl_split.cli.streams import write
from dl_split.cli.terminal import show


@click.command("review", cls=GroupedHelp)
@click.argument("target", nargs=-1, type=options.PATH)
@options.where
@options.predictions
@click.option("--port", metavar="N", type=int, help="Listen on this port of 127.0.0.1.  [default: any free one]")
@click.option("--no-browser", is_flag=True, help="Only print the page's address.")
@options.reading
@options.running
def command(target: tuple[str, ...], no_browser: bool, **given: Any) -> None:
    """Make corrections by eye, in a browser.

    TARGET is a split folder, or folders of images. The page shows doubtful links, suspect labels, odd and
    unlabelled images, and saves each decision in corrections.csv. Stop it with Ctrl-C.

    \b
    Example:
      dl-split review splits
      dl-split review splits --predictions predictions.csv --where "line = 2"
    """
    from dl_split.review.server import serve  # Of no use to --help.

    def on_ready(url: str) -> None:
        write(url + "\n")
        show(["Serving the page to this machine alone. Stop with Ctrl-C."], stderr=True)
        if not no_browser:
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()

    call(serve, given | {"quiet": True}, target, on_ready)
