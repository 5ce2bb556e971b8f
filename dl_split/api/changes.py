"""What an update changed, as counts and as findings."""

from collections.abc import Iterator

import numpy as np

from dl_split.api.request import Request
from dl_split.core.errors import InputError
from dl_split.core.findings import Finding, finding
from dl_split.core.phrases import count, some
from dl_split.core.splits import NOWHERE, SPLIT_NAMES
from dl_split.manifest.matching import Carried
from dl_split.manifest.model import Manifest, Placed, Reason


def refuse_mostly_gone(old: Manifest, carried: Carried) -> None:
    """An unmounted share or a wrong folder looks like a mass deletion, which would wreck the manifest."""
    was_there = ~old.missing & (old.reason != Reason.UNREADABLE)
    still_there = carried.old_row[(carried.old_row >= 0) & (carried.manifest.reason == "")]
    gone = int(was_there.sum() - was_there[still_there].sum())
    if 2 * gone > was_there.sum():
        raise InputError(
            f"{gone:,} of the manifest's {count(was_there.sum(), 'image')} are gone from {old.record.root}"
            " or cannot be read, so nothing was changed.",
            "Mount the share, name every image folder, or give their place with --root."
            " If they are meant to be gone, add --allow-missing.",
        )


def refuse_mostly_unlabelled(old: Manifest, carried: Carried, new: Manifest) -> None:
    """A table that was cut short would empty train and val just as surely."""
    had_label = np.append(old.table.label != "", False)[carried.old_row] & ~new.missing
    lost = int(np.sum(had_label & (new.table.label == "")))
    if 2 * lost > had_label.sum() and new.table.has_label_source:
        raise InputError(
            f"{lost:,} of {count(had_label.sum(), 'labelled image')} have lost their label, so nothing was changed.",
            "Mend the table, names or pattern that the labels come from. If this is meant, add --allow-missing.",
        )


def count_changes(old: Manifest, carried: Carried, new: Manifest) -> dict[str, int]:
    rows = np.flatnonzero(carried.old_row >= 0)
    olds = carried.old_row[rows]
    before, after, present = old.table.take(olds), new.table.take(rows), ~new.missing[rows]
    was_placed = before.waiting & ~after.waiting & (new.reason[rows] == "")
    counts = {
        "added": len(new.table) - len(rows),
        "gone": len(old.table) - len(rows) + np.sum(~present & ~old.missing[olds]),
        "back": np.sum(present & old.missing[olds]),
        "renamed": np.sum(present & (before.path != after.path)),
        "changed": np.sum(before.sha256 != after.sha256),
        "relabelled": np.sum(before.label != after.label),
        "placed": np.sum(was_placed),
        "moved": np.sum(present & ~old.missing[olds] & ~was_placed & (before.split != after.split)),
    }
    return {kind: int(number) for kind, number in counts.items() if number}


def change_findings(old: Manifest, carried: Carried, new: Manifest, request: Request) -> Iterator[Finding]:
    table, before = new.table, carried.manifest
    if request.draws and (moves := int(np.isin(old.placed, (Placed.MOVED, Placed.DROPPED)).sum())):
        message = f"The redraw discarded {count(moves, 'manual move')}."
        yield finding("moves-discarded", message, "Make them again with `dl-split move` if they still hold.")
    was = np.full(len(table), NOWHERE) if request.draws else before.home
    drawn_again = request.actions.redraw_val & (before.placed == Placed.MENDED)
    if len(rows := np.flatnonzero((new.placed == Placed.MENDED) & (new.home != was) & ~drawn_again)):
        moved = [f"{table.path[row]} to {SPLIT_NAMES[new.home[row]]}" for row in rows]
        message = f"{count(len(rows), 'image')} moved to join their group in an earlier split: {some(moved, 2)}."
        yield finding("leak-mended", message, "Results measured on them before were too good.", table.path[rows])
    kept = carried.old_row[carried.found_row >= 0]
    gone = ~old.missing
    gone[kept[kept >= 0]] = False
    if paths := old.table.path[gone].tolist():
        message = f"{count(len(paths), 'image')} gone since the last update: {some(paths)}."
        remedy = "Those from train and val keep their row until a redraw, so that they cannot return as test."
        yield finding("vanished", message, remedy, paths)
