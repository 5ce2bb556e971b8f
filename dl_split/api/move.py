"""`move`: sending images, with their groups, to another split."""

from collections.abc import Sequence
from typing import Literal, Unpack

import numpy as np

from dl_split.api.command import command
from dl_split.api.results import EditResult
from dl_split.core.columns import Bools
from dl_split.core.errors import UsageError, suggest
from dl_split.core.keywords import RunOptions
from dl_split.core.paths import PathLike
from dl_split.core.splits import EXCLUDED, NOWHERE, SPLIT_NAMES, split_named
from dl_split.manifest import hand_edits
from dl_split.manifest.diff import changes_in
from dl_split.manifest.hand_edits import named_rows
from dl_split.manifest.model import Manifest
from dl_split.manifest.split_folder import SplitFolder
from dl_split.report.files import save_with_reports
from dl_split.scan.run import Run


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
    rows = named_rows(folder.manifest, folder.values, paths, where)
    moved = hand_edits.move(folder.manifest, np.where(rows, destination, NOWHERE))
    return save_edit(run, folder, moved, rows, "split", dry_run)


def save_edit(run: Run, before: SplitFolder, edited: Manifest, rows: Bools, column: str, dry_run: bool) -> EditResult:
    """`column` is what the edit set out to change in `rows`."""
    after = before.holding(edited)
    assessment = save_with_reports(after, (), run.options.config.check, dry_run)
    named, others = np.flatnonzero(rows), np.flatnonzero(~rows)
    changed = changes_in(column, before.values, after.values, named, named)
    came_along = changes_in("split", before.values, after.values, others, others)
    return EditResult(after.path, changed, came_along, assessment.tally, (*after.news, *assessment.findings), dry_run)
