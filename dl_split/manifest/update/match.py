"""Giving each image on disk the state that it had in the old manifest."""

from dataclasses import fields, replace
from typing import Any

import numpy as np

from dl_split.core.columns import Bools, Ints, Texts, blank, first_rows, join_values, per_value, split_values, texts
from dl_split.core.splits import NOWHERE
from dl_split.core.states import Placed, Reason
from dl_split.core.table import ImageTable, is_in_split, is_trained
from dl_split.dataset.identity import recognise
from dl_split.groups.links import Links
from dl_split.manifest.model import Manifest
from dl_split.scan.fingerprints import Fingerprints


def carry_over(
    old: Manifest, found: ImageTable, fingerprints: Fingerprints, keep_missing: bool
) -> tuple[Manifest, Ints, Ints]:
    """A manifest of the `found` images, and of those that are gone, each in the state of its old self.

    Also returns each row's old row and its found row: -1 for a new image in the first, a missing one in the second.
    """
    old_row, related = recognise(old.table, found, fingerprints.of)
    related = _with_unreadable_originals(old, found, old_row, related, fingerprints)
    gone = np.ones(len(old.table), bool)
    gone[old_row[old_row >= 0]] = False
    is_by_hand = (old.placed == Placed.DROPPED) | (old.placed == Placed.MOVED)
    has_place = is_in_split(old.home) & (old.placed != Placed.WAITING)
    missing = np.flatnonzero(gone & (has_place | is_by_hand) & keep_missing)
    found_row = np.arange(len(found))
    table = found
    if len(missing):
        table = _joined(found, _remembered(old.table.take(missing), found.path))
        order = np.argsort(table.path, kind="stable")
        table, old_row = table.take(order), np.concatenate([old_row, missing])[order]
        found_row = np.concatenate([found_row, np.full(len(missing), -1)])[order]

    def inherited(column: Any, default: Any) -> Any:
        return np.append(column, np.array([default], column.dtype))[old_row]

    # An image that cannot be read today is still the image that it was.
    unreadable = (found_row >= 0) & (table.sha256 == "")
    old_sha256 = inherited(old.table.sha256, "")
    sha256 = np.where(unreadable, old_sha256, table.sha256)
    reason = np.where(found_row < 0, Reason.MISSING, table.reason)
    group, fold = inherited(old.table.group, ""), inherited(old.table.fold, 0)
    table = replace(table, sha256=sha256, reason=reason, group=group, fold=fold)

    content = first_rows(sha256)
    changed = np.flatnonzero((old_row >= 0) & (old_sha256 != sha256) & (old_sha256 != ""))
    placed = inherited(old.placed, "")
    is_cut: Bools = np.isin(content, content[placed == Placed.CUT])
    placed[is_cut] = Placed.CUT
    home, former = inherited(old.home, NOWHERE), inherited(old.former, "")
    for row in changed[is_trained(home[changed])]:
        former[row] = join_values(sorted({*split_values(former[row]), old_sha256[row]} - {sha256[row]}))
    # What may be a version of an old picture goes where that one is, and takes nothing else from it.
    related = np.append(related, -1)[found_row]
    home = np.where((related >= 0) & np.append(has_place, False)[related], np.append(old.home, NOWHERE)[related], home)
    manifest = Manifest(
        old.record,
        table,
        _with_returned(home, sha256, former),
        placed,
        former,
        Links.of(
            table,
            old.links.recorded.renumbered(_link_ends(old.table, sha256, content, old_row, changed)),
            placed == Placed.CUT,
        ),
        old.lock and old.lock.renamed(old.table.path[old_row[old_row >= 0]], table.path[old_row >= 0]),
    )
    return manifest, old_row, found_row


def _with_unreadable_originals(
    old: Manifest, found: ImageTable, old_row: Ints, related: Ints, fingerprints: Fingerprints
) -> Ints:
    """An unreadable file keeps its row, but the search cannot link it with a copy that arrives in its place."""
    unreadable, new = old_row[(old_row >= 0) & (found.sha256 == "")], np.flatnonzero((old_row < 0) & (related < 0))
    if len(unreadable) and len(new):
        shown = np.maximum(*recognise(old.table.take(unreadable), found.take(new), fingerprints.of))
        related[new[shown >= 0]] = unreadable[shown[shown >= 0]]
    return related


def renamed_in_use(old: Manifest, new: Manifest, old_row: Ints) -> Bools:
    """The images of train and val that have a new path."""
    was_trained, old_path = np.append(is_trained(old.written_split), False), np.append(old.table.path, "")
    renamed: Bools = was_trained[old_row] & (old_path[old_row] != new.table.path)
    return renamed


def _link_ends(old: ImageTable, sha256: Texts, content: Ints, old_row: Ints, changed: Ints) -> Ints:
    """For each old row, the row that takes over its links: the first with its content, or its changed self."""
    row_of_content = dict(zip(sha256.tolist(), content.tolist(), strict=True)) | {"": -1}
    new_row = np.array([row_of_content.get(digest, -1) for digest in old.sha256.tolist()], np.int64)
    # The search may not see what a re-saved image's links lead to, or judge as it once did.
    is_lost: Bools = new_row[old_row[changed]] < 0
    resaved: Ints = changed[is_lost]
    new_row[old_row[resaved]] = content[resaved]
    return new_row


def _with_returned(home: Ints, sha256: Texts, former: Texts) -> Ints:
    """A content that was trained on until its file was overwritten comes back to that split."""
    home_of = {digest: home[row] for row in np.flatnonzero(former != "") for digest in split_values(former[row])}
    if not home_of:
        return home
    return np.where(home == NOWHERE, per_value(sha256, lambda digest: home_of.get(digest, NOWHERE), np.int64), home)


def _remembered(gone: ImageTable, taken: Texts) -> ImageTable:
    """The rows of missing images. One whose path another image has taken is told apart by its hash."""
    in_use = set(taken.tolist())
    paths = zip(gone.path.tolist(), gone.sha256.tolist(), strict=True)
    return replace(gone, path=texts(f"{path}~{sha256[:8]}" if path in in_use else path for path, sha256 in paths))


def _joined(found: ImageTable, gone: ImageTable) -> ImageTable:
    assert found.measured is not None
    gone = replace(gone, measured=np.zeros(len(gone), found.measured.dtype))
    arrays = [field.name for field in fields(found) if isinstance(getattr(found, field.name), np.ndarray)]
    names = dict.fromkeys([*found.fields, *gone.fields.keys() & {"object"}])
    columns: dict[str, Any] = {name: np.concatenate([getattr(found, name), getattr(gone, name)]) for name in arrays}
    columns["fields"] = {
        name: np.concatenate([table.fields.get(name, blank(len(table))) for table in (found, gone)]) for name in names
    }
    return replace(found, **columns)
