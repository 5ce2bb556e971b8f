"""Writing one file of an export. Every file is created anew, so nothing is written through a link."""

import hashlib
import os
import threading
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field

from dl_split.core.errors import InputError
from dl_split.export.augment.pixels import render
from dl_split.export.ledger import TEXT, Entry, stamp_of
from dl_split.export.plan import Wanted
from dl_split.scan.batch import SHARED_PIXELS
from dl_split.scan.workers import LocalWorkers

_BINARY = getattr(os, "O_BINARY", 0)


@dataclass(slots=True)
class FileWriter:
    """Any number of threads may share one."""

    root: str
    drafts: str
    workers: LocalWorkers
    _one_large_image: threading.Lock = field(default_factory=threading.Lock)

    def write(self, file: str, wanted: Wanted) -> Entry:
        source, content = f"{self.root}/{wanted.source}", ""
        if wanted.variant:
            content = self._write_variant(source, file, wanted)
        elif wanted.recipe == TEXT:
            _create(file, wanted.data)
        elif wanted.recipe != "copy":
            _link(source, file, wanted.recipe.partition(" ")[0])
        else:
            _create(file, _read(source, wanted.sha256))
        return Entry(wanted.image, wanted.recipe, wanted.sha256, content, stamp_of(os.lstat(file)))

    def _write_variant(self, source: str, file: str, wanted: Wanted) -> str:
        assert wanted.variant
        data = _read(source, wanted.sha256)
        with self._one_large_image if wanted.pixels > SHARED_PIXELS else nullcontext():
            data = self.workers.call(render, data, wanted.variant, os.path.splitext(file)[1], wanted.bits).result()
        # No hash tells a resumed run whether a variant is complete, so it appears in one step.
        _create(draft := f"{self.drafts}/{threading.get_ident()}", data)
        os.rename(draft, file)
        return hashlib.sha256(data).hexdigest()


def _read(source: str, sha256: str) -> bytes:
    """The bytes that were hashed are the bytes that get written, however long the export takes."""
    with open(source, "rb", buffering=0) as stream:
        data = stream.readall()
    if hashlib.sha256(data).hexdigest() != sha256:
        raise InputError(f"{source} changed during the export.", "Run `dl-split update`, then export again.")
    return data


def _create(file: str, data: bytes) -> None:
    descriptor = os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL | _BINARY, 0o666)
    try:
        try:
            rest = memoryview(data)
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
