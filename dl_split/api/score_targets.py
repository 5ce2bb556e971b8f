"""What a model was trained on: a split folder, one of its folds, or an export of it."""

from dataclasses import dataclass, replace
from pathlib import Path

from dl_split.api.loading import table_of_fold
from dl_split.api.opening import Opened
from dl_split.api.run import Run
from dl_split.core.columns import texts
from dl_split.core.paths import absolute
from dl_split.core.table import ImageTable
from dl_split.export.ledger import is_export, ledger_bytes, parse_ledger
from dl_split.export.origin import read_origin
from dl_split.scan.cache import Cache
from dl_split.scan.walk import EXPORT_MARKER


@dataclass(frozen=True, slots=True)
class Trained:
    opened: Opened
    splits: Path
    fold: int | None
    table: ImageTable
    as_seen: ImageTable
    """The same rows, under the paths that the model was given."""


def trained_on(target: Path, fold: int | None, run: Run, cache: Cache) -> Trained:
    if not is_export(target):
        opened = Opened.at(target, run, cache)
        table = table_of_fold(opened, opened.manifest, fold)
        return Trained(opened, target, fold, table, table)
    origin = read_origin(target)
    opened = Opened.at(target / EXPORT_MARKER, replace(run, root=run.root or absolute(target / origin.root)), cache)
    fold = origin.fold or fold
    table = table_of_fold(opened, opened.manifest, fold)
    # Of an image and its repeats, the image itself comes first.
    entries = reversed(parse_ledger(ledger_bytes(target), target).items())
    exported = {(entry.image, entry.own_hash): path for path, entry in entries}
    paths = texts(exported.get(image, image[0]) for image in zip(table.path, table.sha256, strict=True))
    as_seen = table if origin.layout == "lists" else replace(table, root=target, path=paths)
    return Trained(opened, absolute(target / origin.splits), fold, table, as_seen)
