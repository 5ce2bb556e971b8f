"""What an export carries of its split folder, so that `check` can judge it alike, on any machine."""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from dl_split.core.columns import texts
from dl_split.core.errors import InputError
from dl_split.core.own_tables import read_columns
from dl_split.core.paths import absolute
from dl_split.core.table import ImageTable
from dl_split.core.text_files import with_unix_line_ends
from dl_split.core.yaml_files import check_format, read_yaml, to_yaml
from dl_split.export.ledger import read_ledger
from dl_split.manifest.split_folder import SplitFolder
from dl_split.manifest.split_yaml import read_record
from dl_split.manifest.store import MANIFEST, Snapshot
from dl_split.scan.run import Run
from dl_split.scan.walk import EXPORT_MARKER

ORIGIN = f"{EXPORT_MARKER}/export.yaml"
CLASSES = f"{EXPORT_MARKER}/classes.json"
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
    return hashlib.sha256(with_unix_line_ends(snapshot.files[MANIFEST])).hexdigest()


def read_origin(export: Path) -> Origin:
    content = read_yaml(export / ORIGIN)
    check_format(content.get("format"), FORMAT, export / ORIGIN)
    try:
        return msgspec.convert(content, Origin, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"{export / ORIGIN} is damaged: {error}.", "Export again.") from None


def open_export(run: Run, export: Path, origin: Origin, repair: bool = True) -> SplitFolder:
    """The split folder as it was when the export was made."""
    return SplitFolder.read(
        run, *read_record(export / EXPORT_MARKER, run.options.root or absolute(export / origin.root)), repair
    )


def as_exported(table: ImageTable, export: Path, origin: Origin) -> ImageTable:
    """The same rows, under the paths that a model which trained on the export was given."""
    if origin.layout == "lists":
        return table
    # Of an image and its repeats, the image itself comes first.
    entries = reversed(list(read_ledger(export)))
    exported = {(entry.image, entry.own_hash): path for path, entry in entries}
    paths = texts(exported.get(image, image[0]) for image in zip(table.path, table.sha256, strict=True))
    return replace(table, root=export, path=paths)


def earlier_classes(export: Path, layout: str) -> list[str]:
    """Those of the export that a folder holds, in the order of their indices; if that has this layout."""
    with suppress(OSError, ValueError, InputError):
        if read_origin(export).layout == layout:
            if (export / CLASSES).exists():
                return list(map(str, json.loads((export / CLASSES).read_bytes())))
            return list(read_columns((export / "classes.csv").read_bytes(), export, ("index", "label"))["label"])
    return []
