"""`load`: a split's paths and labels for a training script, with no export."""

from dataclasses import dataclass
from typing import Unpack

from dl_split.api.command import command
from dl_split.core.errors import UsageError, suggest
from dl_split.core.keywords import RunOptions
from dl_split.core.paths import PathLike
from dl_split.core.splits import NOWHERE, SPLITS, split_named
from dl_split.export.columns import classes_of, sample_columns
from dl_split.manifest.split_folder import SplitFolder
from dl_split.scan.run import Run


@dataclass(frozen=True, slots=True)
class Samples:
    """The images of one split. `samples[i]` is a path and its target, as in torchvision's `ImageFolder.samples`."""

    paths: list[str]
    """Absolute."""
    labels: list[str]
    """As in the manifest: several are joined by `|`."""
    targets: list[int] | list[tuple[int, ...]]
    """Indices into `classes`, or -1 for no label. If any image has several labels, all targets are tuples."""
    classes: list[str]
    """The same for every split and fold."""
    columns: dict[str, list[str] | list[int] | list[tuple[int, ...]]]
    """For `DataFrame(samples.columns)`: the above, and each image's verdict, group, fold, companions and fields."""

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, position: int) -> tuple[str, int | tuple[int, ...]]:
        return self.paths[position], self.targets[position]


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
