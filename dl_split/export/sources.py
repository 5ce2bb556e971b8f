"""The files that an export is made from, verified against the manifest before anything is written."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from dl_split.annotations.detection import find_annotations
from dl_split.annotations.model import MALFORMED, Annotations, BrokenError, Drawn, Size
from dl_split.annotations.shapes import Form
from dl_split.checks.split_folder import label_drift
from dl_split.core.columns import Bools, blank, explode, ints, join_values, rows_of_paths, texts
from dl_split.core.errors import InputError, UsageError
from dl_split.core.phrases import count, some, update_command
from dl_split.core.settings import Settings
from dl_split.core.splits import EXCLUDED
from dl_split.core.table import BACKGROUND, ImageTable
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
    """Each annotation is compared with the manifest when it is read for the export, and so is read once."""

    table: ImageTable
    """With the measurements of the images that are in a split."""
    annotations: Annotations | None
    mask_hashes: dict[str, str]
    mask_values: dict[str, tuple[int, ...]]
    settings: Settings
    update: str
    _verified: set[int] = field(default_factory=set)

    def shapes(self, row: int, size: Size) -> Drawn:
        if not self.annotations or row not in self.annotations.file_of:
            return Drawn([])
        with self.needing(row):
            drawn = self.annotations.shapes(row, size)
        self._compare(
            row,
            [one.label for one in drawn.shapes if one.form != Form.TAG] or [one.label for one in drawn.shapes],
            is_final=False,
        )
        return drawn

    def has_objects(self) -> bool:
        """Whether the annotations outline objects, rather than only classify the images."""
        if not self.annotations:
            return False
        rows = np.flatnonzero(
            (self.table.split != EXCLUDED) & (self.table.label != "") & (self.table.label != BACKGROUND)
        )
        if self.annotations.format in ("yolo", "coco", "voc"):
            return True
        return any(shape.form != Form.TAG for row in rows.tolist() for shape in self.shapes(row, (1, 1)).shapes)

    def verify(self, rows: Iterable[int]) -> None:
        for row in rows:
            if row not in self._verified and self.annotations and row in self.annotations.file_of:
                try:
                    self._compare(row, self.annotations.objects(row).classes)
                except BrokenError:
                    if self.table.label[row] and not self.table.corrected[row]:
                        with self.needing(row):
                            raise

    @contextmanager
    def needing(self, row: int) -> Iterator[None]:
        with self.annotations.needing(row) if self.annotations else nullcontext():
            try:
                yield
            except (*MALFORMED, OSError) as error:
                raise BrokenError(f"a mask cannot be decoded ({error})") from None

    def _compare(self, row: int, classes: Sequence[str], is_final: bool = True) -> None:
        names = {self.settings.map.get(name, name) for name in classes or [BACKGROUND]} - {""} or {BACKGROUND}
        if self.table.corrected[row] or join_values(sorted(names)) == self.table.label[row]:
            self._verified.add(row)
        elif is_final:
            cause = f"The label of {self.table.path[row]} has changed since the manifest was made."
            raise InputError(cause, f"Record it with `{self.update}`.")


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
    # Parsing a large file takes the most memory, so it comes before the measurements are there too.
    annotations = _annotations(table, listing, used, record, update) if table.annotation.any() else None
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
    if record.settings.labels not in (*_FROM_PATHS, "annotations"):
        for stale in label_drift(folder.manifest, folder.dataset(listing).table, update):
            raise InputError(stale.message, stale.remedy)
    values = {mask: scanned.mask_values.get(row, ()) for row, mask in enumerate(masks, len(paths))}
    return Sources(replace(table, measured=measured), annotations, mask_hashes, values, record.settings, update)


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
