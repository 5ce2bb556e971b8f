"""`label`: correcting labels without renaming files."""

from collections.abc import Sequence
from typing import Unpack

from dl_split.api.command import command
from dl_split.api.move import save_edit
from dl_split.api.results import EditResult
from dl_split.core.keywords import RunOptions
from dl_split.core.paths import PathLike
from dl_split.manifest.hand_edits import correct_labels, named_rows
from dl_split.manifest.split_folder import SplitFolder
from dl_split.scan.run import Run


@command
def label(
    run: Run,
    splits: PathLike,
    to: str,
    paths: PathLike | Sequence[PathLike] = (),
    *,
    where: str = "",
    dry_run: bool = False,
    **options: Unpack[RunOptions],
) -> EditResult:
    """Give images a label that outlasts updates and redraws. An empty label takes theirs away.

    >>> dl_split.label("splits", "rust", "dent/dent000.png").changed
    (Change(path='dent/dent000.png', before='dent', after='rust'),)
    """
    folder = SplitFolder.open(run, splits).for_editing()
    rows = named_rows(folder.manifest, folder.values, paths, where)
    return save_edit(run, folder, correct_labels(folder.manifest, rows, to), rows, "label", dry_run)
