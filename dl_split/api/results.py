"""What the commands return. Paths of images are spelled as in the manifest, and shares are from 0 to 1."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from dl_split.core.findings import Finding
from dl_split.core.summaries import Change, Grouping, Link, SetSummary, Tally, Understanding

if TYPE_CHECKING:
    from dl_split.checks.coverage.model import Comparison, Coverage
    from dl_split.scores.model import Mistake, Slice, SplitScore, Threshold


@dataclass(frozen=True, slots=True)
class ScanResult:
    read: Understanding
    grouping: Grouping
    classes: dict[str, int]
    formats: dict[str, int]
    sizes: dict[str, int]
    findings: tuple[Finding, ...]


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
    """The outcome of `move` or `label`."""

    folder: Path
    changed: tuple[Change, ...]
    """Among the images that were named."""
    came_along: tuple[Change, ...]
    """Other images whose split changed with them."""
    tally: Tally
    findings: tuple[Finding, ...]
    dry_run: bool = False


@dataclass(frozen=True, slots=True)
class LockResult:
    folder: Path
    locked: bool
    images: int
    """How many images the lock holds, or held."""
    dry_run: bool = False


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


@dataclass(frozen=True, slots=True)
class CheckResult:
    target: Path
    passed: bool
    summary: str
    """The outcome in one sentence."""
    findings: tuple[Finding, ...]
    tally: Tally
    leaking: dict[str, int]
    """How many val and test images have a group that is also in an earlier split."""
    pairs: tuple[Link, ...]
    """The links that cross splits."""
    root: Path
    decoded: int


@dataclass(frozen=True, slots=True)
class ImageList:
    """Images, or counts of images, by column."""

    root: Path
    columns: dict[str, list[str]]
    links: tuple[Link, ...] = ()
    """With `group_of`, the links that form the group."""
    findings: tuple[Finding, ...] = ()


@dataclass(frozen=True, slots=True)
class SetsResult:
    file: Path | None
    sets: tuple[SetSummary, ...]
    """The sets that were listed, or changed."""
    findings: tuple[Finding, ...] = ()
    dry_run: bool = False


@dataclass(frozen=True, slots=True)
class InitResult:
    file: Path
    text: str
    dry_run: bool = False


@dataclass(frozen=True, slots=True)
class ReportResult:
    target: Path
    summary: str
    """The outcome in one sentence."""
    findings: tuple[Finding, ...]
    tally: Tally
    coverage: Coverage
    against: Comparison | None = None
    html: Path | None = None


@dataclass(frozen=True, slots=True)
class ScoreResult:
    folder: Path
    passed: bool
    """False if a gate was asked for and is not met."""
    summary: str
    """The outcome in one sentence."""
    read: str
    """How the predictions were read."""
    findings: tuple[Finding, ...]
    splits: dict[str, SplitScore]
    """Of the splits that have predictions."""
    by: tuple[Slice, ...]
    mistakes: tuple[Mistake, ...]
    """The worst first, and one for each group."""
    threshold: Threshold | None
    missing: int
    """Labelled images with no prediction."""
    unknown: int
    """Rows that match no image, or several."""


@dataclass(frozen=True, slots=True)
class ExportedSplit:
    name: str
    images: int
    repeats: int
    variants: int


@dataclass(frozen=True, slots=True)
class ExportResult:
    folder: Path
    layout: str
    splits: tuple[ExportedSplit, ...]
    classes: tuple[str, ...]
    """In the order of their indices."""
    written: int
    """This and the next two count files, of every kind."""
    unchanged: int
    removed: int
    locked: bool
    """Whether this run locked the split folder."""
    findings: tuple[Finding, ...]
    dry_run: bool = False


@dataclass(frozen=True, slots=True)
class Samples:
    """The images of one split. `samples[i]` is a path and its target, as in torchvision's `ImageFolder.samples`."""

    paths: list[str]
    """Absolute."""
    labels: list[str]
    """As in the manifest: several are joined by `|`."""
    targets: list[int] | list[tuple[int, ...]]
    """Indices into `classes`, or -1 for no label. If any image has several labels, all targets are tuples."""
    classes: list[str]
    """The same for every split and fold."""
    columns: dict[str, list[str] | list[int] | list[tuple[int, ...]]]
    """For `DataFrame(samples.columns)`: the above, and each image's verdict, group, fold, companions and fields."""

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, position: int) -> tuple[str, int | tuple[int, ...]]:
        return self.paths[position], self.targets[position]
