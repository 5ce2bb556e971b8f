"""`move`: sending images, with their groups, to another split."""

from collections.abc import Sequence
from typing import Literal, Unpack

import numpy as np

from dl_split.api.command import command
from dl_split.api.editing import save_edit
from dl_split.api.results import EditResult
from dl_split.core.errors import UsageError, suggest
from dl_split.core.keywords import RunOptions
from dl_split.core.paths import PathLike
from dl_split.core.splits import EXCLUDED, NOWHERE, SPLIT_NAMES, split_named
from dl_split.manifest import hand_edits
from dl_split.manifest.hand_edits import named_rows
from dl_split.manifest.split_folder import SplitFolder
from dl_split.scan.run import Run
from dl_split.sets.selector import Selector


@command
def move(
    run: Run,
    splits: PathLike,
    to: Literal["train", "val", "test", "excluded"],
    paths: PathLike | Sequence[PathLike] = (),
    *,
    where: str = "",
    dry_run: bool = False,
    **options: Unpack[RunOptions],
) -> EditResult:
    """Move the images that `paths` and `where` name, each with its whole group. `excluded` drops just them.

    >>> dl_split.move("splits", "excluded", "dent/dent000.png").tally.excluded
    {'excluded by hand': 1}
    """
    destination = EXCLUDED if to.casefold() == "excluded" else split_named(to)
    if destination == NOWHERE:
        raise UsageError(f"--to {to} is not a split.", suggest(to, SPLIT_NAMES))
    folder = SplitFolder.open(run, splits).for_editing()
    rows = np.isin(
        np.arange(len(folder.table)), named_rows(Selector(folder.values, folder.manifest.record.sets), paths, where)
    )
    moved = hand_edits.move(folder.manifest, np.where(rows, destination, NOWHERE))
    return save_edit(run, folder, folder.holding(moved), rows, "split", dry_run)
