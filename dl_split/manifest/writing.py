"""The manifest as the bytes of its files."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from dl_split.core.columns import texts
from dl_split.core.delimited import to_csv
from dl_split.core.splits import SPLIT_NAMES, SPLITS
from dl_split.core.table import ImageTable
from dl_split.groups.links import SimilarLinks
from dl_split.manifest.model import Lock, Manifest
from dl_split.manifest.record import record_bytes
from dl_split.manifest.store import LINKS, LOCK, MANIFEST, RECORD
from dl_split.sets.values import Values

PUBLIC_COLUMNS = ("path", "split", "label", "verdict", "group", "sets", "fold", "note", "sha256")
STATE_COLUMNS = ("home", "placed", "reason", "corrected", "former")
COMPANION_COLUMNS = ("instances", "annotation", "mask")
"""Present only in data sets that have them."""

_NAMES = texts((*SPLIT_NAMES, ""))


def state_files(manifest: Manifest, folder: Path) -> dict[str, bytes]:
    """The manifest's files, and the three lists."""
    table = manifest.table
    columns = manifest_columns(manifest)
    files = {
        MANIFEST: to_csv(columns),
        RECORD: record_bytes(replace(manifest.record, digest=digest(columns)), folder),
        LINKS: links_bytes(table, manifest.similar),
        LOCK: lock_bytes(manifest.lock),
    }
    for split, name in enumerate(SPLITS):
        rows = table.split == split
        files[f"{name}.csv"] = to_csv({"path": table.path[rows].tolist(), "label": table.label[rows].tolist()})
    return files


def manifest_columns(manifest: Manifest) -> dict[str, list[str]]:
    table, values = manifest.table, Values(manifest.table)
    state = _NAMES[manifest.home], manifest.placed, manifest.reason, manifest.corrected, manifest.former
    columns = {name: values.column(name) for name in PUBLIC_COLUMNS} | dict(zip(STATE_COLUMNS, state, strict=True))
    columns |= {name: values.column(name) for name in COMPANION_COLUMNS if values.column(name).any()}
    return {name: column.tolist() for name, column in (columns | table.fields).items()}


def digest(columns: Mapping[str, Sequence[str]]) -> str:
    """A hash of everything but the `split` column, which users may edit."""
    hashed = hashlib.sha256()
    for name in sorted(columns.keys() - {"split"}):
        hashed.update("\0".join([name, *columns[name]]).encode("utf-8", "surrogateescape"))
    return "d" + hashed.hexdigest()[:16]


def links_bytes(table: ImageTable, links: SimilarLinks) -> bytes:
    columns = {
        "first": table.path[links.first].tolist(),
        "second": table.path[links.second].tolist(),
        "strength": [f"{strength:.3f}" for strength in links.strength.tolist()],
        "transform": links.transform.tolist(),
    }
    return to_csv(columns, paths=("first", "second"))


def lock_bytes(lock: Lock | None) -> bytes:
    if lock is None:
        return b""
    order = np.argsort(lock.path, kind="stable")
    columns = {"path": lock.path, "split": _NAMES[lock.split], "sha256": lock.sha256}
    return to_csv({name: column[order].tolist() for name, column in columns.items()})
