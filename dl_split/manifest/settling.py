"""From each group's home to each image's split: who is excluded, and why."""

from dataclasses import replace

import numpy as np

from dl_split.core.columns import Bools, Ints, Texts, any_in_group, blank, per_value, texts
from dl_split.core.splits import EXCLUDED, TEST, TRAIN, VAL
from dl_split.manifest.model import NOTES, Lock, Manifest, Placed, Reason
from dl_split.manifest.restrictions import Restrictions


def settle(manifest: Manifest, group: Ints, restrictions: Restrictions) -> Manifest:
    """Decide the exclusions, and with them the `split` and `note` columns and what the lock covers."""
    table, home, placed = manifest.table, manifest.home, manifest.placed
    free = ~manifest.is_locked
    trains = free & np.isin(home, (TRAIN, VAL))
    by_rule = placed != Placed.MOVED
    reasons: dict[str, Bools] = {
        Reason.MISSING: manifest.missing,
        Reason.UNREADABLE: manifest.reason == Reason.UNREADABLE,
        Reason.CUT: manifest.cut,
        Reason.DROPPED: placed == Placed.DROPPED,
        Reason.WHERE: free & by_rule & restrictions.outside_where,
        Reason.COUNT: home == EXCLUDED,
        Reason.UNLABELLED: trains & table.unlabelled,
        Reason.HELD_OUT: trains & by_rule & restrictions.held_out,
        Reason.FROM_SET: trains & restrictions.outside(manifest),
        Reason.TRAIN_ON: trains & (home == TRAIN) & restrictions.barred_from_train(manifest, group),
    }
    reason = blank(len(table))
    for name, rows in reversed(reasons.items()):
        reason[rows] = name
    split = np.where(reason == "", home, EXCLUDED)

    note = per_value(np.where(reason == "", placed, reason), lambda code: NOTES.get(code, ""))
    undrawn = (split == TEST) & by_rule
    note[undrawn & restrictions.outside_sets] = "outside --from-set"
    note[undrawn & any_in_group(restrictions.held_out, group)] = "held out"
    unreadable = reason == Reason.UNREADABLE
    note[unreadable] = table.note[unreadable]
    table = replace(
        table,
        split=split,
        note=note,
        waiting=note == NOTES[Placed.WAITING],
        fold=np.where(np.isin(split, (TRAIN, VAL)), table.fold, 0),
    )
    settled = replace(manifest, table=table, reason=reason)
    return replace(settled, lock=lock_of(settled)) if manifest.lock else settled


def unreadable_notes(problem: Texts) -> Texts:
    return per_value(problem, lambda why: f"{NOTES[Reason.UNREADABLE]}: {why}" if why else "")


def lock_of(manifest: Manifest) -> Lock:
    """Everything that is in train or val now, and every content that the lock held before."""
    table = manifest.table
    rows = np.isin(table.split, (TRAIN, VAL)) | (manifest.missing & np.isin(manifest.home, (TRAIN, VAL)))
    entries = set(
        zip(table.path[rows].tolist(), table.sha256[rows].tolist(), manifest.home[rows].tolist(), strict=True)
    )
    if old := manifest.lock:
        present = {entry[1:] for entry in entries}
        before = zip(old.path.tolist(), old.sha256.tolist(), old.split.tolist(), strict=True)
        entries |= {entry for entry in before if entry[1:] not in present}
    path, sha256, split = zip(*sorted(entries), strict=True) if entries else ((), (), ())
    return Lock(texts(path), texts(sha256), np.array(split, np.int64))
