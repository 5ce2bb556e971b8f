"""The plain data that results are made of. Every triple is train, val and test."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal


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
    masks: str = ""
    """How the masks were found."""
    tables: tuple[str, ...] = ()
    """Those that give fields."""
    encoding: str = ""
    """The guess for files that are not Unicode."""


@dataclass(frozen=True, slots=True)
class Reading:
    """Another way to understand a data set."""

    options: tuple[str, ...]
    """All that `split` needs to read it so."""
    why: str


@dataclass(frozen=True, slots=True)
class Grouping:
    groups: int
    largest: int
    linked: dict[str, int]
    """How many images have a link of each kind."""


@dataclass(frozen=True, slots=True)
class Link:
    """Why two images must stay together."""

    first: str
    second: str
    kind: Literal["object", "copy", "similar"]
    strength: float
    transform: str
    basis: str = ""
    """For a `similar` link: `pixels` if both come from one exposure, or `look` for two exposures of one object."""
    overlap: float | None = None
    """For a `similar` link: the share of the frame that the two have in common, in the one that shows less."""


@dataclass(frozen=True, slots=True)
class Count:
    name: str
    images: tuple[int, ...]
    groups: tuple[int, ...]
    target: tuple[float, ...] | None = None
    """The images that were asked for, if any were."""


@dataclass(frozen=True, slots=True)
class Tally:
    classes: tuple[Count, ...]
    total: Count
    """Of the images that count towards the sizes, as do `classes`."""
    uncounted: tuple[Count, ...]
    """The other images in the splits, such as those that wait."""
    excluded: dict[str, int]
    """By their note."""

    @property
    def listed(self) -> Count | None:
        """What the lists hold, where that is more than `total`."""
        rows = (self.total, *self.uncounted)
        images, groups = (
            tuple(map(sum, zip(*(getattr(row, name) for row in rows), strict=True))) for name in ("images", "groups")
        )
        return Count("in the lists", images, groups) if self.uncounted else None


@dataclass(frozen=True, slots=True)
class Change:
    path: str
    before: str
    after: str


@dataclass(frozen=True, slots=True)
class SetSummary:
    name: str
    definition: str
    images: int | None = None
    """None where no images were looked at."""
    labels: dict[str, int] = field(default_factory=dict)
