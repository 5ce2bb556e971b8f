"""Changes by hand: moves, and what an editor or a spreadsheet did to `manifest.csv`."""

import math
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from dl_split.core.columns import (
    Ints,
    Texts,
    any_in_group,
    blank,
    ints,
    least_in_group,
)
from dl_split.core.errors import InputError, UsageError
from dl_split.core.findings import Finding, finding
from dl_split.core.paths import PathLike, PathMatcher
from dl_split.core.phrases import count, some
from dl_split.core.splits import EXCLUDED, NOWHERE, SPLIT_NAMES
from dl_split.core.states import Placed, Reason
from dl_split.core.table import ImageTable
from dl_split.core.text import as_number
from dl_split.dataset.identity import recognise
from dl_split.dataset.values import Values
from dl_split.groups.links import Links
from dl_split.manifest.csv_files import read_lists
from dl_split.manifest.lock import refuse_leaving
from dl_split.manifest.model import Manifest
from dl_split.sets.selector import Selector

_READ_COLUMNS = ("label", "verdict", "instances", "annotation", "mask", "corrected", "corrections")
_REFORMATTED = re.compile(r"[\d\s./:,%T+-]+(?:[AP]M)?|\d+[-. ]+\w{3}|\w{3}[-. ]+\d+", re.IGNORECASE)


def named_rows(selector: Selector, paths: PathLike | Sequence[PathLike], where: str) -> Ints:
    """The images that are named and match the filter."""
    paths = [paths] if isinstance(paths, str | os.PathLike) else paths
    if not paths and not where:
        raise UsageError("No images were named.", "Give their paths, or select them with --where.")
    table = selector.values.table
    missing = table.reason == Reason.MISSING
    rows = np.zeros(len(table), bool) if paths else ~missing
    if paths:
        rows[PathMatcher(table.root, table.path.tolist()).find_each(paths)] = True
    if gone := table.path[rows & missing].tolist():
        raise InputError(f"Gone from disk: {some(gone)}.", "Restore them and run `dl-split update` first.")
    return np.flatnonzero(rows & selector.select(where) if where else rows)


def move(manifest: Manifest, destination: Ints) -> Manifest:
    """Send the rows that have a destination there, with their groups. EXCLUDED drops just those rows."""
    table, links = manifest.table, manifest.links
    dropped = destination == EXCLUDED
    named = (destination != NOWHERE) & ~dropped
    cut = manifest.cut & ~any_in_group(named, links.copy)
    group = links.cutting(cut).group
    wanted = least_in_group(destination, group, named, NOWHERE)
    if (torn := named & (destination != wanted)).any():
        rows = named & (group == group[torn][0])
        sent = [f"{path} to {SPLIT_NAMES[to]}" for path, to in zip(table.path[rows], destination[rows], strict=True)]
        raise InputError(f"One group cannot go to two splits: {some(sent, 4)}.", "Give its images the same split.")
    home = np.where(wanted != NOWHERE, wanted, manifest.home)
    refuse_leaving(manifest.lock, table, home, dropped)

    placed = manifest.placed.copy()
    is_placed_anew = (wanted != NOWHERE) & ((home != manifest.home) | (placed == Placed.WAITING) | manifest.cut)
    placed[is_placed_anew & (placed != Placed.DROPPED)] = Placed.FOLLOWED
    placed[named] = Placed.MOVED
    placed[dropped & ~cut] = Placed.DROPPED
    return manifest.placing(home, placed)


def edits_of(manifest: Manifest) -> Ints:
    """Where the split column was edited by hand, the split that it now says; elsewhere NOWHERE."""
    return np.where(manifest.table.split != manifest.written_split, manifest.table.split, NOWHERE)


def with_columns_of(manifest: Manifest, found: ImageTable) -> Manifest:
    """The manifest with labels and fields as the images have them. Rows without an image stay as they are."""
    table, found_row = manifest.table, recognise(found, manifest.table).same

    def restored(theirs: Texts, ours: Texts) -> Texts:
        return np.where(found_row >= 0, theirs[found_row], ours)

    fields = {
        name: restored(column, table.fields.get(name, blank(len(table)))) for name, column in found.fields.items()
    }
    columns = {name: restored(getattr(found, name), getattr(table, name)) for name in _READ_COLUMNS}
    table = replace(table, fields=fields, **columns)  # type: ignore[arg-type]
    links = Links.of(table, manifest.links.recorded, manifest.cut)
    return replace(manifest, table=table, links=links, touched=False)


def lost_edits(edited: ImageTable, recomputed: ImageTable) -> list[Finding]:
    """A finding for each column in which someone changed more than the spelling."""
    before, after = Values(edited), Values(recomputed)
    findings = []
    for name in ("label", "verdict", "group", "sets", "note", *edited.fields):
        theirs = before.column(name)
        ours = after.column(name) if name in after.names else blank(len(edited))
        rows = [row for row in np.flatnonzero(theirs != ours).tolist() if not is_respelling(theirs[row], ours[row])]
        if rows:
            paths = edited.path[rows].tolist()
            message = f"'{name}' is recomputed, so what manifest.csv says for {count(len(rows), 'image')} is lost"
            remedy = (
                "Correct labels with `dl-split label`."
                if name in ("label", "verdict")
                else "Edit only the split column."
            )
            findings.append(finding("edit-lost", f"{message}: {some(paths)}.", remedy, paths))
    return findings


def is_respelling(saved: str, original: str) -> bool:
    """Whether a spreadsheet would do this by itself: `007` to `7`, `0.5` to `0,5`, a date to its own form."""
    if saved == original:
        return True
    number, exact = as_number(saved.replace(",", ".")), as_number(original)
    if number is not None and exact is not None:
        return math.isclose(number, exact, rel_tol=1e-4)
    if _REFORMATTED.fullmatch(saved) and _REFORMATTED.fullmatch(original):
        return True
    return saved.strip() == original.strip() or (original.casefold() in ("true", "false") and saved.isupper())


def restore_deleted_rows(manifest: Manifest, folder: Path) -> tuple[Manifest, tuple[Finding, ...]]:
    """An image whose row was deleted by hand would count as new. The lists still know its split."""
    listed = {path: split for split, paths in read_lists(folder).items() for path in paths}
    split = ints(listed.get(path, NOWHERE) for path in manifest.table.path.tolist())
    deleted = (manifest.home == NOWHERE) & (split != NOWHERE)
    if not (paths := manifest.table.path[deleted].tolist()):
        return manifest, ()
    message = f"{count(len(paths), 'row')} deleted from manifest.csv came back: {some(paths)}."
    found = finding("edit-lost", message, "To leave an image out, set its split to excluded.", paths)
    return replace(manifest, home=np.where(deleted, split, manifest.home)), (found,)
