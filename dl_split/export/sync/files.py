"""Writing one file of an export. Every file is created anew, so nothing is written through a link."""

import hashlib
import os
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from dl_split.core.errors import InputError
from dl_split.export.ledger import TEXT, stamp_of

if TYPE_CHECKING:
    from dl_split.export.augment.variants import Variant

Order = tuple[str, str, str, Any, "tuple[Variant, int, str] | None"]
"""The file, its recipe, its source's hash, and its source or text. For a variant also its bits and a drafts folder.

A plain tuple reaches a worker several times as fast as a named one.
"""
Written = tuple[str, str]
"""The `content` and the `stamp` of its entry in the ledger."""

_BINARY = getattr(os, "O_BINARY", 0)


def write_files(orders: list[Order]) -> list[Written]:
    return [_write(*order) for order in orders]


def write_text(file: str, pieces: Iterable[bytes]) -> Written:
    _create(file, pieces)
    return "", stamp_of(os.lstat(file))


def _write(file: str, recipe: str, sha256: str, source: Any, rendering: tuple[Variant, int, str] | None) -> Written:
    content = ""
    if rendering:
        content = _write_variant(_read(source, sha256), file, *rendering)
    elif recipe in (TEXT, "copy"):
        _create(file, [source if recipe == TEXT else _read(source, sha256)])
    else:
        _link(source, file, recipe.partition(" ")[0])
    return content, stamp_of(os.lstat(file))


def _write_variant(original: bytes, file: str, variant: Variant, bits: int, drafts: str) -> str:
    from dl_split.export.augment.pixels import render  # A worker that only copies needs no NumPy.

    data = render(original, variant, os.path.splitext(file)[1], bits)
    # No hash tells a resumed run whether a variant is complete, so it appears in one step.
    _create(draft := f"{drafts}/{os.getpid()}", [data])
    os.rename(draft, file)
    return hashlib.sha256(data).hexdigest()


def _read(source: str, sha256: str) -> bytes:
    """The bytes that were hashed are the bytes that get written, however long the export takes."""
    with open(source, "rb", buffering=0) as stream:
        data = stream.readall()
    if hashlib.sha256(data).hexdigest() != sha256:
        raise InputError(f"{source} changed during the export.", "Run `dl-split update`, then export again.")
    return data


def _create(file: str, pieces: Iterable[bytes]) -> None:
    descriptor = os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL | _BINARY, 0o666)
    try:
        try:
            for piece in pieces:
                rest = memoryview(piece)
                while rest:
                    rest = rest[os.write(descriptor, rest) :]
        finally:
            os.close(descriptor)
    except OSError as error:
        with suppress(OSError):
            os.unlink(file)
        raise OSError(error.errno, error.strerror, file) from None


def _link(source: str, file: str, kind: str) -> None:
    try:
        if kind == "symlink":
            os.symlink(os.path.normpath(source), file)
        else:
            os.link(os.path.realpath(source) if os.path.islink(source) else source, file)
    except OSError as error:
        raise InputError(
            f"Cannot make a {kind} to {source}: {error.strerror}.",
            "Use --files copy. Hardlinks need one file system, and symlinks on Windows need Developer Mode.",
        ) from None
