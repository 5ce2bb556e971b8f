"""`unlock`."""

from typing import Unpack

from dl_split.api.command import command
from dl_split.api.results import LockResult
from dl_split.core.keywords import ProgressOptions
from dl_split.core.paths import PathLike
from dl_split.manifest.split_yaml import read_record
from dl_split.manifest.store import LOCK, commit
from dl_split.scan.run import Run


@command
def unlock(run: Run, splits: PathLike, *, dry_run: bool = False, **options: Unpack[ProgressOptions]) -> LockResult:
    """Let images leave train and val again.

    >>> dl_split.unlock("splits").locked
    False
    """
    snapshot, _ = read_record(splits, None)
    if not dry_run:
        commit(snapshot, {LOCK: b""})
    return LockResult(snapshot.folder, False, len(snapshot.files[LOCK].splitlines()[1:]), dry_run)
