"""Users' text as a number, in order, or as a regular expression."""

import re
import unicodedata
import warnings
from typing import Any

from dl_split.core.errors import UsageError

MAX_REGEX_LENGTH = 1000
_PATIENCE_SECONDS = 0.5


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


class UsersRegex:
    """A regular expression from the user, which is refused if it is invalid or takes too long."""

    def __init__(self, text: str, what: str, remedy: str) -> None:
        import regex  # Unlike `re`, it can be stopped. Few runs need it.

        self._what = what[:200]
        try:
            if len(text) > MAX_REGEX_LENGTH:
                raise re.error(f"it is longer than {MAX_REGEX_LENGTH:,} characters")
            with warnings.catch_warnings(action="ignore"):
                self.groupindex = re.compile(text).groupindex
            self._compiled = regex.compile(text)
        except (re.error, regex.error, RecursionError, OverflowError, ValueError) as error:
            raise UsageError(f"{self._what} is not a valid regular expression: {error}.", remedy) from None

    def search(self, text: str) -> Any:
        """The match, or None."""
        try:
            return self._compiled.search(text, timeout=_PATIENCE_SECONDS)
        except TimeoutError:
            raise UsageError(
                f"{self._what} takes too long on {text[:200]}.",
                "Avoid repeats that can match the same text in many ways, such as (a+)+ or many .* in a row.",
            ) from None
