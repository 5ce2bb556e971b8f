"""`dl-split score`."""

from typing import Any

import click

import dl_split
from dl_split.cli import options
from dl_split.cli.running import GATE_FAILED, call


@click.command("score")
@click.argument("splits", type=options.PATH)
@click.argument("predictions", type=options.PATH)
@click.option("--by", metavar="FIELD", multiple=True, help="Also score each value of this field. Repeatable.")
@options.where
@click.option("--fold", metavar="N", type=int, help="The fold that the model was validated on.")
@click.option("--column", metavar="NAME", help="The column that holds the predictions or the scores.")
@click.option("--map", metavar="OLD=NEW", multiple=True, help="Read the prediction OLD as the label NEW. Repeatable.")
@click.option("--threshold", metavar="X", type=float, help="Scores above this are bad.  [default: chosen on val]")
@click.option("--max-gap", metavar="P", type=float, help="Fail if train's accuracy is over P points above test's.")
@click.option("--min-recall", metavar="P", type=float, help="Fail if a class's recall on test is under P percent.")
@options.formats("terminal", "json", "markdown")
@options.running
def command(splits: str, predictions: str, **given: Any) -> None:
    """Score a model's predictions on each split.

    PREDICTIONS is a table with a path column, and a prediction or an anomaly score for each image.
    SPLITS may also be an export, if the paths are its own.
    Exits with 1 if --max-gap or --min-recall is not met.

    \b
    Example:
      dl-split score splits predictions.csv --by line
      dl-split score splits predictions.csv --max-gap 5 --min-recall 90
    """
    from dl_split.cli.report_views import present_report

    result = call(dl_split.score, given, splits, predictions)
    present_report(result, given)
    if not result.passed:
        raise click.exceptions.Exit(GATE_FAILED)
