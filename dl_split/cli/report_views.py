"""How the results of `report` and `score` look in a terminal, and as Markdown."""

from collections.abc import Iterable
from typing import Any

from dl_split.api.report_results import ReportResult, ScoreResult
from dl_split.cli.running import present
from dl_split.cli.streams import write
from dl_split.cli.terminal import Cell, columns, finding_lines, paragraphs, styled, topic
from dl_split.cli.views import view
from dl_split.core.phrases import nearby
from dl_split.report.coverage_tables import coverage_tables, tally_table
from dl_split.report.markdown import to_markdown
from dl_split.report.score_tables import score_tables
from dl_split.report.tables import Table

_MOST_ROWS = 30


def present_report(result: ReportResult | ScoreResult, options: dict[str, Any]) -> None:
    if options["form"] != "markdown":
        present(result, options)
    elif isinstance(result, ReportResult):
        title = f"dl-split report {result.target.name}"
        write(to_markdown(title, [result.summary], result.findings, _report_tables(result)) + "\n")
    else:
        title = f"dl-split score {result.folder.name}{'' if result.passed else ': failed'}"
        opening = [result.summary, *(f"{name}: {text}." for name, text in _how_read(result).items())]
        write(to_markdown(title, opening, result.findings, _score_tables(result)) + "\n")


@view.register
def _report(result: ReportResult) -> list[Cell]:
    ending = [topic("Summary", result.summary), *([topic("File", nearby(result.html))] if result.html else [])]
    return paragraphs(*map(_table_lines, _report_tables(result)), finding_lines(result.findings), ending)


@view.register
def _score(result: ScoreResult) -> list[Cell]:
    opening = [topic(name, text) for name, text in _how_read(result).items()]
    ending = topic("Summary", result.summary) if result.passed else topic("Failed", result.summary, "bold red")
    return paragraphs(opening, *map(_table_lines, _score_tables(result)), finding_lines(result.findings), [ending])


def _report_tables(result: ReportResult) -> Iterable[Table]:
    return tally_table(result.tally, result.coverage.splits), *coverage_tables(result.coverage, result.against)


def _score_tables(result: ScoreResult) -> Iterable[Table]:
    return (table for table in score_tables(result.splits, result.by, result.mistakes) if table.rows)


def _how_read(result: ScoreResult) -> dict[str, str]:
    lines = {"Read": f"{result.read}; --column picks another"}
    if threshold := result.threshold:
        lines["Bad"] = f"scores above the threshold {threshold.value:.6g}: {threshold.how}"
    return lines


def _table_lines(table: Table) -> list[Cell]:
    table = table.first(_MOST_ROWS)
    note = [styled(table.note, "dim")] if table.note else []
    return [styled(table.title, "bold underline"), *columns(table.header, table.rows, table.numeric, gap=2), *note]
