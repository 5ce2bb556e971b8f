"""Putting back the recomputed columns of a manifest that a spreadsheet has saved."""

import math
import re
from dataclasses import replace

import numpy as np

from dl_split.core.columns import Texts, as_number, blank
from dl_split.core.findings import Finding, finding
from dl_split.core.phrases import count, some
from dl_split.core.table import ImageTable
from dl_split.manifest.matching import match
from dl_split.manifest.model import Manifest
from dl_split.manifest.moving import with_corrections
from dl_split.sets.values import Values

_READ_COLUMNS = ("label", "verdict", "instances", "annotation", "mask")
_REFORMATTED = re.compile(r"[\d\s./:,%T+-]+(?:[AP]M)?|\d+[-. ]+\w{3}|\w{3}[-. ]+\d+", re.IGNORECASE)


def with_columns_of(manifest: Manifest, found: ImageTable) -> Manifest:
    """The manifest with labels and fields as the images have them. Rows without an image stay as they are."""
    table, found_row = manifest.table, match(found, manifest.table)

    def restored(theirs: Texts, ours: Texts) -> Texts:
        return np.where(found_row >= 0, theirs[found_row], ours)

    fields = {
        name: restored(column, table.fields.get(name, blank(len(table)))) for name, column in found.fields.items()
    }
    columns = {name: restored(getattr(found, name), getattr(table, name)) for name in _READ_COLUMNS}
    return with_corrections(replace(manifest, table=replace(table, fields=fields, **columns), touched=False))  # type: ignore[arg-type]


def lost_edits(edited: ImageTable, recomputed: ImageTable) -> list[Finding]:
    """A finding for each column in which someone changed more than the spelling."""
    before, after = Values(edited), Values(recomputed)
    findings = []
    for name in ("label", "verdict", "group", "sets", "note", *edited.fields):
        theirs = before.column(name)
        ours = after.column(name) if name in after.names else blank(len(edited))
        rows = [row for row in np.flatnonzero(theirs != ours).tolist() if not _is_respelling(theirs[row], ours[row])]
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


def _is_respelling(saved: str, original: str) -> bool:
    """Whether a spreadsheet would do this by itself: `007` to `7`, `0.5` to `0,5`, a date to its own form."""
    number, exact = as_number(saved.replace(",", ".")), as_number(original)
    if number is not None and exact is not None:
        return math.isclose(number, exact, rel_tol=1e-4)
    if _REFORMATTED.fullmatch(saved) and _REFORMATTED.fullmatch(original):
        return True
    return saved.strip() == original.strip() or (original.casefold() in ("true", "false") and saved.isupper())
