"""Turning users' files into text."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from dl_split.core.errors import InputError

# What editors and spreadsheets write. Rarer code pages would only make short files easier to misjudge.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_CODE_PAGES = ("cp1252", "cp1250", "cp1251", "cp932", "cp949", "gb18030", "big5")
_FOREIGN_WORD = re.compile(rb"[A-Za-z]{0,30}[\x80-\xff][\x40-\xff]*")
_START_BYTES = 65536


def read_bytes(file: Path, limit: int = -1) -> bytes:
    try:
        with file.open("rb") as stream:
            return stream.read(limit)
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.", "Check the path and its rights.") from None


def decode(data: bytes, file: Path, code_page: CodePage | None = None) -> str:
    """The text of a file in Unicode or a Windows code page."""
    encoding = _detected(data, _ENCODINGS + _CODE_PAGES)
    if code_page and encoding not in _ENCODINGS:
        encoding = code_page.for_use(data)
    try:
        return data.decode(encoding or "utf-8")
    except UnicodeError:
        remedy = "Save it as UTF-8 text" + (", or name its encoding with --encoding." if code_page else ".")
        raise InputError(f"{file} is not a text file in {encoding or 'a known encoding'}.", remedy) from None


def _detected(data: bytes, choices: Sequence[str]) -> str:
    import chardet  # Slow to load, and an unchanged run reads no text of the user's but a config.

    return (
        chardet.detect(data, max_bytes=len(data) + 1, include_encodings=choices, compat_names=False)["encoding"] or ""
    )


def read_text(file: Path, code_page: CodePage | None = None) -> str:
    return decode(read_bytes(file), file, code_page)


@dataclass(slots=True)
class CodePage:
    """The encoding of those of a data set's files that are not Unicode.

    A file of one short label says too little, so one guess is made from the words of all.
    """

    name: str = ""
    """Empty until it is given or guessed."""
    fellows: Sequence[Path] = ()
    """A sample of the data set's other text files."""
    is_used: bool = False

    def for_use(self, data: bytes) -> str:
        self.is_used = True
        if not self.name:
            words = set(_FOREIGN_WORD.findall(data))
            for file in self.fellows:
                with suppress(OSError), file.open("rb") as stream:
                    start = stream.read(_START_BYTES)
                    if _detected(start, _ENCODINGS + _CODE_PAGES) in _CODE_PAGES:
                        words.update(_FOREIGN_WORD.findall(start.rpartition(b'"')[0] or start.rpartition(b"\n")[0]))
            self.name = _detected(b" ".join(sorted(words)), _CODE_PAGES)
        return self.name


def with_unix_line_ends(data: bytes) -> bytes:
    """A file as it was before git gave all its lines Windows' ends."""
    return data.replace(b"\r\n", b"\n") if data.partition(b"\n")[0].endswith(b"\r") else data
