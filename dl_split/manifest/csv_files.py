"""A split folder's CSV files: writing them, and reading them also after a spreadsheet or git has had them."""

import hashlib
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise, repeat
from pathlib import Path

import numpy as np

from dl_split.core.columns import Bools, Ints, Texts, blank, ints, per_value, split_values, texts
from dl_split.core.conflicts import sides_of
from dl_split.core.delimited import to_csv
from dl_split.core.errors import InputError, suggest
from dl_split.core.own_tables import RESTORE, read_columns, tidy
from dl_split.core.phrases import some
from dl_split.core.settings import Settings
from dl_split.core.splits import EXCLUDED, NOWHERE, SPLIT_NAMES, SPLITS, split_named
from dl_split.core.states import Basis, Placed, Reason
from dl_split.core.table import COMPANION_COLUMNS, PUBLIC_COLUMNS, STATE_COLUMNS, ImageTable
from dl_split.core.text import composed
from dl_split.dataset.values import Values
from dl_split.groups.links import Links, SimilarLinks
from dl_split.manifest.lock import Lock
from dl_split.manifest.model import Manifest
from dl_split.manifest.restrictions import is_waiting
from dl_split.manifest.split_yaml import Record, record_bytes
from dl_split.manifest.store import (
    FINGERPRINTS,
    LINKS,
    LOCK,
    MANIFEST,
    RECORD,
    USED_CORRECTIONS,
    Snapshot,
    read_current,
)

_SINCE_FORMAT_2 = ("basis", "overlap", "warp")
_LATER = "later"
_NAMES = texts((*SPLIT_NAMES, ""))


def state_files(manifest: Manifest, folder: Path) -> dict[str, bytes]:
    """The manifest's files, and the three lists."""
    table = manifest.table
    columns = manifest_columns(manifest)
    files = {
        MANIFEST: to_csv(columns),
        RECORD: record_bytes(replace(manifest.record, digest=digest(columns)), folder),
        LINKS: links_bytes(table, manifest.links.recorded),
        LOCK: lock_bytes(manifest.lock),
        FINGERPRINTS: manifest.fingerprints,
        USED_CORRECTIONS: manifest.used_corrections,
    }
    for split, name in enumerate(SPLITS):
        rows = table.split == split
        files[f"{name}.csv"] = to_csv({"path": table.path[rows].tolist(), "label": table.label[rows].tolist()})
    return files


def manifest_columns(manifest: Manifest) -> dict[str, list[str]]:
    table, values = manifest.table, Values(manifest.table)
    state = _NAMES[manifest.home], manifest.placed, table.reason, table.corrected, manifest.former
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
        "basis": links.basis.tolist(),
        "overlap": ["" if math.isnan(share) else f"{share:.2f}" for share in links.overlap.tolist()],
        "warp": [
            "" if math.isnan(warp[0]) else f"({' '.join(f'{n + 0:g}' for n in warp)})"
            for warp in links.warp.reshape(-1, 6).tolist()
        ],
    }
    return to_csv(columns, paths=("first", "second"))


def lock_bytes(lock: Lock | None) -> bytes:
    if lock is None:
        return b""
    order = np.argsort(lock.path, kind="stable")
    columns = {"path": lock.path, "split": _NAMES[lock.split], "sha256": lock.sha256}
    columns |= {"since": np.where(lock.is_later, _LATER, "")} if lock.is_later.any() else {}
    return to_csv({name: column[order].tolist() for name, column in columns.items()})


def parse_manifest(snapshot: Snapshot, record: Record) -> Manifest:
    file = snapshot.folder / MANIFEST
    own = (*PUBLIC_COLUMNS, *STATE_COLUMNS, *COMPANION_COLUMNS)
    cells = read_columns(snapshot.files[MANIFEST], file, ("path", "split", "sha256", *STATE_COLUMNS), own)
    cells = _in_path_order(cells, file)
    touched = digest(cells) != record.digest
    columns = {name: texts(values) for name, values in cells.items()}
    path = columns["path"]
    columns = {name: blank(len(path)) for name in own} | columns
    if touched:
        _refuse_damage(columns, file)
    split = _splits(columns["split"], path, file, may_be_empty=False)
    table = ImageTable.of(
        record.root,
        path,
        **{
            name: columns[name]
            for name in (
                "sha256",
                "label",
                "verdict",
                "group",
                "sets",
                "reason",
                "note",
                "corrected",
                *COMPANION_COLUMNS,
            )
        },
        split=split,
        ids_are_guessed=record.decisions.guesses_ids or bool(record.settings.object_regex),
        waiting=is_waiting(columns["placed"], split, _outside_sets(columns["sets"], record.settings))
        & (columns["reason"] == ""),
        fold=per_value(columns["fold"], lambda cell: int(cell) if re.fullmatch(r"[0-9]{1,3}", cell) else 0, np.int64),
        fields={name: column for name, column in columns.items() if name not in own},
    )
    return Manifest(
        record,
        table,
        _splits(columns["home"], path, file, may_be_empty=True),
        columns["placed"],
        columns["former"],
        Links.of(
            table, parse_links(snapshot.files[LINKS], snapshot.folder / LINKS, path), columns["placed"] == Placed.CUT
        ),
        lock=_parse_lock(snapshot.files[LOCK], snapshot.folder / LOCK),
        fingerprints=snapshot.files[FINGERPRINTS],
        used_corrections=snapshot.files[USED_CORRECTIONS],
        touched=touched,
    )


