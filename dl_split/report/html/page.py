"""The page: the outcome and the findings first, then the charts, then the thumbnails."""

import base64
import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from dl_split.checks.assessment import Assessment, summary_of
from dl_split.checks.coverage.novelty import Against
from dl_split.checks.population import Population
from dl_split.core.codes import CODES
from dl_split.core.findings import Finding
from dl_split.core.phrases import count
from dl_split.core.version import __version__
from dl_split.report import coverage_tables as tables
from dl_split.report.html.charts import counts_card, variation_card
from dl_split.report.html.markup import Content, Html, el, joined, table_card
from dl_split.report.html.sheet import Sheet
from dl_split.report.html.thumbnails import ThumbnailCards
from dl_split.report.tables import excluded_note

_MOST_OF_A_CODE = 5
_MOST_PATHS = 20
_MOST_BREAKDOWNS = 12
_SEVERITY_WORDS = {"error": "Error", "warning": "Warning", "info": "Note"}


def to_html(population: Population, assessment: Assessment, against: Against | None = None) -> bytes:
    """Everything on the page has a limit, so its size does not grow with the data set."""
    sheet = Sheet()
    sections = {
        "Findings": list(_findings(assessment.findings)),
        "Counts": list(_counts(assessment)),
        "Coverage": _coverage(assessment, against),
        "Images": ThumbnailCards(population, sheet).cards(assessment, against),
    }
    sections = {title: cards for title, cards in sections.items() if cards}
    links = el("nav", (el("a", title, href=f"#{title.lower()}") for title in sections), aria_label="Sections")
    body = (
        el("header", el("div", el("p.product", "dl-split report"), el("h1", population.name)), links),
        el(
            "main",
            _outcome(population, assessment),
            (el("section", el("h2", title), cards, id=title.lower()) for title, cards in sections.items()),
        ),
        el("footer", f"Made by dl-split {__version__}. A group is the images of one object, or copies of one picture."),
    )
    style, script = (Path(__file__).with_name(name).read_text("utf-8") for name in ("report.css", "report.js"))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    # Even if a name got past the escaping, the browser would run and fetch nothing.
    policy = f"default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    return (
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n<link rel="icon" href="data:,">\n'
        f"{el('title', f'{population.name}: dl-split report')}\n<style>\n{style}{sheet.style()}\n</style>\n</head>\n"
        f"<body>\n{joined(body)}\n<script>{script}</script>\n</body>\n</html>\n"
    ).encode()


def _outcome(population: Population, assessment: Assessment) -> Html:
    findings = assessment.findings
    gravest = next((found.severity for found in findings if found.severity != "info"), "fine")
    images, groups = int(population.present.sum()), len(set(population.group[population.sampled].tolist()))
    figures = [(f"{images:,}", "images"), (f"{groups:,}", "groups"), (f"{len(assessment.tally.classes):,}", "classes")]
    if len(population.splits) > 1:
        sizes = assessment.tally.total.images
        figures.append((" / ".join(f"{100 * size / max(sum(sizes), 1):.0f}" for size in sizes), "% train / val / test"))
        leaks = sum(found.code == "leak" for found in findings)
        doubts = sum(found.code == "possible-leak" for found in findings)
        detail = (
            f"{count(leaks, 'group')} with images in two splits." if leaks else "No group has images in two splits."
        )
        if doubts and not leaks:
            detail = f"{count(doubts, 'guessed object id')} in two splits."
        if population.settings.similar == "off":
            detail += " Similar images were not looked for."
    else:
        detail = "These images have no split yet."
    headline = el("div.headline", el("h2", summary_of(findings)), el("p", detail))
    numbers = el("dl", (el("div", el("dt", name), el("dd", number)) for number, name in figures))
    return el(f"div.card.outcome.{gravest}", headline, numbers)


def _findings(findings: Sequence[Finding]) -> Iterator[Html]:
    alike = defaultdict(list)
    for found in findings:
        alike[found.code, found.severity].append(found)
    for (code, severity), of_code in alike.items():
        shown = of_code[:_MOST_OF_A_CODE]
        parts: list[Content] = [el("p", el("b", f"{len(of_code):,} times. "), CODES[code][1])] if of_code[1:] else []
        for found, following in zip(shown, [*shown[1:], None], strict=True):
            parts.append(el("p.example" if of_code[1:] else "p", found.message))
            if following is None and (more := len(of_code) - len(shown)):
                parts.append(el("p.note", f"And {more:,} more like these; the JSON report has them all."))
            if following is None or following.remedy != found.remedy:
                parts.append(el("p.remedy", _with_code(found.remedy)))
        paths = [path for found in of_code for path in found.paths]
        if paths:
            listed = el("ul", (el("li", path) for path in paths[:_MOST_PATHS]))
            title = count(len(paths), "image") + (f", the first {_MOST_PATHS} listed" if paths[_MOST_PATHS:] else "")
            parts.append(el("details", el("summary", title), listed))
        tag = el("div.tag", el("b", _SEVERITY_WORDS[severity]), el("code", code))
        yield el(f"div.card.finding.{severity}", tag, el("div", parts))


def _with_code(text: str) -> Content:
    """Options, and commands between backticks, are set as code."""
    pieces = re.split(r"(`[^`]+`|(?<= )--[a-z-]+)", text, maxsplit=10)
    return [el("code", piece.strip("`")) if at % 2 else piece for at, piece in enumerate(pieces)]


def _counts(assessment: Assessment) -> Iterator[Html]:
    tally, coverage = assessment.tally, assessment.coverage
    note = ("Images, with the target after the slash. " if tally.total.target else "") + excluded_note(tally)
    yield counts_card("By class", tally.classes, coverage.splits, note, (tally.total, *tally.uncounted))
    if instances := table_card(tables.instances_table(coverage)):
        yield instances
    for one in coverage.breakdowns[:_MOST_BREAKDOWNS]:
        yield counts_card(tables.breakdown_title(one), one.counts, coverage.splits, tables.breakdown_note(one))
    if more := len(coverage.breakdowns[_MOST_BREAKDOWNS:]):
        yield el("p.note", f"The JSON report has {count(more, 'more field')}.")


def _coverage(assessment: Assessment, against: Against | None) -> list[Html]:
    coverage = assessment.coverage
    spreads = [*coverage.variation, *(against.comparison.variation if against else ())]
    drifts = [*coverage.drifts, *(against.comparison.drifts if against else ())]
    cards = (
        table_card(tables.proof_table(coverage)),
        variation_card(spreads, drifts),
        *map(table_card, (tables.drifts_table(drifts), tables.gaps_table(coverage), tables.shortcuts_table(coverage))),
    )
    return [one for one in cards if one]
