"""`link` and `unlink`: saying that two images show one object, or that they do not."""

from typing import Unpack

from dl_split.api.command import command
from dl_split.api.editing import opened_for_correcting, save_corrections
from dl_split.api.results import EditResult
from dl_split.core.keywords import ReadOptions
from dl_split.core.options import Folders
from dl_split.core.paths import PathLike, PathMatcher
from dl_split.dataset.corrections.file import Kind
from dl_split.scan.run import Run


@command
def link(
    run: Run,
    target: Folders,
    first: PathLike,
    second: PathLike,
    *,
    undo: bool = False,
    dry_run: bool = False,
    **options: Unpack[ReadOptions],
) -> EditResult:
    """Keep two images in one group, in every experiment. If they are in two splits, the later follows the earlier.

    >>> len(dl_split.link("splits", "dent/dent000.png", "dent/dent001.png").changed)
    1
    """
    return _judge_pair(run, target, Kind.LINK, (first, second), undo, dry_run)


@command
def unlink(
    run: Run,
    target: Folders,
    first: PathLike,
    second: PathLike,
    *,
    undo: bool = False,
    dry_run: bool = False,
    **options: Unpack[ReadOptions],
) -> EditResult:
    """Overrule any link between two images but a byte copy or a given id. Of a guessed object, the second leaves.

    >>> dl_split.unlink("splits", "dent/dent000.png", "dent/dent001.png").corrections.name
    'corrections.csv'
    """
    return _judge_pair(run, target, Kind.UNLINK, (first, second), undo, dry_run)


def _judge_pair(
    run: Run, target: Folders, kind: Kind, paths: tuple[PathLike, PathLike], undo: bool, dry_run: bool
) -> EditResult:
    corrector, before = opened_for_correcting(run, target)
    table = corrector.target.table
    rows = PathMatcher(table.root, table.path.tolist()).find_each(paths)
    after = corrector.undo(before, kind, [rows]) if undo else corrector.pair(before, kind, *rows)
    return save_corrections(run, corrector.target, before, after, rows, "group", dry_run)
