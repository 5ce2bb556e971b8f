"""Changes by hand: moves, edits to the split column, and corrected labels."""

from dataclasses import replace

import numpy as np

from dl_split.core.columns import (
    Bools,
    Ints,
    any_in_group,
    explode,
    join_values,
    least_in_group,
    per_value,
    split_values,
)
from dl_split.core.errors import InputError, LockedError
from dl_split.core.phrases import count, some
from dl_split.core.splits import EXCLUDED, NOWHERE, SPLIT_NAMES
from dl_split.groups.grouping import Links
from dl_split.labels.verdicts import verdicts_of, words_of
from dl_split.labels.words import BAD, GOOD
from dl_split.manifest.model import Manifest, Placed

_CORRECTION = "to:"


def move(manifest: Manifest, links: Links, destination: Ints) -> Manifest:
    """Send the rows that have a destination there, with their groups. EXCLUDED drops just those rows."""
    table = manifest.table
    dropped = destination == EXCLUDED
    named = (destination != NOWHERE) & ~dropped
    cut = manifest.cut & ~any_in_group(named, links.copy)
    group = links.groups(cut)
    wanted = least_in_group(destination, group, named, NOWHERE)
    if (torn := named & (destination != wanted)).any():
        rows = named & (group == group[torn][0])
        sent = [f"{path} to {SPLIT_NAMES[to]}" for path, to in zip(table.path[rows], destination[rows], strict=True)]
        raise InputError(f"One group cannot go to two splits: {some(sent, 4)}.", "Give its images the same split.")
    home = np.where(wanted != NOWHERE, wanted, manifest.home)
    _refuse_unlocking(manifest, np.where(dropped & manifest.is_locked, EXCLUDED, home))

    placed = manifest.placed.copy()
    is_placed_anew = (wanted != NOWHERE) & ((home != manifest.home) | (placed == Placed.WAITING) | manifest.cut)
    placed[is_placed_anew & (placed != Placed.DROPPED)] = Placed.FOLLOWED
    placed[named] = Placed.MOVED
    placed[dropped & ~cut] = Placed.DROPPED
    return replace(manifest, home=home, placed=placed)


def edits_of(manifest: Manifest) -> Ints:
    """Where the split column was edited by hand, the split that it now says; elsewhere NOWHERE."""
    return np.where(manifest.table.split != manifest.written_split, manifest.table.split, NOWHERE)


def _refuse_unlocking(manifest: Manifest, home: Ints) -> None:
    locked = manifest.locked
    if paths := manifest.table.path[(locked != NOWHERE) & (home != locked)].tolist():
        raise LockedError(
            f"The split folder is locked, and {count(len(paths), 'image')} would leave train or val: {some(paths)}.",
            "Only test images can move. If the trained model no longer matters, run `dl-split unlock`.",
        )


def correct_labels(manifest: Manifest, rows: Bools, label: str) -> Manifest:
    """`Dent` means the class `dent` if there is one, and `NG` means `bad` where the labels are verdicts."""
    classes, words = explode(manifest.table.label)[2], words_of(manifest.record.settings)
    spelling = {name.casefold(): name for name in classes} | dict(zip(classes, classes, strict=True))

    def spelled(name: str) -> str:
        verdict = words.named_by(name) if classes and {GOOD, BAD}.issuperset(classes) else ""
        return spelling.get(name) or spelling.get(name.casefold()) or verdict or name

    cell = join_values(sorted({spelled(name.strip()) for name in split_values(label)} - {""}))
    if not cell:
        _refuse_unlocking(manifest, np.where(rows & manifest.is_locked, EXCLUDED, manifest.home))
    return with_corrections(replace(manifest, corrected=np.where(rows, _CORRECTION + cell, manifest.corrected)))


def with_corrections(manifest: Manifest) -> Manifest:
    """The manifest with the labels that were given by hand in place of those that were read."""
    table, rows, settings = manifest.table, manifest.corrected != "", manifest.record.settings
    if not rows.any():
        return manifest
    label = np.where(rows, per_value(manifest.corrected, lambda cell: cell.removeprefix(_CORRECTION)), table.label)
    verdict = verdicts_of(label, settings, words_of(settings))
    return replace(
        manifest,
        table=replace(table, label=label, verdict=verdict, instances=np.where(rows, "", table.instances)),
    )
