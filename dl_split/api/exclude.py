"""`exclude`: keeping images out of every experiment."""

from collections.abc import Sequence
from typing import Unpack

from dl_split.api.command import command
from dl_split.api.editing import opened_for_correcting, save_corrections
from dl_split.api.results import EditResult
from dl_split.core.errors import UsageError
from dl_split.core.keywords import ReadOptions
from dl_split.core.options import Folders
from dl_split.core.paths import PathLike
from dl_split.dataset.corrections.file import Kind
from dl_split.manifest.hand_edits import named_rows
from dl_split.scan.run import Run


@command
def exclude(
    run: Run,
    target: Folders,
    paths: PathLike | Sequence[PathLike] = (),
    *,
    where: str = "",
    reason: str = "",
    undo: bool = False,
    dry_run: bool = False,
    **options: Unpack[ReadOptions],
) -> EditResult:
    """Keep the images that `paths` and `where` name out of every split, in every experiment. A lock outranks this.

    >>> dl_split.exclude("splits", "dent/dent000.png", reason="blurred").tally.excluded
    {'excluded by a correction': 1}
    """
    if undo and reason:
        raise UsageError("--reason cannot be used with --undo.", "Leave one of them out.")
    corrector, before = opened_for_correcting(run, target, where)
    rows = named_rows(corrector.target.selector, paths, where).tolist()
    after = (
        corrector.undo(before, Kind.EXCLUDE, [[row] for row in rows])
        if undo
        else corrector.exclude(before, rows, reason)
    )
    return save_corrections(run, corrector.target, before, after, rows, "split", dry_run)
