"""What `export` and `load` return."""

from dataclasses import dataclass
from pathlib import Path

from dl_split.core.findings import Finding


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
