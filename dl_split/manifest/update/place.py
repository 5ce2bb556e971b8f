"""Placing the groups that have no home yet: by a first draw, by adopting a split, in an update, and in val again."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from dl_split.core.columns import Bools, Ints, any_in_group, natural_ranks
from dl_split.core.errors import ImpossibleRequestError, InputError, UsageError
from dl_split.core.findings import Finding, finding
from dl_split.core.phrases import count, some
from dl_split.core.sizes import Counts, Ratio
from dl_split.core.splits import EXCLUDED, NOWHERE, SPLITS, TEST, TRAIN, VAL
from dl_split.core.states import Placed
from dl_split.core.table import is_trained
from dl_split.dataset.existing_split import ExistingSplit
from dl_split.dataset.values import Values
from dl_split.groups.components import content_keys, with_group_names
from dl_split.groups.duplicates import values_with_links
from dl_split.groups.search import Searcher
from dl_split.manifest.model import Manifest
from dl_split.manifest.restrictions import (
    Restrictions,
    column_to_select_by,
    refuse_idle,
    restrictions_of,
    sizes_asked,
    strata_of,
    with_exclusions,
)
from dl_split.manifest.update.mend_leaks import mend
from dl_split.selection.chain import Probe
from dl_split.selection.cuts import draw_with_cuts
from dl_split.selection.draw import Draw
from dl_split.selection.problem import Keys
from dl_split.selection.targets import Target, refuse_too_few
from dl_split.sets.selector import Selector

_ALL_BINS = (TRAIN, VAL, TEST, EXCLUDED)


@dataclass(frozen=True, slots=True)
class Placer:
    """Places the groups of one table."""

    values: Values
    keys: Keys
    restrictions: Restrictions
    probe: Probe

    def draw_all(self, manifest: Manifest) -> Manifest:
        drawable = self.restrictions.drawable(manifest)
        if not drawable.any():
            table = manifest.table
            why = f"{table.path[0]} is {table.note[0]}" if manifest.lost.all() else "each is unlabelled or left out"
            raise ImpossibleRequestError(
                f"No image can be drawn: {why}.",
                "See how the images are read with `dl-split scan`.",
            )
        barred = self.restrictions.barred_from_train(manifest)
        refuse_too_few(manifest.table, sizes_asked(manifest.record), drawable, barred)
        drawn = self._draw_waiting(self.wait(manifest), _ALL_BINS)
        self._refuse_empty_split(drawn)
        return drawn

    def place_new(self, manifest: Manifest) -> Manifest:
        bins = {"test": (), "balance": _ALL_BINS, "train": (TRAIN, VAL)}[manifest.settings.new]
        manifest = self.wait(manifest)
        return self._draw_waiting(manifest, bins) if bins else manifest

    def wait(self, manifest: Manifest) -> Manifest:
        """Groups without a home wait in test, if they have an image that can be in a split."""
        group = manifest.links.group
        waits = (manifest.home == NOWHERE) & any_in_group(self.restrictions.usable(manifest), group)
        placed = np.where(waits & (manifest.placed == ""), Placed.WAITING, manifest.placed)
        # Held-out groups are in test for good, whatever becomes of the filter.
        placed[any_in_group(self.restrictions.held_out, group) & (placed == Placed.WAITING)] = ""
        return manifest.placing(np.where(waits, TEST, manifest.home), placed)

    def draw_val(self, manifest: Manifest) -> Manifest:
        """Share what is in train and val between them anew. Test is left alone."""
        group = manifest.links.group
        trained = is_trained(manifest.home) & ~manifest.cut
        free = trained & ~any_in_group(manifest.placed == Placed.MOVED, group)
        target = self.restrictions.target(manifest, self.restrictions.drawable(manifest) & trained)
        target = Target(target.pool, tuple(map(_between_train_and_val, target.sizes)))
        return self._draw(manifest, free, target, (TRAIN, VAL))

    def adopt(self, manifest: Manifest, existing: ExistingSplit) -> Manifest:
        """Take over the existing split, mend its leaks, and draw val from train if there is none."""
        if TRAIN not in existing.split:
            raise InputError(
                f"--adopt found no train split in {manifest.table.root}.",
                "Name its folders or lists with --train, --val and --test, or leave --adopt out.",
            )
        home = existing.earliest(len(manifest.table))
        home[any_in_group(self.restrictions.held_out, manifest.links.group)] = TEST
        home[manifest.lost] = NOWHERE
        manifest = self.wait(mend(replace(manifest, home=home), self.probe))
        return manifest if np.any((manifest.home == VAL) & ~manifest.cut) else self.draw_val(manifest)

    def with_adopted_sizes(self, manifest: Manifest) -> Manifest:
        """Record the sizes that came about as the target."""
        counted = self.restrictions.drawable(manifest) & ~manifest.table.waiting
        sizes = tuple(np.bincount(manifest.table.split[counted], minlength=EXCLUDED)[:EXCLUDED].tolist())
        decisions = replace(manifest.record.decisions, adopted_sizes=sizes if any(sizes) else ())
        return replace(manifest, record=replace(manifest.record, decisions=decisions))

    def keep_renamed(self, manifest: Manifest, renamed: Bools) -> Manifest:
        """A set that lists paths loses an image that is renamed, which must not cost the image its split."""
        placed = np.where(renamed & self.restrictions.outside(manifest), Placed.RENAMED, manifest.placed)
        return manifest.placing(manifest.home, placed)

    def idle_options(self, manifest: Manifest, refuse: bool) -> Iterator[Finding]:
        """An option that selects nothing stops a draw. By the time of an update, it is only worth a warning."""
        try:
            refuse_idle(self.restrictions, Selector(self.values, manifest.record.sets), manifest.settings)
        except UsageError as idle:
            if refuse:
                raise
            yield finding("selection-idle", idle.cause, "Old images keep their split, but new ones are not caught.")

    def _draw_waiting(self, manifest: Manifest, bins: tuple[int, ...]) -> Manifest:
        group, drawable = manifest.links.group, self.restrictions.drawable(manifest)
        is_spare = (manifest.home == EXCLUDED) & (EXCLUDED in bins)
        free = any_in_group(drawable & ((manifest.placed == Placed.WAITING) | is_spare), group)
        return self._draw(manifest, free, self.restrictions.target(manifest, drawable), bins)

    def _draw(self, manifest: Manifest, free: Bools, target: Target, bins: tuple[int, ...]) -> Manifest:
        if not free.any():
            return manifest
        allowed = np.tile(np.isin(_ALL_BINS, bins), (len(free), 1))
        allowed[self.restrictions.barred_from_train(manifest), TRAIN] = False
        placed = np.where(free, NOWHERE, manifest.home)
        order = self._order(manifest, target.counted & free)
        draw = Draw(
            strata_of(self.values, manifest.record), target, self.keys, placed, allowed, manifest.settings.seed, order
        )
        drawn, links = draw_with_cuts(draw, manifest.links, self.probe)
        has_place = free & (drawn != NOWHERE)
        how = np.where(has_place & np.isin(manifest.placed, (Placed.WAITING, Placed.FOLLOWED)), "", manifest.placed)
        how[links.cut] = Placed.CUT
        return replace(manifest, links=links).placing(np.where(has_place, drawn, manifest.home), how)

    def _order(self, manifest: Manifest, rows: Bools) -> Ints | None:
        if not (name := manifest.settings.order_by):
            return None
        column = column_to_select_by(self.values, manifest.record, name, "--order-by")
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
        """Stop where a split that was asked for gets no image, and say what has taken them."""
        group, drawable = manifest.links.group, self.restrictions.drawable(manifest)
        split = with_exclusions(manifest, self.restrictions).table.split
        asked = np.flatnonzero(self.restrictions.target(manifest, drawable).shares[:, :EXCLUDED].any(axis=0))
        empty = [SPLITS[one] for one in asked if not np.any(split == one)]
        sizes = np.bincount(group[drawable])
        if not empty:
            return
        opening, on_purpose = f"{' and '.join(empty)} would be empty", "A 0 in --ratio leaves a split empty on purpose."
        if (held := any_in_group(self.restrictions.held_out, group) & drawable).any():
            named = int(np.sum(self.restrictions.held_out & drawable))
            raise ImpossibleRequestError(
                f"{opening}: --hold-out names {named:,} of {count(drawable.sum(), 'image')}, and their groups"
                f" have {held.sum():,}.",
                "Hold out less. If an id recurs in different objects, add what tells them apart to --object."
                f" {on_purpose}",
            )
        if np.count_nonzero(sizes) >= len(asked) or sizes.max() == 1:
            raise ImpossibleRequestError(
                f"{opening}: the images form only {count(np.count_nonzero(sizes), 'group')}, and train gets"
                " one of each class first.",
                f"Add images, or label more of them. {on_purpose}",
            )
        rows = np.flatnonzero(group == np.argmax(sizes))
        if len(np.unique(manifest.links.unit[rows])) > 1:
            bond, remedy = "look alike", "If they are different objects, add --similar off."
        elif len(np.unique(manifest.links.copy[rows])) > 1:
            bond, remedy = (
                "share an object id",
                "If the id is wrong, name another with --object or --pattern.",
            )
        else:
            bond, remedy = "are byte copies", "Add other images."
        raise ImpossibleRequestError(
            f"{opening}: of {count(drawable.sum(), 'image')}, {len(rows):,} {bond}"
            f" and form the group {manifest.table.group[rows[0]]} ({some(manifest.table.path[rows].tolist())}).",
            f"{remedy} {on_purpose}",
        )


def placer_for(manifest: Manifest, searcher: Searcher) -> tuple[Manifest, Placer]:
    """The manifest with its groups named, since a filter may ask for them, and its placer."""
    keys = content_keys(manifest.table)
    values = values_with_links(with_group_names(manifest.table, manifest.links.group, keys), manifest.links)
    return replace(manifest, table=values.table), Placer(
        values, keys, restrictions_of(values, manifest.record), searcher
    )


def _between_train_and_val(sizes: Ratio | Counts) -> Ratio | Counts:
    if isinstance(sizes, Counts):
        return Counts(
            (None, sizes.numbers[VAL], 0) if sizes.numbers[VAL] is not None else (sizes.numbers[TRAIN], None, 0),
            sizes.per_class,
        )
    train, val, _ = sizes.shares
    return Ratio((train / (train + val), val / (train + val), Fraction(0))) if train + val else sizes
