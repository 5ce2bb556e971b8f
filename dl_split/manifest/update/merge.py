"""Making one state of the two that a git merge has left in a split folder. The update then mends any leak between
them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

from dl_split.core.columns import join_values, split_values
from dl_split.core.conflicts import has_conflict, sides_of
from dl_split.core.delimited import to_csv
from dl_split.core.findings import Finding, finding
from dl_split.core.own_tables import read_columns
from dl_split.core.phrases import count, some
from dl_split.core.splits import SPLIT_NAMES, split_named
from dl_split.core.states import Placed
from dl_split.core.yaml_files import parse_yaml, to_yaml
from dl_split.manifest.store import LINKS, LOCK, MANIFEST, RECORD, Snapshot

Row = dict[str, str]
_BY_HAND = (Placed.MOVED, Placed.DROPPED, Placed.FOLLOWED)
_UNVOUCHED = ("digest", "proof")


def merged(snapshot: Snapshot) -> tuple[Snapshot, tuple[Finding, ...]]:
    files, folder = dict(snapshot.files), snapshot.folder
    disputes: list[str] = []
    ours, *theirs = (
        parse_yaml(side.decode("utf-8-sig", "replace"), folder / RECORD) for side in sides_of(files[RECORD])
    )
    record = reduce(lambda one, other: _both(one, other, disputes), theirs, ours)
    files[RECORD] = to_yaml({key: value for key, value in record.items() if key not in _UNVOUCHED}).encode()

    paths: list[str] = []
    rows: dict[str, Row] = {}
    for row in _rows(snapshot, MANIFEST, ("path", "split", "sha256")):
        key = row["path"]
        # Each side has saved another picture under this name. The update finds out which one is there now.
        key += f"~{row['sha256'][:8]}" if key in rows and rows[key]["sha256"] != row["sha256"] else ""
        rows[key] = _one_row(rows[key], row, paths) if key in rows else row | {"path": key}
    files[MANIFEST] = _to_bytes(list(rows.values()))
    for name, required in ((LINKS, ("first", "second")), (LOCK, ("path", "split", "sha256"))):
        if has_conflict(files[name]):
            files[name] = _to_bytes(list(_rows(snapshot, name, required))) or sides_of(files[name])[0]

    findings = [finding("merged", "Both sides of a git merge were kept.", "Commit the split folder.")]
    if paths:
        message = f"The two sides of the merge placed {count(len(paths), 'image')} differently: {some(paths)}."
        remedy = "Each is in the earlier of its two splits, which cannot leak. `dl-split move` puts it elsewhere."
        findings.append(finding("merge-disagrees", message, remedy, paths))
    if disputes:
        message = f"The two sides of the merge have other settings: {some(disputes, 5)}."
        findings.append(finding("merge-disagrees", message, "To take the other, give it as a flag."))
    return replace(snapshot, files=files), tuple(findings)


def _both(ours: dict[str, Any], theirs: dict[str, Any], disputes: list[str] | None) -> dict[str, Any]:
    """Lists are joined. Of two other values, ours holds."""
    both = theirs | ours
    for key in ours.keys() & theirs.keys():
        one, other = ours[key], theirs[key]
        if isinstance(one, dict) and isinstance(other, dict):
            both[key] = _both(one, other, disputes if key in ("settings", "map") else None)
        elif (
            isinstance(one, list)
            and isinstance(other, list)
            and key not in ("adopted_sizes", "label_columns", "columns")
        ):
            both[key] = [*one, *(item for item in other if item not in one)]
        elif key == "search":
            both[key] = min(one, other)
        elif one != other and disputes is not None and key not in (*_UNVOUCHED, "format"):
            disputes.append(f"{key} stays {one}, not {other}")
            disputes.sort()
    return both


def _rows(snapshot: Snapshot, name: str, required: Sequence[str]) -> Iterator[Row]:
    for side in sides_of(snapshot.files[name]):
        columns = read_columns(side, snapshot.folder / name, required)
        yield from (dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True))


def _one_row(ours: Row, theirs: Row, disputed: list[str]) -> Row:
    """A change by hand outranks the draw, and a place outranks waiting. Between equals, the earlier split holds."""

    def rank(row: Row) -> int:
        is_edited = row["split"] != ("excluded" if row.get("reason") else row.get("home"))
        return (
            2
            if is_edited or row.get("placed") in _BY_HAND
            else int(row.get("placed") != Placed.WAITING and bool(row.get("home")))
        )

    def lateness(row: Row) -> tuple[int, bool]:
        split = split_named(row["split"] if row["split"] != "excluded" else row.get("home", ""))
        return split % len(SPLIT_NAMES), row.get("placed") != Placed.DROPPED

    kept, other = sorted((ours, theirs), key=lambda row: (-rank(row), lateness(row)))
    is_mended = Placed.MENDED in (kept.get("placed"), other.get("placed"))
    if rank(kept) == rank(other) and lateness(kept) != lateness(other) and not is_mended:
        disputed.append(kept["path"])
    former = {*split_values(kept.get("former", "")), *split_values(other.get("former", ""))}
    return (
        other
        | kept
        | {"former": join_values(sorted(former)), "corrected": kept.get("corrected") or other.get("corrected", "")}
    )


def _to_bytes(rows: Sequence[Row]) -> bytes:
    names = dict.fromkeys(name for row in rows for name in row)
    columns = {name: [row.get(name, "") for row in rows] for name in names}
    return to_csv(columns, paths=("path", "first", "second")) if rows else b""
