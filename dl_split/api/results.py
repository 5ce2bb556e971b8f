"""The results that two commands share. Every other result stands beside its command."""

from dataclasses import dataclass, field
from pathlib import Path

from dl_split.core.findings import Finding
from dl_split.core.summaries import Change, Grouping, Tally, Understanding


@dataclass(frozen=True, slots=True)
class SplitResult:
    folder: Path
    read: Understanding
    grouping: Grouping
    selection: dict[str, str]
    """The options that shaped the selection, other than defaults."""
    tally: Tally
    findings: tuple[Finding, ...]
    drawn: bool = False
    """Whether this was a first draw or a redraw, rather than an update."""
    changes: dict[str, int] = field(default_factory=dict)
    """In an update, how many images were added, renamed, relabelled and so on."""
    dry_run: bool = False


@dataclass(frozen=True, slots=True)
class EditResult:
    """The outcome of `move`, or of a correction."""

    folder: Path
    changed: tuple[Change, ...]
    """Among the images that were named."""
    came_along: tuple[Change, ...]
    """Other images whose split changed with them."""
    tally: Tally | None
    """None for folders of images."""
    findings: tuple[Finding, ...]
    dry_run: bool = False
    fresh: tuple[str, ...] = ()
    """The codes of the findings that the folder did not have before."""
    corrections: Path | None = None
    """The file that a correction went to."""


@dataclass(frozen=True, slots=True)
class LockResult:
    folder: Path
    locked: bool
    images: int
    """How many images the lock holds, or held."""
    dry_run: bool = False
