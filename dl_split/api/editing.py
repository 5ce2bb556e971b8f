"""What `move` and the commands that correct have in common: saving a change, and saying what it did."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace

import numpy as np

from dl_split.api.results import EditResult
from dl_split.core.columns import Bools
from dl_split.core.findings import as_configured
from dl_split.core.options import Folders, as_paths
from dl_split.curation.correcting import Corrector, changes_by
from dl_split.dataset.corrections.file import Corrections, written
from dl_split.manifest.diff import changes_in
from dl_split.manifest.split_folder import SplitFolder
from dl_split.manifest.target import Opened, open_target
from dl_split.manifest.update.recorrect import recorrected
from dl_split.report.files import reported_codes, save_with_reports
from dl_split.scan.run import Run
from dl_split.sets.references import names_used


def save_edit(run: Run, before: SplitFolder, after: SplitFolder, rows: Bools, column: str, dry_run: bool) -> EditResult:
    """`column` is what the edit set out to change in `rows`."""
    known = reported_codes(before.path)
    assessment = save_with_reports(after, (), run.options.config.check, dry_run)
    named, others = np.flatnonzero(rows), np.flatnonzero(~rows if column == "split" else rows | ~rows)
    changed = changes_in(column, before.values, after.values, named, named)
    came_along = changes_in("split", before.values, after.values, others, others)
    findings = (*as_configured(after.news, run.options.config.check), *assessment.findings)
    fresh = tuple(dict.fromkeys(one.code for one in findings if one.code not in known or one in after.news))
    return EditResult(after.path, changed, came_along, assessment.tally, findings, dry_run, fresh)


def opened_for_correcting(run: Run, target: Folders, where: str = "") -> tuple[Corrector, Corrections]:
    opened = open_target(run, as_paths(target), {*names_used(where), "group"}, for_editing=True)
    corrector = Corrector(opened)
    return corrector, corrector.current()


def save_corrections(
    run: Run, target: Opened, before: Corrections, after: Corrections, rows: Sequence[int], column: str, dry_run: bool
) -> EditResult:
    """Write the corrections and, if the target is a split folder, apply them to it."""
    named = np.isin(np.arange(len(target.table)), rows)
    if folder := target.folder:
        applied = recorrected(folder, after)
        with nullcontext() if dry_run else written(before, after):
            return replace(save_edit(run, folder, applied, named, column, dry_run), corrections=after.file)
    changes = changes_by(target, before, after, np.flatnonzero(named), column)
    with nullcontext() if dry_run else written(before, after):
        return EditResult(target.table.root, changes, (), None, (), dry_run, (), after.file)
