"""An update, from top to bottom. A first split is an update of a folder that holds nothing yet."""

from dataclasses import replace

from dl_split.core.columns import blank, ints
from dl_split.core.options import places_of
from dl_split.core.splits import NOWHERE
from dl_split.core.table import ImageTable
from dl_split.dataset.corrections.applying import rows_of, source_of
from dl_split.dataset.corrections.file import Correction, Corrections, Named, current_corrections
from dl_split.dataset.decisions import Earlier
from dl_split.dataset.existing_split import existing_split, ignored_split_findings
from dl_split.dataset.model import Dataset
from dl_split.dataset.offers import doubt_findings
from dl_split.dataset.read import read_dataset
from dl_split.groups.links import Links
from dl_split.groups.search import Searcher
from dl_split.manifest.hand_edits import restore_deleted_rows
from dl_split.manifest.lock import refuse_redraw
from dl_split.manifest.model import Manifest
from dl_split.manifest.split_folder import SplitFolder
from dl_split.manifest.update.changes import (
    change_findings,
    count_changes,
    refuse_gutting,
    refuse_mostly_gone,
    refuse_mostly_unlabelled,
)
from dl_split.manifest.update.gaps import with_wide_gaps
from dl_split.manifest.update.link import with_links
from dl_split.manifest.update.match import carry_over, renamed_in_use
from dl_split.manifest.update.mend_leaks import mend
from dl_split.manifest.update.place import placer_for
from dl_split.manifest.update.recorrect import recording
from dl_split.manifest.update.request import Request
from dl_split.scan.fingerprints import Fingerprints
from dl_split.scan.pictures import Pictures
from dl_split.scan.run import Run
from dl_split.scan.scanner import Scanned, Scanner
from dl_split.scan.walk import Listing
from dl_split.sets.selector import sets_for


def update(
    run: Run, request: Request, listing: Listing, scanned: Scanned | None
) -> tuple[SplitFolder, Dataset, dict[str, int]]:
    """The split folder as it is to be written, the data set that it describes, and how many images changed."""
    actions, record = request.actions, request.record
    if actions.redraw or actions.redraw_val:
        refuse_redraw(request.snapshot)

    # Read the images as they are now.
    before = _folder_before(run, request)
    old, earlier = before.manifest, None
    if request.old:
        earlier = Earlier(record.decisions, None if request.draws else old.earlier.homes)
    corrections = current_corrections(run.options, old.corrections, record.sets.file)
    dataset = read_dataset(
        run, record.folders, record.settings, listing, earlier, places_of(actions.named_splits), corrections, scanned
    )
    settings = replace(record.settings, labels=dataset.labels.source)
    record = replace(record, settings=settings, decisions=dataset.decisions, sets=sets_for(dataset, record.sets))

    # Recognise the old images among them, and give each the state that it had.
    carried, old_row, found_row = carry_over(old, dataset.table, before.fingerprints, keep_missing=not request.draws)
    manifest = recording(
        replace(carried, record=record),
        corrections if old.record.corrections_file else _completed(corrections, old, dataset),
    )
    folder = SplitFolder(
        request.snapshot, manifest, dataset.pictures.take(found_row), () if request.is_merge else before.news
    )
    if request.old and not actions.allow_missing:
        refuse_mostly_gone(old, manifest, old_row)
        refuse_mostly_unlabelled(old, manifest, old_row)
    if before.was_repaired and not request.draws:
        manifest, restored = restore_deleted_rows(manifest, folder.path)
        folder = folder.telling(restored)

    # Link the new images to the others.
    searcher = Searcher(manifest.table, folder.pictures, settings.distinct)
    manifest, searched = with_links(old, manifest, old_row, searcher, actions.relink)
    if request.draws and dataset.finder:
        dataset = dataset.weighed(manifest.links.recorded.ends)
        manifest = _with_ids_of(dataset, manifest)
    folder = folder.telling(doubt_findings(dataset.offers()))
    dataset = replace(dataset, findings=(*dataset.findings, *searcher.unmatched_findings()))

    # Give every group one home.
    run.options.progress("Drawing", 0, 0)
    manifest, placer = placer_for(manifest.cleared() if request.draws else manifest, searcher)
    unplaced = manifest
    folder = folder.telling(placer.idle_options(manifest, refuse=request.draws))
    if request.draws and settings.adopt:
        existing = existing_split(dataset, actions.named_splits)
        manifest, folder = placer.adopt(manifest, existing), folder.telling(existing.findings)
    elif request.draws:
        manifest, folder = placer.draw_all(manifest), folder.telling(ignored_split_findings(dataset))
    else:
        manifest = placer.place_new(
            mend(placer.keep_renamed(manifest, renamed_in_use(old, manifest, old_row)), searcher)
        )
        manifest = placer.draw_val(manifest) if actions.redraw_val else manifest
    was_placed = (unplaced.home != NOWHERE) | (request.draws and settings.adopt)
    manifest = with_wide_gaps(manifest, searcher, searched | (manifest.cut != unplaced.cut), was_placed)

    # Work out what follows from the homes, and say what changed.
    folder = folder.holding(manifest)
    if request.draws and settings.adopt:
        folder = replace(folder, manifest=placer.with_adopted_sizes(folder.manifest))
    folder = replace(folder, manifest=_vouched_for(folder.manifest, before.fingerprints))
    if old.is_search_outdated and not (request.draws or actions.relink):
        refuse_gutting(old, folder.manifest, old_row)
    folder = folder.telling(change_findings(old, carried, folder.manifest, old_row, request))
    return folder, dataset, {} if request.draws else count_changes(old, folder.manifest, old_row)


