"""From each group's home to each image's split: who is excluded, and why."""

from dataclasses import replace

import numpy as np

from dl_split.core.columns import Bools, Ints, Texts, any_in_group, blank, per_value
from dl_split.core.splits import EXCLUDED, TEST, TRAIN
from dl_split.core.states import NOTES, Placed, Reason
from dl_split.core.table import is_trained
from dl_split.manifest.lock import lock_of, must_stay
from dl_split.manifest.model import Manifest
from dl_split.manifest.restrictions import Restrictions


def with_exclusions(manifest: Manifest, restrictions: Restrictions) -> Manifest:
    """Decide the exclusions, and with them the `split` and `note` columns and what the lock covers."""
    table, home = manifest.table, manifest.home
    held_out = any_in_group(restrictions.held_out, manifest.links.group)
    # Held-out groups are in test for good, whatever becomes of the filter.
    placed = np.where(held_out & (manifest.placed == Placed.WAITING), "", manifest.placed)
    free = ~must_stay(manifest.lock, table)
    trains, by_rule = free & is_trained(home), placed != Placed.MOVED
    reasons: dict[Reason, Bools] = {
        Reason.MISSING: manifest.missing,
        Reason.UNREADABLE: table.reason == Reason.UNREADABLE,
        Reason.CUT: manifest.cut,
        Reason.DROPPED: placed == Placed.DROPPED,
        Reason.WHERE: free & by_rule & restrictions.outside_where,
        Reason.COUNT: home == EXCLUDED,
        Reason.UNLABELLED: trains & table.unlabelled,
        Reason.HELD_OUT: trains & by_rule & restrictions.held_out,
        Reason.FROM_SET: trains & restrictions.outside(manifest),
        Reason.TRAIN_ON: trains & (home == TRAIN) & restrictions.barred_from_train(manifest),
    }
    reason = blank(len(table))
    for name, rows in reversed(reasons.items()):
        reason[rows] = name
    split = np.where(reason == "", home, EXCLUDED)

    note = per_value(np.where(reason == "", placed, reason), lambda state: NOTES.get(state, ""))
    undrawn = (split == TEST) & by_rule
    note[undrawn & restrictions.outside_sets] = "outside --from-set"
    note[undrawn & held_out] = "held out"
    unreadable = reason == Reason.UNREADABLE
    note[unreadable] = table.note[unreadable]

    waiting = is_waiting(placed, split, restrictions.outside_sets)
    fold = np.where(is_trained(split), table.fold, 0)
    table = replace(table, split=split, reason=reason, note=note, waiting=waiting, fold=fold)
    return replace(manifest, table=table, placed=placed, lock=manifest.lock and lock_of(table, home, manifest.lock))


def is_waiting(placed: Texts, split: Ints, outside_sets: Bools) -> Bools:
    """New images wait in test for a draw, unless `--from-set` keeps them from ever being drawn."""
    waiting: Bools = (placed == Placed.WAITING) & (split == TEST) & ~outside_sets
    return waiting
