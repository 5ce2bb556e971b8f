"""The pieces that terminal output is made of. Users' text is never read as markup or control codes."""

import os
import sys
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import click
from rich.cells import cell_len

from dl_split.cli.streams import write
from dl_split.core.findings import Finding
from dl_split.core.phrases import count, printable

_SEVERITY_STYLES = {"error": "bold red", "warning": "bold yellow", "info": "bold cyan"}
_MOST_OF_A_CODE = 5
_INDENT = 9
_LOOKS = ("bold", "dim", "underline")


class Styled(str):
    """Text whose only control codes are dl-split's own. Any other string is made printable before it is shown."""


def styled(text: str, style: str = "") -> Styled:
    """`style` is any of bold, dim and underline, and then a colour."""
    if isinstance(text, Styled):
        return text
    looks: dict[str, Any] = dict((word, True) if word in _LOOKS else ("fg", word) for word in style.split())
    return Styled(click.style(printable(text), **looks) if text and looks else printable(text))


def show(lines: Iterable[str], stderr: bool = False) -> None:
    """Print lines unbroken, so that paths and commands can be copied and searched for."""
    text = "\n".join(map(styled, lines))
    if (sys.stderr if stderr else sys.stdout).isatty() or os.environ.get("FORCE_COLOR"):
        from rich.console import Console  # Slow to load, and only for terminals.
        from rich.text import Text

        Console(stderr=stderr, soft_wrap=True, highlight=False).print(Text.from_ansi(text))
    elif stderr:
        print(click.unstyle(text), file=sys.stderr)
    else:
        write(click.unstyle(text) + "\n")


def topic(name: str, text: str, style: str = "bold") -> Styled:
    """A line with a heading in the margin."""
    return Styled(styled(name.ljust(_INDENT), style) + printable(text))


def columns(
    header: Sequence[str], rows: Iterable[Sequence[str]], numeric: Collection[int] = (), gap: int = 3
) -> list[str]:
    """An aligned table. The columns in `numeric` are aligned to the right."""
    cells = [[styled(cell, "bold") for cell in header]] if header else []
    cells += [list(map(styled, row)) for row in rows]
    padded = []
    for at, column in enumerate(zip(*cells, strict=True)):
        widths = [cell_len(click.unstyle(cell)) for cell in column]
        pad, widest = str.rjust if at in numeric else str.ljust, max(widths)
        padded.append([pad(cell, widest + len(cell) - width) for cell, width in zip(column, widths, strict=True)])
    return [Styled((" " * gap).join(row).rstrip()) for row in zip(*padded, strict=True)]


def finding_lines(findings: Sequence[Finding]) -> list[str]:
    """Each finding with its remedy. Of many with one code, the first few stand for the rest."""
    totals, shown = Counter(found.code for found in findings), Counter[str]()
    lines: list[str] = []
    for found, following in zip(findings, [*findings[1:], None], strict=False):
        shown[found.code] += 1
        if shown[found.code] > _MOST_OF_A_CODE:
            continue
        line = topic(found.severity, found.message, _SEVERITY_STYLES[found.severity])
        lines.append(Styled(line + styled(f" [{found.code}]", "dim")))
        is_last_shown = shown[found.code] == _MOST_OF_A_CODE
        if is_last_shown and (more := totals[found.code] - _MOST_OF_A_CODE):
            lines.append(topic("", f"... and {count(more, 'more finding')} like it; --format json has them all."))
        if is_last_shown or following is None or following.remedy != found.remedy:
            lines.append(styled(" " * _INDENT + found.remedy, "dim"))
    return lines


def warn(findings: Sequence[Finding]) -> None:
    """Print the errors and warnings to stderr."""
    if lines := finding_lines([found for found in findings if found.severity != "info"]):
        show(lines, stderr=True)


def paragraphs(*parts: Sequence[str]) -> list[str]:
    """The parts that have lines, with an empty line between them."""
    return [line for part in parts if part for line in ("", *part)][1:]