def parse_links(data: bytes, file: Path, paths: Texts) -> SimilarLinks:
    """The links between these paths. A link to a path that is not among them is dropped."""
    cells = read_columns(data, file, ("first", "second", "strength", "transform"), _SINCE_FORMAT_2)
    if not cells["first"]:
        return SimilarLinks.none()
    row_of = {path: row for row, path in enumerate(paths.tolist())}
    first, second = (ints(row_of.get(path, -1) for path in cells[end]) for end in ("first", "second"))
    basis, overlap, warp = (cells.get(name) or [""] * len(first) for name in _SINCE_FORMAT_2)
    try:
        strength, shares = (
            np.array([float(cell.replace(",", ".") or "nan") for cell in column])
            for column in (cells["strength"], overlap)
        )
        warps = np.array([cell.strip("()").split() or ["nan"] * 6 for cell in warp], float).reshape(len(first), 2, 3)
        bases = per_value(texts(basis), lambda cell: cell and Basis(tidy(cell)))
    except ValueError as error:
        raise InputError(
            f"{file} has a strength, basis, overlap or warp that cannot be read: {error}.", RESTORE
        ) from None
    links = SimilarLinks(
        first, second, np.nan_to_num(strength).clip(0, 1), texts(cells["transform"]), bases, shares, warps
    )
    return links.take((first >= 0) & (second >= 0))


def read_lists(folder: Path, as_on_disk: bool = False) -> dict[int, dict[str, str]]:
    """The paths in `train.csv`, `val.csv` and `test.csv`, for those that exist, each with its label.

    `as_on_disk` reads what a trainer would: not what waits to be moved into place, and not both sides of a merge.
    """
    lists: dict[int, dict[str, str]] = {}
    for split, name in enumerate(SPLITS):
        file = folder / f"{name}.csv"
        data = (file.read_bytes() if file.exists() else b"") if as_on_disk else read_current(folder, file.name)
        for side in filter(None, [data] if as_on_disk else sides_of(data)):
            columns = read_columns(side, file, ("path",), ("label",))
            lists.setdefault(split, {}).update(zip(columns["path"], columns.get("label") or repeat(""), strict=False))
    return lists


def _parse_lock(data: bytes, file: Path) -> Lock | None:
    if not data:
        return None
    columns = {name: texts(cells) for name, cells in read_columns(data, file, ("path", "split", "sha256")).items()}
    return Lock(
        columns["path"],
        columns["sha256"],
        _splits(columns["split"], columns["path"], file, False),
        columns.get("since", columns["sha256"]) == _LATER,
    )


def _outside_sets(sets: Texts, settings: Settings) -> Bools:
    drawn_from = set(map(composed, settings.from_set))
    return per_value(sets, lambda cell: bool(drawn_from) and drawn_from.isdisjoint(split_values(composed(cell))), bool)


def _in_path_order(cells: dict[str, Sequence[str]], file: Path) -> dict[str, Sequence[str]]:
    paths = cells["path"]
    if all(before < after for before, after in pairwise(paths)):
        return cells
    order = sorted(range(len(paths)), key=paths.__getitem__)
    if twice := [paths[a] for a, b in pairwise(order) if paths[a] == paths[b]]:
        raise InputError(f"{file} lists {some(twice)} more than once.", "Keep one row for each image.")
    return {name: [column[row] for row in order] for name, column in cells.items()}


def _splits(cells: Texts, paths: Texts, file: Path, may_be_empty: bool) -> Ints:
    def code(cell: str) -> int:
        split = EXCLUDED if tidy(cell) in ("excluded", "exclude") else split_named(cell)
        if split == NOWHERE and (cell or not may_be_empty):
            raise InputError(
                f"In {file}, the split of {paths[cells == cell][0]} is '{cell}'.", suggest(cell, SPLIT_NAMES)
            )
        return split

    return per_value(cells, code, np.int64)


def _refuse_damage(columns: dict[str, Texts], file: Path) -> None:
    """Refuse changes to the columns that nothing could recompute."""
    forms = {
        "path": r"(?s).+",
        "sha256": "([0-9a-f]{64})?",
        "placed": "|".join(["", *Placed]),
        "reason": "|".join(["", *Reason]),
        "corrected": "(?s)(to:.*)?",
    }
    for name, form in forms.items():
        is_valid = re.compile(form).fullmatch
        if (wrong := next((cell for cell in set(columns[name].tolist()) if not is_valid(cell)), None)) is not None:
            path = columns["path"][columns[name] == wrong][0]
            raise InputError(f"In {file}, the {name} of {path or 'a row'} cannot be '{wrong}'.", RESTORE)
