"""`update`."""

from typing import Unpack

from dl_split.api.command import command
from dl_split.api.results import SplitResult
from dl_split.api.split import fulfil
from dl_split.core.keywords import SplitOptions
from dl_split.core.paths import PathLike
from dl_split.manifest.store import existing_split_folder
from dl_split.manifest.update.request import Actions, make_request
from dl_split.scan.run import Run


@command
def update(
    run: Run,
    splits: PathLike,
    *,
    redraw: bool = False,
    redraw_val: bool = False,
    relink: bool = False,
    allow_missing: bool = False,
    dry_run: bool = False,
    **options: Unpack[SplitOptions],
) -> SplitResult:
    """Bring a split folder up to date with its images. Unlike `split`, this never starts a new one.

    >>> os.remove("images/dent/dent000.png")
    >>> dl_split.update("splits").changes
    {'gone': 1}
    """
    actions = Actions(redraw, redraw_val, relink, allow_missing, dry_run)
    return fulfil(run, make_request(run.options, None, existing_split_folder(splits), actions, follows_config=False))
