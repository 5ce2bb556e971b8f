"""Where the settings allow each image to be, and so who is excluded from its group's home, and why."""

from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from dl_split.core.columns import Bools, Ints, Texts, any_in_group, blank, explode, per_value, split_values
from dl_split.core.errors import UsageError, suggest
from dl_split.core.settings import Settings
from dl_split.core.sizes import Ratio, Sizes, sizes_of
from dl_split.core.splits import EXCLUDED, TEST, TRAIN
from dl_split.core.states import NOTES, Placed, Reason
from dl_split.core.table import ImageTable, is_trained
from dl_split.dataset.corrections.file import Kind
from dl_split.dataset.corrections.marks import is_marked, marked
from dl_split.dataset.values import Values
from dl_split.manifest.lock import lock_of, must_stay
from dl_split.manifest.model import Manifest
from dl_split.manifest.split_yaml import Record
from dl_split.selection.draw import Strata
from dl_split.selection.targets import Target, target_of
from dl_split.sets.selector import Selector


@dataclass(frozen=True, slots=True)
class Restrictions:
    outside_where: Bools
    held_out: Bools
    outside_sets: Bools
    not_trainable: Bools
    """Has a label that `--train-on` does not name."""

    def barred_from_train(self, manifest: Manifest) -> Bools:
        """Every view of a part that may not be trained on."""
        return any_in_group(self.not_trainable & ~manifest.missing, manifest.links.group)

    def usable(self, manifest: Manifest) -> Bools:
        """The images that can be in a split at all."""
        outside = self.outside_where & (manifest.placed != Placed.MOVED)
        usable: Bools = ~(
            manifest.lost | manifest.cut | (manifest.placed == Placed.DROPPED) | outside | self.corrected_out(manifest)
        )
        return usable

    def corrected_out(self, manifest: Manifest) -> Bools:
        """What a correction excludes, unless a model was trained on it."""
        named = is_marked(manifest.table.corrections, Kind.EXCLUDE)
        return named & ~must_stay(manifest.lock, manifest.table) if named.any() else named

    def drawable(self, manifest: Manifest) -> Bools:
        """The images that count towards the sizes once they are placed."""
        drawable: Bools = self.usable(manifest) & ~manifest.table.unlabelled & ~self.outside(manifest)
        return drawable

    def outside(self, manifest: Manifest) -> Bools:
        """The images that `--from-set` leaves out. One that was moved, or only renamed, is not among them."""
        outside: Bools = self.outside_sets & (manifest.placed != Placed.MOVED) & (manifest.placed != Placed.RENAMED)
        return outside

    def target(self, manifest: Manifest, counted: Bools) -> Target:
        # Adopted sizes already allow for what may not train.
        barred = self.barred_from_train(manifest) & (not manifest.record.decisions.adopted_sizes)
        return target_of(manifest.table, sizes_asked(manifest.record), counted, barred)


def sizes_asked(record: Record) -> Sizes:
    if adopted := record.decisions.adopted_sizes:
        return Ratio(tuple(Fraction(size, sum(adopted)) for size in adopted))
    return sizes_of(record.settings)


def strata_of(values: Values, record: Record) -> Strata:
    return Strata.of(
        values.table, [column_to_select_by(values, record, name, "--stratify") for name in record.settings.stratify]
    )


def column_to_select_by(values: Values, record: Record, name: str, option: str) -> Texts:
    """The table gets its `sets` column last, so a draw works out those sets that do not depend on it."""
    name = values.before_draw(name, option)
    if name != "sets":
        return values.column(name)
    if not (column := Selector(values, record.sets, for_selection=True).membership()[0]).any():
        raise UsageError(
            f"{option} sets needs sets that do not depend on the split.", "Define them with `dl-split sets add`."
        )
    return column


def restrictions_of(values: Values, record: Record) -> Restrictions:
    table, settings, selector = values.table, record.settings, Selector(values, record.sets, for_selection=True)
    nobody = np.zeros(len(table), bool)
    return Restrictions(
        outside_where=~selector.select(settings.where) if settings.where else nobody,
        held_out=selector.select(settings.hold_out) if settings.hold_out else nobody,
        outside_sets=~selector.union(settings.from_set) if settings.from_set else nobody,
        not_trainable=_not_trainable(table, settings.train_on) if settings.train_on else nobody,
    )


def _not_trainable(table: ImageTable, name: str) -> Bools:
    has_label = per_value(table.label, lambda cell: split_values(cell) == [name], bool)
    barred: Bools = ~(has_label | (table.verdict == name) | (table.label == ""))
    return barred


def refuse_idle(restrictions: Restrictions, selector: Selector, settings: Settings) -> None:
    """Refuse an option that selects nothing or everything, which is surely not what was meant."""
    table, taking_part = selector.values.table, ~restrictions.outside_where
    try_it = "Try the filter with `dl-split ls IMAGES --where`."
    if not taking_part.any():
        raise UsageError(f"--where {settings.where} matches no image.", try_it)
    if settings.hold_out and len(set(restrictions.held_out[taking_part].tolist())) < 2:
        how_many = "every" if restrictions.held_out[taking_part].any() else "no"
        raise UsageError(f"--hold-out {settings.hold_out} matches {how_many} image.", try_it)
    for name in settings.from_set:
        if not selector.members(name).any():
            raise UsageError(f"The set '{name}' has no images here.", "See its size with `dl-split sets list`.")
    if settings.train_on and (restrictions.not_trainable | (table.label == "")).all():
        known = {*explode(table.label)[2], *table.verdict.tolist()} - {""}
        raise UsageError(
            f"--train-on names '{settings.train_on}', which is no image's label or verdict.",
            f"{suggest(settings.train_on, sorted(known))} --good LABEL says which classes are good.",
        )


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
        Reason.CORRECTION: restrictions.corrected_out(manifest),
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
    for why, named in marked(table.corrections, Kind.EXCLUDE).items():
        note[[row for row in named if why and reason[row] == Reason.CORRECTION]] += f": {why}"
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
