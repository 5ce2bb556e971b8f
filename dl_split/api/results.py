"""What the commands return. Paths of images are spelled as in the manifest."""

from dataclasses import dataclass, field
from pathlib import Path

from dl_split.checks.counts import Tally
from dl_split.core.findings import Finding
from dl_split.groups.link import Link


@dataclass(frozen=True, slots=True)
class Understanding:
    """What the image folders hold, and how it was read."""

    root: Path
    images: int
    labels: str
    """How the labels were read."""
    label_source: str
    """The value of `--labels` that reads them so."""
    objects: str
    """How the object ids were found."""
    fields: tuple[str, ...]
    companions: dict[str, int]
    """Files that belong to images, such as masks, by kind."""
    skipped: dict[str, int]
    """By reason."""
    decoded: int
    """How many images this run had to decode. The cache had the others."""


@dataclass(frozen=True, slots=True)
class Grouping:
    groups: int
    largest: int
    linked: dict[str, int]
    """How many images have a link of each kind."""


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
class Change:
    path: str
    before: str
    after: str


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
class SetSummary:
    name: str
    definition: str
    images: int | None = None
    """None where no images were looked at."""
    labels: dict[str, int] = field(default_factory=dict)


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
