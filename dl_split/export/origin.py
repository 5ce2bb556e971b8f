"""What an export carries of its split folder, so that `check` can judge it alike, on any machine."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import msgspec

from dl_split.core.errors import InputError
from dl_split.core.text_files import check_format, read_yaml, to_yaml
from dl_split.manifest.store import MANIFEST, Snapshot
from dl_split.scan.walk import EXPORT_MARKER

ORIGIN = f"{EXPORT_MARKER}/export.yaml"
FORMAT = 1


@dataclass(frozen=True, slots=True)
class Origin:
    layout: str
    fold: int
    splits: str
    """The split folder, from the export."""
    root: str
    """The images, from the export."""
    manifest: str
    """The hash that manifest.csv had."""

    def to_bytes(self) -> bytes:
        return to_yaml({"format": FORMAT, **msgspec.to_builtins(self)}).encode()


def manifest_hash(snapshot: Snapshot) -> str:
    return hashlib.sha256(snapshot.files[MANIFEST]).hexdigest()


def read_origin(export: Path) -> Origin:
    content = read_yaml(export / ORIGIN)
    check_format(content.get("format"), FORMAT, export / ORIGIN)
    try:
        return msgspec.convert(content, Origin, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"{export / ORIGIN} is damaged: {error}.", "Export again.") from None
