"""`lock`."""

from typing import Unpack

from dl_split.api.command import command
from dl_split.api.results import LockResult
from dl_split.core.keywords import RootOptions
from dl_split.core.paths import PathLike
from dl_split.core.table import is_trained
from dl_split.manifest.split_folder import SplitFolder
from dl_split.scan.run import Run


@command
def lock(run: Run, splits: PathLike, *, dry_run: bool = False, **options: Unpack[RootOptions]) -> LockResult:
    """Freeze train and val, because a model was trained on them.

    >>> dl_split.lock("splits").images
    36
    """
    folder = SplitFolder.open(run, splits)
    folder.lock(dry_run)
    return LockResult(folder.path, True, int(is_trained(folder.table.split).sum()), dry_run)
