"""Reports as Markdown, for pull requests and job summaries."""

import re
from collections.abc import Iterable, Sequence

from dl_split.core.findings import Finding
from dl_split.core.phrases import printable
from dl_split.core.splits import SPLITS
from dl_split.core.summaries import Link, Tally
from dl_split.report.tables import Table, link_table, tally_table

_MOST_ROWS = 100
"""GitHub rejects a job summary of over a megabyte."""


def to_markdown(title: str, paragraphs: Iterable[str], findings: Sequence[Finding], tables: Iterable[Table]) -> str:
    rows = [(found.severity, found.code, found.message, found.remedy) for found in findings]
    every_table = (Table("Findings", ("Severity", "Code", "Finding", "Remedy"), rows), *tables)
    parts = [f"## {escape(title)}", *map(escape, paragraphs), *(_table(table) for table in every_table if table.rows)]
    return "\n\n".join(parts)


def check_markdown(title: str, summary: str, findings: Sequence[Finding], tally: Tally, pairs: Sequence[Link]) -> str:
    tables = [tally_table(tally, SPLITS), link_table("Links across splits", pairs)]
    return to_markdown(title, [summary], findings, tables)


def _table(table: Table) -> str:
    table = table.first(_MOST_ROWS)
    header, *rows = ("| " + " | ".join(map(escape, line)) + " |" for line in (table.header, *table.rows))
    rule = "|" + "".join("--:|" if at in table.numeric else "---|" for at in range(len(table.header)))
    return "\n\n".join(
        filter(None, (f"### {escape(table.title)}", "\n".join([header, rule, *rows]), escape(table.note)))
    )


def escape(text: str) -> str:
    """Text that no Markdown renderer takes for markup, HTML or a mention."""
    text = re.sub(r"[\\`*\[\]|~#!$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", printable(text))
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace("@", "&#64;")
