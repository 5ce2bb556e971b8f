"""`diff`: what changed between two split folders."""

from dataclasses import dataclass
from typing import Unpack

from dl_split.api.command import command
from dl_split.core.config import spelled_differences
from dl_split.core.keywords import RootOptions
from dl_split.core.paths import PathLike
from dl_split.core.summaries import Change
from dl_split.manifest.diff import image_differences
from dl_split.manifest.split_folder import SplitFolder
from dl_split.scan.run import Run
from dl_split.scan.scanner import Scanner


@dataclass(frozen=True, slots=True)
class DiffResult:
    added: tuple[Change, ...]
    removed: tuple[Change, ...]
    moved: tuple[Change, ...]
    relabelled: tuple[Change, ...]
    renamed: tuple[Change, ...]
    changed: tuple[Change, ...]
    """In content; before and after are hashes."""
    settings: dict[str, tuple[str, str]]


@command
def diff(run: Run, first: PathLike, second: PathLike, **options: Unpack[RootOptions]) -> DiffResult:
    """Compare two manifests. An image is recognised by its content, so that a rename is not a removal.

    >>> _ = dl_split.split("images", "other", seed=1)
    >>> dl_split.diff("splits", "other").settings
    {'seed': ('0', '1')}
    """
    old, new = (SplitFolder.open(run, folder).manifest for folder in (first, second))
    return DiffResult(
        **image_differences(old, new, Scanner(run, new.settings.max_pixels)),
        settings=spelled_differences(old.settings, new.settings),
    )
