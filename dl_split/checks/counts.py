"""Images and groups in each split, as plain data. Every triple is train, val and test."""

from dataclasses import dataclass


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
