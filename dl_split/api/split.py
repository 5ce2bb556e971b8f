"""`split`. A run whose inputs have not changed answers from the cache, and loads none of the layers that work."""

from contextlib import nullcontext
from dataclasses import replace
from importlib import import_module
from typing import Unpack

from dl_split.api.command import command
from dl_split.api.results import SplitResult
from dl_split.core.findings import as_configured
from dl_split.core.keywords import SplitOptions
from dl_split.core.options import Folders, named_splits
from dl_split.core.paths import PathLike, absolute
from dl_split.manifest.update.request import Actions, Request, make_request, selection_of
from dl_split.manifest.update.unchanged import recall, remember
from dl_split.scan.run import Run
from dl_split.scan.walk import Listing, walk

_NEEDED_LATER = ("dl_split.manifest.update.steps", "dl_split.report.files", "filelock", "numpy.ma", "yaml")


@command
def split(
    run: Run,
    images: Folders | None = None,
    out: PathLike | None = None,
    *,
    redraw: bool = False,
    redraw_val: bool = False,
    relink: bool = False,
    allow_missing: bool = False,
    dry_run: bool = False,
    train: Folders | None = None,
    val: Folders | None = None,
    test: Folders | None = None,
    **options: Unpack[SplitOptions],
) -> SplitResult:
    """Split the images into the folder `out`, or update that folder if it is a split folder already.

    No group ends up in two splits, and an update moves no image except to mend a leak.
    `train`, `val` and `test` name the folders or lists of a split to keep with `adopt`.

    >>> dl_split.split("images", "other", ratio="80/10/10").tally.total.images
    (32, 4, 4)
    """
    config = run.options.config
    actions = Actions(redraw, redraw_val, relink, allow_missing, dry_run, named_splits(train, val, test))
    return fulfil(run, make_request(run.options, images, absolute(out or config.output or "splits"), actions))


def fulfil(run: Run, request: Request) -> SplitResult:
    listing = walk(request.record.folders, request.record.root, run.options.progress)
    result = recall(run, request, listing, SplitResult) or _worked_out(run, request, listing)
    findings = as_configured((*request.findings, *result.findings), run.options.config.check)
    return replace(result, findings=findings, dry_run=request.actions.dry_run)


def _worked_out(run: Run, request: Request, listing: Listing) -> SplitResult:
    # Everything from here on needs NumPy. A first split reads its images while the other layers load.
    from dl_split.scan.scanner import Scanner

    scanner = Scanner(run, request.record.settings.max_pixels)
    scanned = None if request.old else scanner.scan(listing, lambda: list(map(import_module, _NEEDED_LATER)))
    from dl_split.manifest.update.recorrect import settled_corrections
    from dl_split.manifest.update.steps import update
    from dl_split.report.files import save_with_reports

    folder, dataset, changes = update(run, request, listing, scanned)
    run.processes.close()
    run.options.progress("Writing", 0, 0)
    manifest, dry_run = folder.manifest, request.actions.dry_run
    with nullcontext() if dry_run else settled_corrections(request, manifest):
        assessment = save_with_reports(folder, dataset.findings, run.options.config.check, dry_run)
    grouping = manifest.links.grouping(folder.pictures.readable & ~manifest.cut)
    read, selection = replace(dataset.read, decoded=0), selection_of(manifest.settings)
    steady = SplitResult(folder.path, read, grouping, selection, assessment.tally, assessment.findings)
    # A file may be unreadable for reasons that its stamp does not show, such as a share that stalled.
    if dataset.pictures.readable.all() and not dry_run and all(one.code != "selection-idle" for one in folder.news):
        remember(run, manifest.record, listing, folder.path, steady)
    return replace(
        steady, read=dataset.read, findings=(*folder.news, *steady.findings), drawn=request.draws, changes=changes
    )
