"""Auditing an export by the manifest and the links that it carries."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from dl_split.checks.leaks import Audit, Leaks, find_leaks
from dl_split.checks.population import Population
from dl_split.checks.split_folder import manifest_findings
from dl_split.core.columns import Bools, Ints, Texts, ints, texts
from dl_split.core.errors import InputError
from dl_split.core.findings import Finding, finding
from dl_split.core.paths import absolute
from dl_split.core.phrases import argument, count, nearby, some
from dl_split.core.splits import EXCLUDED, NOWHERE
from dl_split.core.states import Basis
from dl_split.core.table import ImageTable
from dl_split.core.text import composed
from dl_split.dataset.existing_split import split_of_folders
from dl_split.export.ledger import FOLDER, Ledger, hash_of, is_finished, read_ledger
from dl_split.export.origin import Origin, manifest_hash, open_export, read_origin
from dl_split.export.plan import UNLABELLED
from dl_split.groups.links import Links
from dl_split.groups.search import Searcher
from dl_split.manifest.model import Manifest
from dl_split.manifest.store import is_split_folder, take_snapshot
from dl_split.scan.pictures import Pictures
from dl_split.scan.run import Run
from dl_split.scan.scanner import NO_PICTURE, Scanned, Scanner
from dl_split.scan.walk import Listing, walk


class UnfinishedExportError(InputError):
    def __init__(self, folder: Path) -> None:
        super().__init__(f"{folder} is an export that was interrupted, or is still being written.", "Export again.")
        self.folder = folder


@dataclass(frozen=True, slots=True)
class _Images:
    """The picture files that a trainer would read, and where each came from."""

    root: Path
    path: Texts
    scanned: Scanned
    origin: Ints
    """The row of the manifest, or -1 for a mask and for a file that the export did not write."""
    is_foreign: Bools


def audit_export(run: Run, folder: Path) -> Audit:
    if not is_finished(folder):
        raise UnfinishedExportError(folder)
    origin, ledger = read_origin(folder), dict(read_ledger(folder))
    opened = open_export(run, folder, origin, repair=False)
    table, record, scanner = opened.table, opened.manifest.record, opened.pictures.scanner
    if origin.layout == "lists":
        listed = (table.split != EXCLUDED) & ~table.unlabelled
        sources = dict(zip(table.path[listed].tolist(), table.path[listed].tolist(), strict=True))
        expected = dict(zip(sources, table.sha256[listed].tolist(), strict=True))
        on_disk = walk(record.folders, record.root, run.options.progress).images
        listing = Listing(record.root, {path: on_disk[path] for path in sources if path in on_disk})
    else:
        sources, expected = {path: entry.image for path, entry in ledger.items()}, {}
        listing = walk([folder], folder, run.options.progress)
    images = _look(listing, sources, table, scanner)
    again = f"Export again, with `dl-split export {argument(nearby(absolute(folder / origin.splits)))}`."
    findings = [*_file_findings(folder, ledger, expected, images, again), *_outdated(folder, origin, again)]

    opened = replace(opened, pictures=Pictures.of(scanner, _pictures_of_rows(images, table)))
    opened = replace(opened, manifest=replace(opened.manifest, table=opened.table_of_fold(origin.fold or None)))
    # A fold's size follows from the number of folds, not from the sizes that were asked for.
    limits = replace(run.options.config.check, tolerance=100) if origin.fold else run.options.config.check
    population = replace(Population.of_split_folder(opened, limits), name=folder.name)
    leaks = _leaks(images, opened.manifest, scanner, f"Take out what was added or moved by hand. {again}")
    leaking = np.isin(np.arange(len(table)), images.origin[leaks.leaking])
    findings += (*leaks.findings, *manifest_findings(opened))
    return Audit(folder, population, replace(leaks, leaking=leaking), tuple(findings), images.scanned.decoded)


def _look(listing: Listing, sources: dict[str, str], table: ImageTable, scanner: Scanner) -> _Images:
    row_of = {composed(path): row for row, path in enumerate(table.path.tolist())}
    row_of |= {path: row for row, path in enumerate(table.path.tolist())}
    origin = ints(
        row_of.get(source := sources.get(path, ""), row_of.get(composed(source), -1)) for path in listing.images
    )
    is_foreign = np.array([path not in sources for path in listing.images], bool)
    return _Images(listing.root, texts(listing.images), scanner.scan(listing), origin, is_foreign)


def _pictures_of_rows(images: _Images, table: ImageTable) -> Ints:
    is_original = (images.origin >= 0) & (images.scanned.sha256 == table.sha256[images.origin])
    picture = np.full(len(table), NO_PICTURE)
    picture[images.origin[is_original]] = images.scanned.picture[is_original]
    return picture


def _leaks(images: _Images, manifest: Manifest, scanner: Scanner, remedy: str) -> Leaks:
    """Repeats and variants belong to their image's group. Only foreign files are judged by their pixels."""
    origin, scanned = images.origin, images.scanned
    split = np.where(origin >= 0, manifest.table.split[origin], NOWHERE)
    split[images.is_foreign] = split_of_folders(images.path)[images.is_foreign]
    split[[path.startswith(f"{UNLABELLED}/") for path in images.path.tolist()]] = NOWHERE
    files = ImageTable.of(images.root, images.path, sha256=scanned.sha256, measured=scanned.measured, split=split)

    # A file that was moved by hand is still the image that the manifest knows by its hash.
    row_of = {sha256: row for row, sha256 in enumerate(manifest.table.sha256.tolist()) if sha256}
    row = np.where(images.is_foreign, ints(row_of.get(sha256, -1) for sha256 in scanned.sha256.tolist()), origin)
    file_of_row = np.full(len(manifest.table), -1)
    file_of_row[row[row >= 0][::-1]] = np.flatnonzero(row >= 0)[::-1]
    similar = manifest.links.similar.renumbered(file_of_row)
    is_new = ((row < 0) | manifest.needs_search) & (split != NOWHERE)
    if manifest.settings.similar == "on" and is_new.any():
        searcher = Searcher(files, Pictures.of(scanner, scanned.picture), ())
        found = searcher.links(is_new, among=split != NOWHERE)
        # Between two images of the manifest, its ids and its `distinct` pairs have their say.
        ends, known = (
            (row[found.first], row[found.second]),
            Searcher(manifest.table, searcher.pictures, manifest.settings.distinct),
        )
        similar += found.take((ends[0] < 0) | (ends[1] < 0) | known.may_join(*ends, found.basis == Basis.LOOK))

    # Masks are no samples, and many of them are the same empty picture.
    content, nobody = np.where(split == NOWHERE, "", scanned.sha256), np.zeros(len(split), bool)
    unit, group = (
        np.where(row >= 0, of_row[row] + 1, 0).astype(object) for of_row in (manifest.links.unit, manifest.links.group)
    )
    # A group may hang together by an image that was not exported.
    whole = Links(content, (group,), similar, nobody).group
    return find_leaks(files, split, Links(content, (unit,), similar, nobody), remedy, group=whole)


