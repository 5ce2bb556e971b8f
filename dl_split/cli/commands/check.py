"""`dl-split check`."""

from typing import Any

import click

import dl_split
from dl_split.cli import options
from dl_split.cli.calling import GATE_FAILED, call, present
from dl_split.cli.help import GroupedHelp
from dl_split.cli.streams import write
from dl_split.cli.summaries import link_lines, more_lines, tally_lines
from dl_split.cli.terminal import finding_lines, paragraphs, topic
from dl_split.core.findings import failing
from dl_split.report import github, junit, markdown

_MOST_PAIRS = 100


@click.command("check", cls=GroupedHelp)
@click.argument("target", nargs=-1, type=options.PATH)
@options.existing_split
@options.switch("--strict", "Fail on warnings too.")
@click.option("--html", metavar="FILE", type=options.PATH, help="Also write the report as one HTML file.")
@options.reading
@options.formats("terminal", "json", "junit", "markdown", "github")
@options.running
def command(target: tuple[str, ...], **given: Any) -> None:
    """Fail on leaks and other faults: the CI gate.

    A split folder is verified against the disk. For any other data set, the splits are read from its
    folder names, or from --train, --val and --test. Exits with 1 on errors.

    \b
    Example:
      dl-split check splits --strict
      dl-split check dataset --train train.txt --val val.txt
    """
    result = call(dl_split.check, given, target)
    if given["form"] in ("terminal", "json"):
        present(result, given, view)
    else:
        write(_for_ci(result, given["form"], bool(given["strict"])) + "\n")
    if not result.passed:
        raise click.exceptions.Exit(GATE_FAILED)


def _for_ci(result: dl_split.CheckResult, form: str, strict: bool) -> str:
    if form == "junit":
        return junit.to_junit(result.target.name, result.findings, failing(strict))
    if form == "github":
        return f"{github.to_github(result.findings, result.root)}\n{result.summary}".lstrip()
    title = f"dl-split check {result.target.name}: {'passed' if result.passed else 'failed'}"
    return markdown.check_markdown(title, result.summary, result.findings, result.tally, result.pairs)


def view(result: dl_split.CheckResult) -> list[str]:
    leaks = [found for found in result.findings if found.code == "leak"]
    others = [found for found in result.findings if found.code != "leak"]
    verdict = topic(
        *(("Passed", result.summary, "bold green") if result.passed else ("Failed", result.summary, "bold red"))
    )
    pairs = link_lines(result.pairs[:_MOST_PAIRS]) + more_lines(len(result.pairs) - _MOST_PAIRS)
    return paragraphs(pairs, tally_lines(result.tally), finding_lines(others), finding_lines(leaks), [verdict])
