"""What `--pattern` and `--regex` mean for one path."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache, partial
from itertools import pairwise

from dl_split.core.errors import UsageError
from dl_split.core.paths import without_extension
from dl_split.core.settings import Settings
from dl_split.core.text import MAX_REGEX_LENGTH, UsersRegex

MAX_WILDCARDS = 20

_ANY_TEXT = "[^/]"
_PIECE = re.compile(r"\{\{|\}\}|\{([^{}]*)\}|\*+|.", re.DOTALL)
_DATE_CODES = {"Y": r"\d{4}", "j": r"\d{3}", "f": r"\d{1,6}", "b": "[A-Za-z]{3}"} | dict.fromkeys("ymdHMS", r"\d\d")
_EXAMPLE = 'Write it like --pattern "{line}/{object}_{view}_{label}"; {n:d} takes digits and {day:%Y%m%d} a date.'


@dataclass(frozen=True, slots=True)
class Pattern:
    option: str
    """As the user would type it, for messages."""
    regex: re.Pattern[str] | UsersRegex
    depth: int | None = None
    """How many parts of the path it reads, counted from the end."""
    dates: dict[str, Callable[[str], str]] = field(default_factory=dict)


def pattern_of(settings: Settings) -> Pattern | None:
    if settings.pattern:
        return compile_pattern(settings.pattern)
    return compile_regex(settings.regex) if settings.regex else None


def compile_regex(text: str) -> Pattern:
    remedy = 'Write it like --regex "(?P<object>p\\d+)_(?P<label>[a-z]+)".'
    regex = UsersRegex(text, f"--regex {text}", remedy)
    if not regex.groupindex:
        raise UsageError(f"--regex {text} has no named group.", remedy)
    return Pattern(f"--regex {text}", regex)


def compile_pattern(text: str) -> Pattern:
    option = f"--pattern {text}"
    if len(text) > MAX_REGEX_LENGTH or text.count("{") + text.count("*") > MAX_WILDCARDS:
        raise UsageError(
            f"--pattern has over {MAX_REGEX_LENGTH:,} characters or {MAX_WILDCARDS} fields and stars.", _EXAMPLE
        )
    text = unicodedata.normalize("NFC", text).replace("\\", "/").removeprefix("./")
    text = re.sub(r"\.(png|jpe?g|bmp|tiff?|webp|\*)$", "", text, flags=re.IGNORECASE)
    names: list[str] = []
    dates: dict[str, Callable[[str], str]] = {}
    pieces = []
    for piece in _PIECE.finditer(text):
        if piece[1] is not None:
            name, _, form = piece[1].partition(":")
            if not name.isidentifier() or name in names:
                problem = "is used twice" if name in names else "is not a field's name"
                raise UsageError(f"In {option}, {piece[0]} {problem}.", _EXAMPLE)
            names.append(name)
            pieces.append(f"(?P<{name}>{_field_regex(form, option)})")
            if "%" in form:
                dates[name] = cache(partial(_iso_date, form))
        elif piece[0] in ("{", "}"):
            raise UsageError(f"In {option}, a brace has no partner.", _EXAMPLE)
        else:
            pieces.append(f"{_ANY_TEXT}*?" if piece[0][0] == "*" else re.escape(piece[0][0]))
    if not names:
        raise UsageError(f"{option} names no field.", _EXAMPLE)
    for before, after in pairwise(pieces):
        if (_ANY_TEXT in before and _ANY_TEXT in after) or (r"\d+" in before and r"\d+" in after):
            raise UsageError(f"In {option}, nothing marks where one field or star ends and the next begins.", _EXAMPLE)
    regex = re.compile(rf"\A{_without_second_thoughts(pieces)}\Z", re.IGNORECASE)
    return Pattern(option, regex, text.count("/") + 1, dates)


def _without_second_thoughts(pieces: list[str]) -> str:
    """What follows a field or star is taken at its first occurrence, which leaves the most room for the rest.

    No other is ever tried, so the time does not grow with the number of ways to divide a name.
    """
    starts = sorted({0, *(at for at, piece in enumerate(pieces) if _ANY_TEXT in piece)})
    settled = (
        f"(?>{''.join(pieces[start:end])}{'' if pieces[end].endswith('*?') else '(?=[^/])'})"
        for start, end in pairwise(starts)
    )
    return "".join([*settled, *pieces[starts[-1] :]])


def _field_regex(form: str, option: str) -> str:
    if form in ("", "d"):
        return r"\d+" if form else f"{_ANY_TEXT}+?"
    codes = re.findall("%(.?)", form, re.DOTALL)
    if not codes or len(set(codes)) < len(codes) or not set(codes) <= _DATE_CODES.keys():
        raise UsageError(
            f"In {option}, ':{form}' is neither digits nor a date.",
            f"Use :d, or a date made of {' '.join('%' + code for code in _DATE_CODES)}, each at most once.",
        )
    return re.sub("%(.)|.", lambda part: _DATE_CODES[part[1]] if part[1] else re.escape(part[0]), form, flags=re.S)


def _iso_date(form: str, text: str) -> str:
    """The date in a spelling that sorts, or nothing if there is no such date."""
    has_year = re.search("%[Yy]", form)
    try:
        moment = datetime.strptime(text, form) if has_year else datetime.strptime(f"2000 {text}", f"%Y {form}")
    except ValueError:
        return ""
    day = moment.date().isoformat()[0 if has_year else 5 :] if re.search("%[Yymdjb]", form) else ""
    return "T".join(filter(None, (day, moment.time().isoformat() if re.search("%[HMS]", form) else "")))


def read_part(pattern: Pattern, path: str) -> str:
    text = unicodedata.normalize("NFC", without_extension(path))
    return text if pattern.depth is None else "/".join(text.split("/")[-pattern.depth :])


def match_path(pattern: Pattern, path: str) -> dict[str, str]:
    if not (match := pattern.regex.search(read_part(pattern, path))):
        return {}
    values = match.groupdict("")
    for name, to_iso in pattern.dates.items():
        values[name] = to_iso(values[name])
        if not values[name]:
            return {}
    return values
