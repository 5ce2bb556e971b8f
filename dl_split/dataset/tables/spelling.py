"""Numbers and dates in one spelling, so that the locale that saved a table does not matter."""

import re
import unicodedata
from collections.abc import Sequence
from datetime import datetime

# Each form with its thousands separators and its decimal sign. The first that fits a whole column holds.
_NUMBER_FORMS = (
    (re.compile(r"[+-]?\d+(\.\d*)?([eE][+-]?\d+)?"), "", "."),
    (re.compile(r"[+-]?\d+(,\d*)?([eE][+-]?\d+)?"), "", ","),
    (re.compile(r"[+-]?\d{1,3}(,\d{3})*(\.\d*)?"), ",", "."),
    (re.compile(r"[+-]?\d{1,3}([. ']\d{3})*(,\d*)?"), ". '", ","),
    (re.compile(r"[+-]?\d{1,3}([ ']\d{3})*(\.\d*)?"), " '", "."),
)
_DATE_FORMS = (
    *("%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y"),
    *("%d %b %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%d %B %Y", "%B %d, %Y"),
)
_BEFORE_THE_TIME = re.compile(r"[ T](?=\d\d?:\d\d)")


def in_one_spelling(cells: Sequence[str]) -> list[str]:
    """A column of numbers with a decimal point, a column of dates as ISO dates, and any other as it is."""
    values = {value: unicodedata.normalize("NFKC", value) for value in set(cells) if value}
    spelled = _numbers(values) or _dates(values)
    return [spelled.get(cell, cell) for cell in cells]


def _numbers(values: dict[str, str]) -> dict[str, str]:
    for form, thousands, point in _NUMBER_FORMS:
        if all(map(form.fullmatch, values.values())):
            return {cell: text.translate(str.maketrans(point, ".", thousands)) for cell, text in values.items()}
    return {}


def _dates(values: dict[str, str]) -> dict[str, str]:
    def iso(text: str, form: str) -> str:
        day, *time = _BEFORE_THE_TIME.split(text, maxsplit=1)
        return " ".join([datetime.strptime(day, form).date().isoformat(), *time])

    readings = []
    for form in _DATE_FORMS:
        try:
            readings.append({cell: iso(text, form) for cell, text in values.items()})
        except ValueError:
            continue
    # 01/02/2024 could be either month, and stays as it is.
    return readings[0] if readings and all(reading == readings[0] for reading in readings) else {}
