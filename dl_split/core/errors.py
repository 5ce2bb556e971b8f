"""The errors that dl-split raises on purpose."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dl_split.core.summaries import Reading


class DlSplitError(Exception):
    """Something that the user can mend. The command prints it and exits with 2."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(cause, remedy)
        self.cause = cause
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.cause}\n{self.remedy}"


class UsageError(DlSplitError):
    """An option, setting, pattern or filter is wrong."""


class UnclearLabelsError(UsageError):
    """The labels can be read in more than one way, and a guess could be wrong."""

    def __init__(self, cause: str, remedy: str, readings: Sequence[Reading] = ()) -> None:
        super().__init__(cause, remedy)
        self.readings = tuple(readings)


class InputError(DlSplitError):
    """A file or folder is missing, or is not what it should be."""


class UnfinishedError(InputError):
    """The work stopped after it had changed something. The command exits with 4."""


class ImpossibleRequestError(DlSplitError):
    """The request is well formed, but these images cannot meet it."""


class LockedError(DlSplitError):
    """The change would take an image out of a locked train or val split."""


def suggest(name: str, valid: Iterable[str]) -> str:
    """A remedy for a misspelt name: the nearest valid one, or else the choices."""
    spelling = {choice.casefold(): choice for choice in valid}
    if nearest := get_close_matches(name.casefold(), spelling, n=1):
        return f"Did you mean '{spelling[nearest[0]]}'?"
    return f"Choose from: {', '.join(list(spelling.values())[:40])}." if spelling else "There are none."
