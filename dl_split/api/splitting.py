"""`split` and `update`. A run whose inputs have not changed answers from the cache, and loads little."""

import hashlib
import json
from dataclasses import replace
from pathlib import Path
from typing import Unpack

import msgspec

from dl_split.api.request import Actions, Request, make_request, named_splits
from dl_split.api.results import SplitResult
from dl_split.api.run import Folders, Run, split_folder
from dl_split.checks.severities import as_configured
from dl_split.core.paths import PathLike, absolute
from dl_split.core.settings import SplitOptions
from dl_split.core.version import __version__
from dl_split.manifest.record import Record
from dl_split.manifest.store import DERIVED_FILES, STATE_FILES, is_settled, stamps_of
from dl_split.report.json import to_json
from dl_split.scan.cache import Cache, with_cache
from dl_split.scan.walk import Listing, walk


def split(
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
    """
    run = Run.of(options)
    actions = Actions(redraw, redraw_val, relink, allow_missing, dry_run, named_splits(train, val, test))
    return _carry_out(
        run, make_request(run, images or run.config.images, absolute(out or run.config.output or "splits"), actions)
    )


def update(
    splits: PathLike,
    *,
    redraw: bool = False,
    redraw_val: bool = False,
    relink: bool = False,
    allow_missing: bool = False,
    dry_run: bool = False,
    **options: Unpack[SplitOptions],
) -> SplitResult:
    """Bring a split folder up to date with its images. Unlike `split`, this never starts a new one."""
    run = Run.of(options)
    folder = split_folder(splits)
    return _carry_out(run, make_request(run, None, folder, Actions(redraw, redraw_val, relink, allow_missing, dry_run)))


def _carry_out(run: Run, request: Request) -> SplitResult:
    folder, actions = request.snapshot.folder, request.actions
    listing = walk(request.record.folders, request.record.root, run.progress)
    is_plain_update = not (request.draws or actions.redraw_val or actions.relink) and is_settled(folder)

    def work(cache: Cache) -> SplitResult:
        if is_plain_update and (known := cache.recall(folder, _inputs(run, request.record, listing, folder))):
            return msgspec.convert(json.loads(known), SplitResult, dec_hook=lambda kind, value: kind(value))
        if listing.images and not run.scheduler and not cache.has_read(listing.root):
            from dl_split.scan.workers import warm_up

            warm_up([size for size, _ in listing.images.values()], run.jobs)
        from dl_split.api.building import build

        built = build(run, request, listing, cache)
        if built.if_unchanged and not actions.dry_run:
            inputs = _inputs(run, built.record, listing, folder)
            cache.remember(folder, inputs, to_json(built.if_unchanged, indent=None).encode())
        return built.result

    result = with_cache(work)
    findings = as_configured((*request.findings, *result.findings), run.config.check)
    return replace(result, findings=findings, dry_run=actions.dry_run)


def _inputs(run: Run, record: Record, listing: Listing, folder: Path) -> str:
    """A hash of everything that an update's outcome depends on."""
    table = Path(record.settings.labels)
    everything = (
        __version__,
        replace(record, digest=""),
        run.config.check,
        stamps_of(folder, STATE_FILES + DERIVED_FILES),
        table.is_absolute() and table.is_file() and hashlib.sha256(table.read_bytes()).digest(),
        sorted(listing.skipped.items()),
        hash((*listing.images.values(), *listing.others.values())),
    )
    text = "\0".join([repr(everything), *listing.images, *listing.others])
    return hashlib.sha256(text.encode("utf-8", "surrogateescape")).hexdigest()