def _file_findings(
    folder: Path, ledger: Ledger, sources: dict[str, str], images: _Images, again: str
) -> Iterator[Finding]:
    """`sources` has the hashes of listed images that lie outside the export."""
    found = dict(zip(images.path.tolist(), images.scanned.sha256.tolist(), strict=True))
    expected = {path: entry.own_hash for path, entry in ledger.items() if entry.recipe != FOLDER}
    found |= {
        path: hash_of(folder / path, ledger[path].recipe)
        for path in expected.keys() - found.keys()
        if (folder / path).exists()
    }
    expected |= sources
    missing = [path for path in expected if path not in found]
    missing += [f"{path}/" for path, entry in ledger.items() if entry.recipe == FOLDER and not (folder / path).is_dir()]
    changed = [path for path, sha256 in expected.items() if found.get(path, sha256) != sha256]
    for code, paths, problem, remedy in (
        ("missing", missing, "gone since the export was made", again),
        ("changed", changed, "changed since the export was made", again),
        (
            "unlisted",
            images.path[images.is_foreign].tolist(),
            "that the export did not write",
            "Add images to the image folders instead.",
        ),
    ):
        if paths:
            yield finding(code, f"{count(len(paths), 'file')} {problem}: {some(paths)}.", remedy, paths)


def _outdated(folder: Path, origin: Origin, again: str) -> Iterator[Finding]:
    splits = absolute(folder / origin.splits)
    if is_split_folder(splits) and manifest_hash(take_snapshot(splits)) != origin.manifest:
        yield finding("export-outdated", f"The manifest in {nearby(splits)} has changed since this export.", again)
