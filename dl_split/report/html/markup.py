"""Building HTML in which any text is escaped unless it is already `Html`."""

from collections.abc import Iterable
from html import escape

from dl_split.core.phrases import printable
from dl_split.report.tables import Table

_LONGEST_TEXT = 600
"""Names can be any length, and the page has a size to keep."""
_MOST_ROWS = 60


class Html(str):
    """Markup that is safe as it stands."""

    __slots__ = ()


Content = str | Iterable["Content"] | None


def el(tag: str, *content: Content, **attributes: str | bool) -> Html:
    """An element. `div.card.wide` has two classes, and `data_split` stands for `data-split`."""
    name, _, classes = tag.partition(".")
    opening = f'{name} class="{classes.replace(".", " ")}"' if classes else name
    for key, value in attributes.items():
        if value is not False:
            opening += f" {key.replace('_', '-')}" + ("" if value is True else f'="{_text(value)}"')
    return Html(f"<{opening}>{joined(content)}</{name}>")


def joined(content: Content) -> Html:
    if isinstance(content, Html):
        return content
    return Html(_text(content) if isinstance(content, str) else "".join(map(joined, content or ())))


def _text(text: str) -> str:
    if len(text) > _LONGEST_TEXT:
        text = f"{text[: _LONGEST_TEXT // 2]} … {text[-_LONGEST_TEXT // 2 :]}"
    return escape(text if text.isprintable() else printable(text))


def breakable(name: str) -> Html:
    """A file name that wraps between its words."""
    return Html(_text(name).replace("_", "_<wbr>").replace(".", "<wbr>."))


def card(title: str, *content: Content, note: str = "") -> Html:
    return el("div.card", el("h3", title), el("p.note", note) if note else None, content)


def scrolling(table: Html, title: str) -> Html:
    """A table that is wider than the screen scrolls by itself, also from the keyboard."""
    return el("div.scroll", table, tabindex="0", role="region", aria_label=title)


def table_card(table: Table) -> Html | None:
    if not table.rows:
        return None
    table = table.first(_MOST_ROWS)

    def line(tag: str, cells: Iterable[str]) -> Html:
        return el("tr", (el(tag + ".number" * (at in table.numeric), cell) for at, cell in enumerate(cells)))

    body = el("table", el("thead", line("th", table.header)), el("tbody", (line("td", row) for row in table.rows)))
    return card(table.title, scrolling(body, table.title), note=table.note)


def choice(name: str, title: str, options: Iterable[tuple[str, str]], everything: str = "all") -> Html:
    """A filter, which the script reveals. Each option is a value and its text."""
    listed = (el("option", text, value=value) for value, text in (("", everything), *options))
    return el("label", title, el("select", listed, name=name, autocomplete="off"))
