"""The files that an export is made from, verified against the manifest before anything is written."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from dl_split.annotations.detection import find_annotations
from dl_split.annotations.model import Annotations
from dl_split.checks.split_folder import label_drift
from dl_split.core.columns import Bools, blank, explode, ints, rows_of_paths, texts
from dl_split.core.errors import InputError, UsageError
from dl_split.core.phrases import count, some, update_command
from dl_split.core.splits import EXCLUDED
from dl_split.core.table import ImageTable
from dl_split.dataset.evidence import code_page_of
from dl_split.export.ledger import is_export
from dl_split.manifest.split_folder import SplitFolder
from dl_split.manifest.split_yaml import Record
from dl_split.manifest.store import is_split_folder
from dl_split.scan.measured import MEASURED
from dl_split.scan.walk import Listing, walk

_FROM_PATHS = ("auto", "names", "folders", "none")
"""Sources of labels that cannot change while the images keep their paths."""


@dataclass(frozen=True, slots=True)
class Sources:
    table: ImageTable
    """With the measurements of the images that are in a split."""
    annotations: Annotations | None
    mask_hashes: dict[str, str]


def verified_sources(folder: SplitFolder, fold: int | None) -> Sources:
    """The cache spares unchanged files from being read for this."""
    table, record, scanner = folder.table_of_fold(fold), folder.manifest.record, folder.pictures.scanner
    update = update_command(folder.path)
    listing, used = walk(record.folders, record.root, scanner.run.options.progress), table.split != EXCLUDED
    # The same names may be spelled with other accents here than where the manifest was made.
    on_disk = texts(listing.images)
    table = replace(
        table,
        path=np.where((rows := rows_of_paths(table.path, on_disk)) >= 0, np.append(on_disk, "")[rows], table.path),
    )
    paths, masks = table.path[used].tolist(), explode(table.mask[used])[2]
    if missing := [path for path in (*paths, *masks) if path not in listing.images]:
        raise InputError(
            f"{count(len(missing), 'file')} in the manifest but not on disk: {some(missing)}.",
            f"Restore them, or record it with `{update}`.",
        )
    scanned = scanner.scan(Listing(listing.root, {path: listing.images[path] for path in (*paths, *masks)}))
    changed = table.path[used][scanned.sha256[: len(paths)] != table.sha256[used]].tolist()
    mask_hashes = dict(zip(masks, scanned.sha256[len(paths) :].tolist(), strict=True))
    if changed := changed + [mask for mask, sha256 in mask_hashes.items() if not sha256]:
        raise InputError(
            f"{count(len(changed), 'image')} changed since the manifest was made: {some(changed)}.",
            f"Restore them, or record it with `{update}`.",
        )
    measured = np.zeros(len(table), MEASURED)
    measured[used] = scanned.measured[: len(paths)]
    annotations = _annotations(table, listing, used, record, update) if table.annotation.any() else None
    if record.settings.labels not in _FROM_PATHS:
        found = folder.dataset(listing)
        broken = [one.message for one in found.findings if one.code == "annotation-broken"]
        for stale in label_drift(folder.manifest, found.table, update):
            raise InputError(" ".join([stale.message, *broken]), stale.remedy)
    return Sources(replace(table, measured=measured), annotations, mask_hashes)


def _annotations(table: ImageTable, listing: Listing, used: Bools, record: Record, update: str) -> Annotations:
    # An image that is gone keeps its row, but must not compete with a namesake for an annotation.
    paths = [path if path in listing.images else "" for path in table.path.tolist()]
    found = find_annotations(
        listing.root, paths, list(listing.others), code_page_of(listing, record.settings, record.decisions)
    )
    now = blank(len(table))
    if found:
        now[ints(found[0].file_of)] = list(found[0].file_of.values())
    if (differing := table.path[used & (now != table.annotation)].tolist()) or not found:
        raise InputError(
            f"The annotation files have changed since the manifest was made, for {some(differing) or 'some images'}.",
            f"Restore them, or record it with `{update}`.",
        )
    return found[0]


def refuse_unsafe_folder(out: Path, record: Record, splits: Path) -> None:
    """A scan skips an export, so one may lie among the images, but must not take over a folder of theirs."""
    remedy = "Name a new or empty folder with -o."
    if os.path.lexists(out) and not out.is_dir():
        raise InputError(f"{out} is not a folder.", remedy)
    real, images = out.resolve(), [folder.resolve() for folder in record.folders]
    if is_split_folder(out) or splits.resolve().is_relative_to(real):
        raise UsageError(f"{out} is, or holds, a split folder.", remedy)
    if any(folder.is_relative_to(real) for folder in images):
        raise UsageError(f"{out} is, or holds, an image folder, and those are only read.", remedy)
    is_among_images = any(map(real.is_relative_to, images)) or any(map(out.is_relative_to, record.folders))
    if is_among_images and out.is_dir() and not is_export(out) and any(out.iterdir()):
        raise UsageError(f"{out} is part of an image folder, and those are only read.", remedy)
    if outer := next(filter(is_export, real.parents), None):
        raise UsageError(f"{out} lies inside the export {outer}.", remedy)
