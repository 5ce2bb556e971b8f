"""`label`: correcting labels without renaming files."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack

from dl_split.api.command import command
from dl_split.api.editing import opened_for_correcting, save_corrections
from dl_split.api.results import EditResult
from dl_split.core.errors import UsageError
from dl_split.core.keywords import ReadOptions
from dl_split.core.options import Folders
from dl_split.core.paths import PathLike, absolute
from dl_split.curation.correcting import labels_in
from dl_split.dataset.corrections.file import Kind
from dl_split.manifest.hand_edits import named_rows
from dl_split.scan.run import Run


@command
def label(
    run: Run,
    splits: Folders,
    to: str | None = None,
    paths: PathLike | Sequence[PathLike] = (),
    *,
    where: str = "",
    from_table: PathLike | None = None,
    undo: bool = False,
    dry_run: bool = False,
    **options: Unpack[ReadOptions],
) -> EditResult:
    """Give images a label that holds in every experiment. An empty label takes theirs away.

    `splits` is a split folder, or folders of images. `from_table` names a table of paths and labels instead.

    >>> dl_split.label("splits", "rust", "dent/dent000.png").changed
    (Change(path='dent/dent000.png', before='dent', after='rust'),)
    """
    if [to is not None, from_table is not None].count(True) != 1 and not (undo and to is None):
        raise UsageError("label needs one of --to, --from and --undo.", "Give the right label with --to.")
    if undo and to is not None:
        raise UsageError("--undo cannot be used with --to: the source's label returns.", "Leave one of them out.")
    corrector, before = opened_for_correcting(run, splits, where)
    labels, findings = labels_in(absolute(from_table), corrector.target.table) if from_table else ({}, ())
    rows = (
        list(labels)
        if from_table and not (paths or where)
        else named_rows(corrector.target.selector, paths, where).tolist()
    )
    labels = {row: labels[row] for row in rows if row in labels} if from_table else dict.fromkeys(rows, to or "")
    after = corrector.undo(before, Kind.LABEL, [[row] for row in labels]) if undo else corrector.label(before, labels)
    result = save_corrections(run, corrector.target, before, after, list(labels), "label", dry_run)
    return replace(
        result, findings=(*findings, *result.findings), fresh=(*(one.code for one in findings), *result.fresh)
    )
