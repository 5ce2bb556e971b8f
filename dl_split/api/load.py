"""`load`: a split's paths and labels for a training script, with no export."""

from typing import Unpack

from dl_split.api.command import command
from dl_split.api.results import Samples
from dl_split.core.errors import UsageError, suggest
from dl_split.core.keywords import RunOptions
from dl_split.core.paths import PathLike
from dl_split.core.splits import NOWHERE, SPLITS, split_named
from dl_split.export.columns import classes_of, sample_columns
from dl_split.manifest.split_folder import SplitFolder
from dl_split.scan.run import Run


@command
def load(
    run: Run,
    splits: PathLike,
    split: str,
    *,
    fold: int | None = None,
    unlabelled: bool = False,
    **options: Unpack[RunOptions],
) -> Samples:
    """The images of `train`, `val` or `test`, ready for a PyTorch `Dataset` or a DataFrame.

    With `fold`, val is that fold and train the others. A hand edit to the manifest takes its group along.
    Unlabelled images are left out unless asked for. The split folder is not changed.

    >>> samples = dl_split.load("splits", "test")
    >>> samples.targets, samples.classes
    ([0, 0, 1, 1], ['dent', 'rust'])
    """
    if (wanted := split_named(split)) == NOWHERE:
        raise UsageError(f"'{split}' is not a split.", suggest(split, SPLITS))
    table = SplitFolder.open(run, splits).with_edits().table_of_fold(fold)
    columns = sample_columns(table, (table.split == wanted) & (unlabelled | ~table.unlabelled))
    return Samples(columns["path"], columns["label"], columns["target"], classes_of(table), columns)
