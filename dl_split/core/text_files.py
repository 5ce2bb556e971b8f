"""Turning users' files into text."""

from pathlib import Path

from dl_split.core.errors import InputError

# What editors and spreadsheets write. Rarer code pages would only make short files easier to misjudge.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_CODE_PAGES = ("cp1252", "cp1250", "cp1251", "cp932", "cp949", "gb18030", "big5")


def read_bytes(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.", "Check the path and its rights.") from None


def decode(data: bytes, file: Path) -> str:
    """The text of a file in Unicode or a Windows code page."""
    import chardet  # Slow to load, and an unchanged run reads no text of the user's but a config.

    guess = chardet.detect(
        data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS + _CODE_PAGES, compat_names=False
    )
    try:
        return data.decode(guess["encoding"] or "utf-8")
    except UnicodeError:
        raise InputError(f"{file} is not a text file in a known encoding.", "Save it as UTF-8 text.") from None


def read_text(file: Path) -> str:
    return decode(read_bytes(file), file)
