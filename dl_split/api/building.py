"""The steps of a `split` or `update`, from the listed files to the written split folder."""

from dataclasses import dataclass, replace

import numpy as np

from dl_split.api.arranging import arrange
from dl_split.api.changes import change_findings, count_changes, refuse_mostly_gone, refuse_mostly_unlabelled
from dl_split.api.existing import places_of
from dl_split.api.opening import Opened, apply_edits, restore_deleted_rows
from dl_split.api.request import Request, selection_of
from dl_split.api.results import SplitResult
from dl_split.api.run import Run
from dl_split.api.saving import save
from dl_split.api.subjects import grouping_of
from dl_split.api.survey import Survey, survey
from dl_split.core.columns import Ints
from dl_split.core.findings import Finding
from dl_split.groups.links import without_distinct
from dl_split.groups.search import search_links
from dl_split.manifest.matching import Carried, carry_over
from dl_split.manifest.model import Manifest
from dl_split.manifest.moving import with_corrections
from dl_split.manifest.record import Record
from dl_split.scan.cache import Cache
from dl_split.scan.scanner import NO_PICTURE, Scanner
from dl_split.scan.walk import Listing


@dataclass(frozen=True, slots=True)
class Built:
    result: SplitResult
    record: Record
    if_unchanged: SplitResult | None
    """What the next update will return if nothing changes, where that is certain."""


def build(run: Run, request: Request, listing: Listing, cache: Cache) -> Built:
    record, scanner = request.record, run.scanner(cache, request.record.settings)
    decided = record.decisions if request.old else None
    named = places_of(request.actions.named_splits)
    found = survey(listing, record.folders, record.settings, scanner, decided, named)
    settings = replace(record.settings, labels=found.reading.source)
    record = replace(record, settings=settings, decisions=found.decisions, sets=found.sets(record.sets))

    old, news = _old_manifest(run, request, cache, found, record)
    carried = carry_over(old, found.table, keep_missing=not request.draws)
    picture = np.append(found.picture, NO_PICTURE)[carried.found_row]
    manifest = with_corrections(replace(carried.manifest, record=record))
    if request.old and not request.actions.allow_missing:
        refuse_mostly_gone(old, carried)
        refuse_mostly_unlabelled(old, carried, manifest)
    manifest = _with_links(manifest, carried, picture, request, scanner)
    if old.touched and not request.draws:
        manifest, restored = restore_deleted_rows(manifest, request.snapshot.folder)
        news += restored

    run.progress("Drawing", 0, 0)
    finished, placing_findings = arrange(manifest, carried, found, request)
    news += (*placing_findings, *change_findings(old, carried, finished.manifest, request))
    run.progress("Writing", 0, 0)
    saved = save(run, request.snapshot, finished, picture, scanner, found.findings, request.actions.dry_run)

    grouping = grouping_of(finished.links, finished.group, (picture != NO_PICTURE) & ~finished.manifest.cut)
    read, selection = replace(found.read, decoded=0), selection_of(settings)
    steady = SplitResult(request.snapshot.folder, read, grouping, selection, saved.tally, saved.findings)
    changes = {} if request.draws else count_changes(old, carried, finished.manifest)
    result = replace(steady, read=found.read, findings=(*news, *saved.findings), drawn=request.draws, changes=changes)
    # A file may be unreadable for reasons that its stamp does not show, such as a share that stalled.
    is_steady = found.picture.all() and not any(one.code == "selection-idle" for one in news)
    return Built(result, finished.manifest.record, steady if is_steady else None)


def _old_manifest(
    run: Run, request: Request, cache: Cache, found: Survey, record: Record
) -> tuple[Manifest, tuple[Finding, ...]]:
    if request.old is None:
        return Manifest.unplaced(record, found.table.take(np.zeros(0, np.int64))), ()
    # The images are wherever this run found them, which need not be where they were recorded.
    opened = Opened.read(run, cache, request.snapshot, replace(request.old, root=record.root, images=record.images))
    edited, findings = apply_edits(opened)
    return replace(edited, touched=opened.was_touched), (*opened.findings, *findings)


def _with_links(manifest: Manifest, carried: Carried, picture: Ints, request: Request, scanner: Scanner) -> Manifest:
    """Keep the recorded `similar` links, and search for those of new and changed images."""
    settings, links = manifest.record.settings, manifest.similar
    if settings.similar == "off":
        return replace(manifest, similar=links.take(np.zeros(len(links), bool)))
    is_new = carried.unsearched
    if request.actions.relink or (request.old and request.old.settings.similar == "off"):
        # Links to an image that cannot be looked at cannot be judged again.
        links = links.take((picture[links.first] == NO_PICTURE) | (picture[links.second] == NO_PICTURE))
        is_new = np.ones_like(is_new)
    links = (links + search_links(manifest.table, picture, is_new, scanner)).renumbered(np.arange(len(picture)))
    return replace(manifest, similar=without_distinct(links, manifest.table, settings.distinct))
