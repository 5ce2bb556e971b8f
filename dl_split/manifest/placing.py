"""Placing the groups that have no home yet: in a first draw, in an update, and in val again."""

import re
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from dl_split.core.columns import Bools, Ints, any_in_group, least_in_group, natural_ranks
from dl_split.core.errors import ImpossibleRequestError, InputError
from dl_split.core.phrases import count, some
from dl_split.core.sizes import Counts, Ratio
from dl_split.core.splits import EXCLUDED, NOWHERE, SPLITS, TEST, TRAIN, VAL
from dl_split.groups.grouping import Links
from dl_split.manifest.model import Manifest, Placed
from dl_split.manifest.restrictions import Restrictions, sizes_asked
from dl_split.selection.cutting_draw import draw_with_cuts
from dl_split.selection.draw import Draw, Strata
from dl_split.selection.problem import Keys
from dl_split.selection.targets import Target, equal_target, refuse_too_few
from dl_split.sets.values import Values

_ALL_BINS = (TRAIN, VAL, TEST, EXCLUDED)


@dataclass(frozen=True, slots=True)
class Placer:
    """Places the groups of one table."""

    values: Values
    links: Links
    keys: Keys
    restrictions: Restrictions

    def draw_all(self, manifest: Manifest) -> Manifest:
        group, drawable = self.links.groups(), self.restrictions.drawable(manifest)
        if not drawable.any():
            table = manifest.table
            why = f"{table.path[0]} is {table.note[0]}" if table.note.all() else "each is unlabelled or left out"
            raise ImpossibleRequestError(
                f"No image can be drawn: {why}.",
                "See how the images are read with `dl-split scan`.",
            )
        barred = self.restrictions.barred_from_train(manifest, group)
        refuse_too_few(manifest.table, sizes_asked(manifest.record), drawable, barred)
        drawn = self._draw_waiting(self.wait(manifest), _ALL_BINS)
        self._refuse_empty_split(drawn)
        return drawn

    def place_new(self, manifest: Manifest) -> Manifest:
        bins = {"test": (), "balance": _ALL_BINS, "train": (TRAIN, VAL)}[manifest.record.settings.new]
        manifest = self.wait(manifest)
        return self._draw_waiting(manifest, bins) if bins else manifest

    def wait(self, manifest: Manifest) -> Manifest:
        """Groups without a home wait in test, if they have an image that can be in a split."""
        group = self.links.groups(manifest.cut)
        waits = (manifest.home == NOWHERE) & any_in_group(self.restrictions.usable(manifest), group)
        placed = np.where(waits & (manifest.placed == ""), Placed.WAITING, manifest.placed)
        # Held-out groups are in test for good, whatever becomes of the filter.
        placed[any_in_group(self.restrictions.held_out, group) & (placed == Placed.WAITING)] = ""
        return replace(manifest, home=np.where(waits, TEST, manifest.home), placed=placed)

    def draw_val(self, manifest: Manifest) -> Manifest:
        """Share what is in train and val between them anew. Test is left alone."""
        group = self.links.groups(manifest.cut)
        trained = np.isin(manifest.home, (TRAIN, VAL)) & ~manifest.cut
        free = trained & ~any_in_group(manifest.placed == Placed.MOVED, group)
        target = self.restrictions.target(manifest, group, self.restrictions.drawable(manifest) & trained)
        target = Target(target.pool, tuple(map(_between_train_and_val, target.sizes)))
        return self._draw(manifest, free, target, (TRAIN, VAL))

    def number_folds(self, manifest: Manifest) -> Manifest:
        """Give each trained group a fold. A group that has one keeps it."""
        table, settings = manifest.table, manifest.record.settings
        group, trained = self.links.groups(manifest.cut), np.isin(table.split, (TRAIN, VAL))
        has_fold = trained & (table.fold > 0) & (table.fold <= settings.folds)
        if not has_fold.any() and (groups := len(np.unique(group[trained]))) < settings.folds:
            raise ImpossibleRequestError(
                f"--folds {settings.folds} needs as many groups outside test, and there are {groups}.",
                "Ask for fewer folds.",
            )
        placed = least_in_group(table.fold - 1, group, has_fold, NOWHERE)
        allowed = np.broadcast_to(np.arange(settings.folds + 1) < settings.folds, (len(table), settings.folds + 1))
        draw = Draw(
            self._strata(manifest),
            equal_target(trained, settings.folds),
            self.keys,
            placed,
            allowed,
            settings.seed,
        )
        return replace(manifest, table=replace(table, fold=np.where(trained, draw.run(group) + 1, 0)))

    def _draw_waiting(self, manifest: Manifest, bins: tuple[int, ...]) -> Manifest:
        group, drawable = self.links.groups(manifest.cut), self.restrictions.drawable(manifest)
        is_spare = (manifest.home == EXCLUDED) & (EXCLUDED in bins)
        free = any_in_group(drawable & ((manifest.placed == Placed.WAITING) | is_spare), group)
        return self._draw(manifest, free, self.restrictions.target(manifest, group, drawable), bins)

    def _draw(self, manifest: Manifest, free: Bools, target: Target, bins: tuple[int, ...]) -> Manifest:
        if not free.any():
            return manifest
        allowed = np.tile(np.isin(_ALL_BINS, bins), (len(free), 1))
        allowed[self.restrictions.barred_from_train(manifest, self.links.groups(manifest.cut)), TRAIN] = False
        placed = np.where(free, NOWHERE, manifest.home)
        order = self._order(manifest, target.counted & free)
        draw = Draw(self._strata(manifest), target, self.keys, placed, allowed, manifest.record.settings.seed, order)
        drawn = draw_with_cuts(draw, self.links, manifest.cut)
        has_place = free & (drawn.bins != NOWHERE)
        how = np.where(has_place & np.isin(manifest.placed, (Placed.WAITING, Placed.FOLLOWED)), "", manifest.placed)
        how[drawn.cut] = Placed.CUT
        return replace(manifest, home=np.where(has_place, drawn.bins, manifest.home), placed=how)

    def _strata(self, manifest: Manifest) -> Strata:
        names = manifest.record.settings.stratify
        return Strata.of(manifest.table, [self.values.column(self.values.before_draw(n, "--stratify")) for n in names])

    def _order(self, manifest: Manifest, rows: Bools) -> Ints | None:
        if not (name := manifest.record.settings.order_by):
            return None
        column = self.values.column(self.values.before_draw(name, "--order-by"))
        if lacking := manifest.table.path[rows & (column == "")].tolist():
            raise InputError(
                f"--order-by {name}: {count(len(lacking), 'image')} without a value, such as {some(lacking, 1)}.",
                f"Give them one, or leave them out with --where \"{name} != ''\".",
            )
        if unclear := next((v for v in set(column[rows].tolist()) if re.match(r"\d\d?[./-]\d\d?[./-]\d{4}", v)), None):
            raise InputError(
                f"--order-by {name}: dates such as {unclear} do not say which number is the month.",
                f"Write them as 2024-03-01, or read them with a pattern such as {{{name}:%d.%m.%Y}}.",
            )
        return natural_ranks(column)

    def _refuse_empty_split(self, manifest: Manifest) -> None:
        """Stop where links leave too few groups for the splits, though there are images enough."""
        group, drawable = self.links.groups(manifest.cut), self.restrictions.drawable(manifest)
        asked = np.flatnonzero(self.restrictions.target(manifest, group, drawable).shares[:, :EXCLUDED].any(axis=0))
        empty = [SPLITS[split] for split in asked if not np.any(manifest.home[drawable] == split)]
        sizes = np.bincount(group[drawable])
        if not empty or np.count_nonzero(sizes) >= len(asked) or sizes.max() == 1:
            return
        rows = np.flatnonzero(group == np.argmax(sizes))
        if len(np.unique(self.links.units()[rows])) > 1:
            bond, remedy = "look alike", "If they are different objects, add --similar off."
        elif len(np.unique(self.links.copy[rows])) > 1:
            bond, remedy = (
                "share an object id",
                "If the id is wrong, name another with --object or --pattern.",
            )
        else:
            bond, remedy = "are byte copies", "Add other images."
        raise ImpossibleRequestError(
            f"{' and '.join(empty)} would be empty: of {count(drawable.sum(), 'image')}, {len(rows):,} {bond}"
            f" and form the group {manifest.table.group[rows[0]]} ({some(manifest.table.path[rows].tolist())}).",
            f"{remedy} A 0 in --ratio leaves a split empty on purpose.",
        )


def _between_train_and_val(sizes: Ratio | Counts) -> Ratio | Counts:
    if isinstance(sizes, Counts):
        return Counts(
            (None, sizes.numbers[VAL], 0) if sizes.numbers[VAL] is not None else (sizes.numbers[TRAIN], None, 0),
            sizes.per_class,
        )
    train, val, _ = sizes.shares
    return Ratio((train / (train + val), val / (train + val), Fraction(0))) if train + val else sizes
