"""Small pieces of English that messages share."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import SupportsIndex


def count(number: SupportsIndex, noun: str, plural: str = "") -> str:
    """`1 image`, `1,200 images`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def some(names: Sequence[str], limit: int = 3) -> str:
    """The first few names, and how many more there are."""
    shown = ", ".join(names[:limit])
    return shown if len(names) <= limit else f"{shown} and {len(names) - limit:,} more"


def flag(setting: str) -> str:
    """The command-line spelling of a setting."""
    return "--" + setting.replace("_", "-")


def argument(value: str | os.PathLike[str]) -> str:
    """A value quoted so that it can be pasted into this platform's shell."""
    text = os.fspath(value)
    if re.fullmatch(r"[\w@+=:,./-]+", text.replace(os.sep, "/")):
        return text
    return f'"{text}"' if os.name == "nt" else "'" + text.replace("'", "'\\''") + "'"


def nearby(path: Path) -> str:
    """A path as the user would type it from the working folder."""
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def update_command(folder: Path) -> str:
    """The command that brings a split folder up to date."""
    return f"dl-split update {argument(nearby(folder))}"


def printable(text: str) -> str:
    """Text with control characters and undecodable bytes spelled out, so that it cannot steer a terminal."""
    return re.sub(
        "[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]",
        lambda found: ascii(found[0])[1:-1].replace("\\udc", "\\x"),
        text,
    )


def ordinal(number: int) -> str:
    return f"{number}{ {1: 'st', 2: 'nd', 3: 'rd'}.get(number if number < 20 else number % 10, 'th') }"
