"""`load`: a split's paths and labels for a training script, with no export."""

from typing import Unpack

from dl_split.api.export_results import Samples
from dl_split.api.opening import Opened, apply_edits
from dl_split.api.run import Run
from dl_split.core.columns import split_values
from dl_split.core.errors import InputError, UsageError, suggest
from dl_split.core.paths import PathLike
from dl_split.core.settings import RunOptions
from dl_split.core.splits import NOWHERE, SPLITS, split_named
from dl_split.core.table import ImageTable
from dl_split.export.classes import class_indices, classes_of
from dl_split.export.folds import with_fold
from dl_split.export.paths import file_columns
from dl_split.manifest.finishing import placer_for
from dl_split.manifest.model import Manifest
from dl_split.scan.cache import Cache, with_cache


def load(
    splits: PathLike, split: str, *, fold: int | None = None, unlabelled: bool = False, **options: Unpack[RunOptions]
) -> Samples:
    """The images of `train`, `val` or `test`, ready for a PyTorch `Dataset` or a DataFrame.

    With `fold`, val is that fold and train the others. A hand edit to the manifest takes its group along.
    Unlabelled images are left out unless asked for. The split folder is not changed.
    """
    if (wanted := split_named(split)) == NOWHERE:
        raise UsageError(f"'{split}' is not a split.", suggest(split, SPLITS))
    run = Run.of(options)

    def work(cache: Cache) -> ImageTable:
        opened = Opened.at(splits, run, cache)
        return table_of_fold(opened, apply_edits(opened)[0], fold)

    table = with_cache(work)
    if not table.root.is_dir():
        raise InputError(f"The images are not in {table.root}.", "Say where they are with root= or DL_SPLIT_ROOT.")
    classes = classes_of(table)
    has_several = any(len(split_values(cell)) > 1 for cell in set(table.label.tolist()))
    return _samples(table.take((table.split == wanted) & (unlabelled | ~table.unlabelled)), classes, has_several)


def table_of_fold(opened: Opened, manifest: Manifest, fold: int | None) -> ImageTable:
    if fold is None:
        return manifest.table
    restrictions = placer_for(manifest, opened.links, opened.measured).restrictions
    barred = restrictions.barred_from_train(manifest, opened.links.groups(manifest.cut))
    return with_fold(manifest.table, fold, manifest.record.settings.folds, barred)


def _samples(table: ImageTable, classes: list[str], has_several: bool) -> Samples:
    files, indices = file_columns(table, str(table.root)), class_indices(table.label, classes)
    paths, labels = files["path"], table.label.tolist()
    targets = indices if has_several else [found[0] if found else -1 for found in indices]
    columns = {"path": paths, "label": labels, "target": targets}
    columns |= {name: getattr(table, name).tolist() for name in ("verdict", "group", "fold")}
    columns |= files
    fields = {
        name if name not in columns else f"{name}_field": column.tolist() for name, column in table.fields.items()
    }
    return Samples(paths, labels, targets, classes, columns | fields)
