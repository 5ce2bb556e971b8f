"""Answering from the cache when nothing that an update depends on has changed."""

import hashlib
import json
from dataclasses import replace
from pathlib import Path

import msgspec

from dl_split.core.settings import tables_of
from dl_split.core.version import __version__
from dl_split.dataset.corrections.file import corrections_file
from dl_split.manifest.split_yaml import Record
from dl_split.manifest.store import DERIVED_FILES, STATE_FILES, is_settled, stamps_of
from dl_split.manifest.update.request import Request
from dl_split.scan.run import Run
from dl_split.scan.walk import Listing


def recall[T](run: Run, request: Request, listing: Listing, kind: type[T]) -> T | None:
    folder, actions = request.snapshot.folder, request.actions
    if request.draws or actions.redraw_val or actions.relink or not is_settled(folder):
        return None
    run.cache.use(listing.root)
    known = run.cache.recall(folder, _inputs(run, request.record, listing, folder))
    return msgspec.convert(json.loads(known), kind, dec_hook=lambda kind, value: kind(value)) if known else None


def remember(run: Run, record: Record, listing: Listing, folder: Path, result: object) -> None:
    """`result` is what the next update returns if nothing changes."""
    encoded = json.dumps(msgspec.to_builtins(result, enc_hook=str)).encode()
    run.cache.remember(folder, _inputs(run, record, listing, folder), encoded)


def _inputs(run: Run, record: Record, listing: Listing, folder: Path) -> str:
    """A hash of everything that an update's outcome depends on."""
    corrections = corrections_file(run.options, record.corrections_file, record.sets.file)
    everything = (
        __version__,
        replace(record, digest="", proof=""),
        run.options.config.check,
        stamps_of(folder, STATE_FILES + DERIVED_FILES),
        [table.is_file() and hashlib.sha256(table.read_bytes()).digest() for table in tables_of(record.settings)],
        corrections.is_file() and (corrections, hashlib.sha256(corrections.read_bytes()).digest()),
        sorted(listing.skipped.items()),
        hash((*listing.images.values(), *listing.others.values())),
    )
    text = "\0".join([repr(everything), *listing.images, *listing.others])
    return hashlib.sha256(text.encode("utf-8", "surrogateescape")).hexdigest()
