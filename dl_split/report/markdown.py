"""Reports as Markdown, for pull requests and job summaries."""

import re
from collections.abc import Iterable, Sequence

from dl_split.checks.counts import Tally
from dl_split.core.findings import Finding
from dl_split.core.phrases import printable
from dl_split.core.splits import SPLITS
from dl_split.groups.link import Link

_MOST_ROWS = 100
"""GitHub rejects a job summary of over a megabyte."""


def check_markdown(title: str, summary: str, findings: Sequence[Finding], tally: Tally, pairs: Sequence[Link]) -> str:
    parts = [f"## {escape(title)}", escape(summary), findings_table(findings), tally_table(tally)]
    if pairs:
        rows = [(pair.first, pair.second, pair.kind, f"{pair.strength:.3f}", pair.transform) for pair in pairs]
        parts += [
            "### Links across splits",
            table(("Image", "Linked to", "Kind", "Strength", "Transform"), rows),
        ]
    return "\n\n".join(filter(None, parts))


def findings_table(findings: Sequence[Finding]) -> str:
    rows = [(found.severity, found.code, found.message, found.remedy) for found in findings]
    return table(("Severity", "Code", "Finding", "Remedy"), rows) if rows else ""


def tally_table(tally: Tally) -> str:
    rows = [(row.name, *(f"{n:,}" for n in row.images)) for row in (*tally.classes, tally.total, *tally.uncounted)]
    return table(("Images", *SPLITS), rows)


def table(header: Sequence[str], rows: Sequence[Iterable[str]]) -> str:
    lines = [header, *rows[:_MOST_ROWS]]
    spelled = ["| " + " | ".join(map(escape, line)) + " |" for line in lines]
    more = [f"\n{len(rows) - _MOST_ROWS:,} more rows are not shown."] if len(rows) > _MOST_ROWS else []
    return "\n".join([spelled[0], "|" + "---|" * len(header), *spelled[1:], *more])


def escape(text: str) -> str:
    """Text that no Markdown renderer takes for markup, HTML or a mention."""
    text = re.sub(r"[\\`*\[\]|~#!$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", printable(text))
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace("@", "&#64;")
