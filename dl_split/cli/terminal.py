"""The pieces that terminal output is made of. Users' text is never read as markup or control codes."""

import os
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from rich.cells import cell_len
from rich.text import Text

from dl_split.cli.streams import write
from dl_split.core.phrases import count, printable

if TYPE_CHECKING:
    from dl_split.core.findings import Finding

Cell = str | Text

_SEVERITY_STYLES = {"error": "bold red", "warning": "bold yellow", "info": "bold cyan"}
_MOST_OF_A_CODE = 5
_INDENT = 9


def styled(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def show(lines: Iterable[Cell], stderr: bool = False) -> None:
    """Print lines unbroken, so that paths and commands can be copied and searched for."""
    texts = [styled(line) if isinstance(line, str) else line for line in lines]
    if (sys.stderr if stderr else sys.stdout).isatty() or os.environ.get("FORCE_COLOR"):
        from rich.console import Console

        Console(stderr=stderr, soft_wrap=True, highlight=False).print(Text("\n").join(texts))
    elif stderr:
        print(*(text.plain for text in texts), sep="\n", file=sys.stderr)
    else:
        write("".join(text.plain + "\n" for text in texts))


def topic(name: str, text: str, style: str = "bold") -> Text:
    """A line with a heading in the margin."""
    return Text.assemble((name.ljust(_INDENT), style), printable(text))


def columns(
    header: Sequence[Cell], rows: Iterable[Sequence[Cell]], numeric: Iterable[int] = (), gap: int = 3
) -> list[Text]:
    """An aligned table. The columns in `numeric` are aligned to the right."""
    cells = [[styled(cell, "bold") if isinstance(cell, str) else cell for cell in header]] if header else []
    cells += [[styled(cell) if isinstance(cell, str) else cell for cell in row] for row in rows]
    right = set(numeric)
    for at, column in enumerate(zip(*cells, strict=True)):
        width = max(cell_len(cell.plain) for cell in column)
        for cell in column:
            cell.align("right" if at in right else "left", width)
    lines = [Text(" " * gap).join(row) for row in cells]
    for line in lines:
        line.rstrip()
    return lines


def finding_lines(findings: Sequence["Finding"]) -> list[Cell]:
    """Each finding with its remedy. Of many with one code, the first few stand for the rest."""
    totals, shown = Counter(found.code for found in findings), Counter[str]()
    lines: list[Cell] = []
    for found, following in zip(findings, [*findings[1:], None], strict=False):
        shown[found.code] += 1
        if shown[found.code] > _MOST_OF_A_CODE:
            continue
        line = topic(found.severity, found.message, _SEVERITY_STYLES[found.severity])
        lines.append(line + styled(f" [{found.code}]", "dim"))
        is_last_shown = shown[found.code] == _MOST_OF_A_CODE
        if is_last_shown and (more := totals[found.code] - _MOST_OF_A_CODE):
            lines.append(topic("", f"... and {count(more, 'more finding')} like it; --format json has them all."))
        if is_last_shown or following is None or following.remedy != found.remedy:
            lines.append(styled(" " * _INDENT + found.remedy, "dim"))
    return lines


def warn(findings: Sequence["Finding"]) -> None:
    """Print the errors and warnings to stderr."""
    if lines := finding_lines([found for found in findings if found.severity != "info"]):
        show(lines, stderr=True)


def paragraphs(*parts: Sequence[Cell]) -> list[Cell]:
    """The parts that have lines, with an empty line between them."""
    return [line for part in parts if part for line in ("", *part)][1:]
