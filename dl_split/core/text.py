"""Users' text as a number, in order, or as a regular expression."""

import re
import unicodedata
import warnings

from dl_split.core.errors import UsageError

MAX_REGEX_LENGTH = 1000


def composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def as_number(text: str) -> float | None:
    return float(text) if re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", text) else None


def natural_order(text: str) -> tuple[float, list[str | int]]:
    """A sort key under which numbers sort as numbers, and `lot9` comes before `lot10`."""
    number = as_number(text)
    pieces = re.split(r"(\d{1,100})", text)
    return (
        float("inf") if number is None else number,
        [int(piece) if position % 2 else piece.casefold() for position, piece in enumerate(pieces)],
    )


def checked_regex(text: str, what: str, remedy: str) -> re.Pattern[str]:
    """A user's regular expression, or a usage error."""
    try:
        if len(text) > MAX_REGEX_LENGTH:
            raise re.error(f"it is longer than {MAX_REGEX_LENGTH:,} characters")
        with warnings.catch_warnings(action="ignore"):
            return re.compile(text)
    except (re.error, RecursionError, OverflowError, ValueError) as error:
        raise UsageError(f"{what[:200]} is not a valid regular expression: {error}.", remedy) from None
