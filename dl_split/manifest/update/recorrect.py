"""Bringing a split folder in line with the corrections, without looking for new images."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace

import numpy as np

from dl_split.core.columns import any_in_group
from dl_split.core.conflicts import has_conflict
from dl_split.core.findings import Finding, finding
from dl_split.core.phrases import count, some, update_command
from dl_split.core.splits import NOWHERE, TEST
from dl_split.core.states import Placed
from dl_split.core.table import ImageTable
from dl_split.core.text_files import read_bytes
from dl_split.dataset.corrections.applying import corrected, source_of
from dl_split.dataset.corrections.file import (
    Corrections,
    Kind,
    corrections_bytes,
    current_corrections,
    parse_corrections,
    written,
)
from dl_split.dataset.corrections.marks import is_marked, marked
from dl_split.groups.links import Links
from dl_split.groups.search import Searcher
from dl_split.manifest.hand_edits import with_columns_of
from dl_split.manifest.model import Manifest
from dl_split.manifest.split_folder import SplitFolder
from dl_split.manifest.update.changes import mended_findings
from dl_split.manifest.update.gaps import with_wide_gaps
from dl_split.manifest.update.link import with_links
from dl_split.manifest.update.mend_leaks import mend
from dl_split.manifest.update.request import Request


def corrections_for(folder: SplitFolder) -> Corrections:
    manifest = folder.manifest
    return current_corrections(folder.pictures.scanner.run.options, manifest.corrections, manifest.record.sets.file)


def recording(manifest: Manifest, corrections: Corrections) -> Manifest:
    """The manifest with the corrections that it has used, and their place."""
    file = corrections.file if corrections.entries or manifest.record.corrections_file else None
    used = corrections_bytes(corrections.entries) if corrections.entries else b""
    return replace(manifest, record=replace(manifest.record, corrections_file=file), used_corrections=used)


def recorrected(folder: SplitFolder, corrections: Corrections) -> SplitFolder:
    old = folder.manifest
    table, findings = _corrected_table(folder, corrections)
    if np.any((old.table.corrected != "") & (table.corrected == "")):  # Only the source knows the label that returns.
        table = with_columns_of(old, folder.dataset(corrections=corrections).table).table
    manifest = recording(replace(old, table=table, links=Links.of(table, old.links.recorded, old.cut)), corrections)
    searcher = Searcher(table, folder.pictures, old.settings.distinct)
    if any(marked(old.table.corrections, kind) != marked(table.corrections, kind) for kind in (Kind.LINK, Kind.UNLINK)):
        manifest, searched = with_links(old, manifest, np.arange(len(table)), searcher, relink=False)
        unmended, manifest = manifest, mend(manifest, searcher)
        manifest = with_wide_gaps(
            manifest, searcher, searched | (manifest.cut != unmended.cut), manifest.home != NOWHERE
        )
        manifest = replace(manifest, record=replace(manifest.record, proof=manifest.proof()))
        findings += tuple(mended_findings(manifest, old.home))
    # An image that was excluded from the start has no home yet.
    returns = (
        (manifest.home == NOWHERE)
        & is_marked(old.table.corrections, Kind.EXCLUDE)
        & ~is_marked(table.corrections, Kind.EXCLUDE)
    )
    waits = any_in_group(returns, manifest.links.group)
    manifest = manifest.placing(
        np.where(waits, TEST, manifest.home), np.where(waits & (manifest.placed == ""), Placed.WAITING, manifest.placed)
    )
    return folder.holding(manifest).telling(findings)


def pending_findings(folder: SplitFolder) -> Iterator[Finding]:
    """On corrections that were made, in another experiment or in `review`, since this folder was written."""
    corrections, table = corrections_for(folder), folder.table
    if set(corrections.entries) != set(folder.manifest.corrections.entries):
        now = _corrected_table(folder, corrections)[0]
        is_pending = (
            (now.corrected != table.corrected) | (now.corrections != table.corrections)
        ) & ~folder.manifest.missing
        if paths := table.path[is_pending].tolist():
            message = (
                f"The corrections of {count(len(paths), 'image')} have changed since the manifest was made:"
                f" {some(paths)}."
            )
            yield finding("corrections-pending", message, f"Apply them with `{update_command(folder.path)}`.", paths)


def _corrected_table(folder: SplitFolder, corrections: Corrections) -> tuple[ImageTable, tuple[Finding, ...]]:
    settings = folder.manifest.settings
    return corrected(folder.table, corrections, settings, source_of(settings, settings.labels), folder.fingerprints)


def settled_corrections(request: Request, manifest: Manifest) -> AbstractContextManager[None]:
    """An update writes the corrections only to move a format 1 manifest's into them, or to settle a merge."""
    if (file := manifest.record.corrections_file) is None:
        return nullcontext()
    data = read_bytes(file) if file.exists() else b""
    is_first = request.old is not None and request.old.corrections_file is None
    if has_conflict(data) or (is_first and set(manifest.corrections.entries) - set(parse_corrections(data, file))):
        return written(Corrections(), manifest.corrections)
    return nullcontext()