def _folder_before(run: Run, request: Request) -> SplitFolder:
    record = request.record
    if request.old is None:
        empty = Manifest.unplaced(record, ImageTable.of(record.root, blank(0)))
        return SplitFolder(request.snapshot, empty, Pictures.of(Scanner(run, record.settings.max_pixels), ints(())))
    # The images are wherever this run found them, which need not be where they were recorded.
    return SplitFolder.read(
        run, request.snapshot, replace(request.old, root=record.root, images=record.images)
    ).with_edits()


def _completed(corrections: Corrections, old: Manifest, dataset: Dataset) -> Corrections:
    """A corrected label from a format 1 manifest gains what `label` would have written."""
    bare = set(corrections.entries) & set(old.corrections.entries)
    fingerprints, source = Fingerprints(dataset.pictures.scanner), source_of(dataset.settings, dataset.labels.source)
    row_of, table = rows_of(bare, dataset.table, fingerprints), dataset.table

    def completed(one: Correction) -> Correction:
        if one not in bare or (row := row_of.get(one.image)) is None:
            return one
        image = Named(table.path[row], table.sha256[row], "", *fingerprints.of([table.sha256[row]]))
        return one._replace(image=image, was=dataset.labels.label[row], source=source)

    return replace(corrections, entries=tuple(map(completed, corrections.entries)))


def _vouched_for(manifest: Manifest, fingerprints: Fingerprints) -> Manifest:
    """With the proof that the search is complete, and a fingerprint of every picture."""
    recorded = fingerprints.to_bytes(manifest.table.sha256.tolist())
    return replace(manifest, record=replace(manifest.record, proof=manifest.proof()), fingerprints=recorded)


def _with_ids_of(dataset: Dataset, manifest: Manifest) -> Manifest:
    """In a draw, the manifest has just the rows of the data set."""
    table = replace(manifest.table, fields=dataset.table.fields, ids_are_guessed=dataset.table.ids_are_guessed)
    links = Links.of(table, manifest.links.recorded, manifest.cut)
    return replace(manifest, table=table, links=links, record=replace(manifest.record, decisions=dataset.decisions))
