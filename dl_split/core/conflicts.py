"""The two sides of a file that git could not merge."""

import re
from pathlib import Path

from dl_split.core.errors import InputError
from dl_split.core.phrases import update_command

_CONFLICT = re.compile(
    rb"^<{7}(?: .*)?\r?\n((?:.*\n)*?)(?:\|{7}.*\n(?:.*\n)*?)?={7}\r?\n((?:.*\n)*?)>{7}.*\n?", re.MULTILINE
)


def has_conflict(data: bytes) -> bool:
    return data.startswith(b"<<<<<<< ") or b"\n<<<<<<< " in data


def sides_of(data: bytes) -> list[bytes]:
    """Ours and theirs, each with all that did merge; or just the file."""
    return [_CONFLICT.sub(side, data) for side in (rb"\1", rb"\2")] if has_conflict(data) else [data]


def conflict_error(file: Path) -> InputError:
    return InputError(
        f"{file} holds a merge conflict.", f"Run `{update_command(file.parent)}`, which keeps both sides."
    )
