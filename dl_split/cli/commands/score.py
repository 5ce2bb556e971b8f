"""`dl-split score`."""

from collections.abc import Iterable
from typing import Any

import click

import dl_split
from dl_split.cli import options
from dl_split.cli.calling import GATE_FAILED, call, present
from dl_split.cli.streams import write
from dl_split.cli.summaries import table_lines
from dl_split.cli.terminal import finding_lines, paragraphs, topic
from dl_split.report.markdown import to_markdown
from dl_split.report.score_tables import score_tables
from dl_split.report.tables import Table


@click.command("score")
@click.argument("splits", type=options.PATH)
@click.argument("predictions", type=options.PATH)
@click.option("--by", metavar="FIELD", multiple=True, help="Also score each value of this field. Repeatable.")
@options.where
@click.option("--fold", metavar="N", type=int, help="The fold that the model was validated on.")
@click.option("--column", metavar="NAME", help="The column that holds the predictions or the scores.")
@click.option("--map", metavar="OLD=NEW", multiple=True, help="Read the prediction OLD as the label NEW. Repeatable.")
@click.option("--threshold", metavar="X", type=float, help="Scores above this are bad.  [default: chosen on val]")
@click.option(
    "--escapes", metavar="P", type=float, help="Choose the threshold that lets at most P% of val's bad ones through."
)
@click.option(
    "--per",
    type=click.Choice(["image", "object"]),
    help="With object, a part is bad if any view of it is.  [default: image]",
)
@click.option("--max-gap", metavar="P", type=float, help="Fail if train's accuracy is over P points above test's.")
@click.option("--min-recall", metavar="P", type=float, help="Fail if a class's recall on test is under P percent.")
@options.formats("terminal", "json", "markdown")
@options.files
@options.root
@options.workers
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
    result = call(dl_split.score, given, splits, predictions)
    if given["form"] == "markdown":
        title = f"dl-split score {result.folder.name}{'' if result.passed else ': failed'}"
        opening = [result.summary, *(f"{name}: {text}." for name, text in _how_read(result).items())]
        write(to_markdown(title, opening, result.findings, _score_tables(result)) + "\n")
    else:
        present(result, given, view)
    if not result.passed:
        raise click.exceptions.Exit(GATE_FAILED)


def view(result: dl_split.ScoreResult) -> list[str]:
    opening = [topic(name, text) for name, text in _how_read(result).items()]
    ending = topic("Summary", result.summary) if result.passed else topic("Failed", result.summary, "bold red")
    return paragraphs(opening, *map(table_lines, _score_tables(result)), finding_lines(result.findings), [ending])


def _score_tables(result: dl_split.ScoreResult) -> Iterable[Table]:
    return (table for table in score_tables(result.splits, result.by, result.mistakes, result.unit) if table.rows)


def _how_read(result: dl_split.ScoreResult) -> dict[str, str]:
    lines = {"Read": f"{result.read}; --column picks another"}
    if threshold := result.threshold:
        lines["Bad"] = f"scores above the threshold {threshold.value:.6g}: {threshold.how}"
    return lines
