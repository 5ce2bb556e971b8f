"""What an update changed, as counts and as findings."""

from collections.abc import Iterator
from typing import SupportsInt

import numpy as np

from dl_split.core.columns import Ints, explode
from dl_split.core.errors import ImpossibleRequestError, InputError
from dl_split.core.findings import Finding, finding
from dl_split.core.phrases import count, some
from dl_split.core.splits import NOWHERE, SPLIT_NAMES, SPLITS, TEST, VAL
from dl_split.core.states import Placed
from dl_split.manifest.model import Manifest
from dl_split.manifest.update.request import Request


def refuse_mostly_gone(old: Manifest, new: Manifest, old_row: Ints) -> None:
    """An unmounted share or a wrong folder looks like a mass deletion, which would wreck the manifest."""
    was_there = ~old.lost
    still_there = old_row[(old_row >= 0) & ~new.lost]
    gone = int(was_there.sum() - was_there[still_there].sum())
    if 2 * gone > was_there.sum():
        raise InputError(
            f"{gone:,} of the manifest's {count(was_there.sum(), 'image')} are gone from {old.record.root}"
            " or cannot be read, so nothing was changed.",
            "Mount the share, name every image folder, or give their place with --root."
            " If they are meant to be gone, add --allow-missing.",
        )


def refuse_mostly_unlabelled(old: Manifest, new: Manifest, old_row: Ints) -> None:
    """A table that was cut short would empty train and val just as surely."""
    had_label = np.append(old.table.label != "", False)[old_row] & ~new.missing
    lost = int(np.sum(had_label & (new.table.label == "")))
    if 2 * lost > had_label.sum() and new.settings.labels != "none":
        raise InputError(
            f"{lost:,} of {count(had_label.sum(), 'labelled image')} have lost their label, so nothing was changed.",
            "Mend the table, names or pattern that the labels come from. If this is meant, add --allow-missing.",
        )


def refuse_gutting(old: Manifest, new: Manifest, old_row: Ints) -> None:
    """A better search may find so many leaks that mending them would leave too little to measure a model on."""
    was = np.append(old.table.split, NOWHERE)[old_row]
    for split in (TEST, VAL):
        had = (was == split) & ~new.lost
        if 2 * (lost := int(np.sum(had & (new.table.split != split)))) > had.sum():
            anew = "Draw into a new folder with -o" if old.lock else "Draw anew with --redraw"
            raise ImpossibleRequestError(
                f"The search has improved since this split was drawn, and finds that {lost:,} of the"
                f" {count(had.sum(), 'image')} in {SPLITS[split]} leak."
                " Mending that would gut it, so nothing was changed.",
                f"{anew}, and train again. To mend the leaks regardless, add --relink.",
            )


def count_changes(old: Manifest, new: Manifest, old_row: Ints) -> dict[str, int]:
    rows = np.flatnonzero(old_row >= 0)
    olds = old_row[rows]
    before, after, present = old.table.take(olds), new.table.take(rows), ~new.missing[rows]
    was_placed = before.waiting & ~after.waiting & (after.reason == "")
    counts: dict[str, SupportsInt] = {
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


def change_findings(
    old: Manifest, before: Manifest, new: Manifest, old_row: Ints, request: Request
) -> Iterator[Finding]:
    """`before` has the rows of `new`, in the state that they had in `old`."""
    table = new.table
    if request.draws and (moves := int(np.isin(old.placed, (Placed.MOVED, Placed.DROPPED)).sum())):
        message = f"The redraw discarded {count(moves, 'manual move')}."
        yield finding("moves-discarded", message, "Make them again with `dl-split move` if they still hold.")
    was = np.full(len(table), NOWHERE) if request.draws else before.home
    drawn_again = request.actions.redraw_val & (before.placed == Placed.MENDED)
    yield from mended_findings(new, np.where(drawn_again, new.home, was))
    if paths := table.path[(old_row < 0) & (was != NOWHERE)].tolist():
        message = (
            f"{count(len(paths), 'new image')} may be versions of old ones, and so have their split: {some(paths)}."
        )
        yield finding("replaced", message, "If they are unrelated, `dl-split move` puts them elsewhere.", paths)
    if not request.draws:
        had, has = (set(explode(one.label[(one.split == TEST) & ~one.waiting])[2]) for one in (old.table, table))
        if left := sorted(had & set(explode(table.label)[2]) - has):
            message = f"Test has lost its last image of {some(left)}."
            yield finding("class-missing", message, "Add images of it with --new balance, or draw again with --redraw.")
    kept = old_row[~new.missing]
    gone = ~old.missing
    gone[kept[kept >= 0]] = False
    if paths := old.table.path[gone].tolist():
        message = f"{count(len(paths), 'image')} gone since the last update: {some(paths)}."
        remedy = "They keep their rows until a redraw, so that each can return to its own split."
        yield finding("vanished", message, remedy, paths)


def mended_findings(new: Manifest, was: Ints) -> Iterator[Finding]:
    """`was` has each row's home before."""
    if len(rows := np.flatnonzero((new.placed == Placed.MENDED) & (new.home != was))):
        moved = [f"{new.table.path[row]} to {SPLIT_NAMES[new.home[row]]}" for row in rows]
        message = f"{count(len(rows), 'image')} moved to join their group in an earlier split: {some(moved, 2)}."
        yield finding("leak-mended", message, "Results measured on them before were too good.", new.table.path[rows])
