"""What checks and reports look at."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from dl_split.core.columns import Bools, Ints
from dl_split.core.settings import CheckSettings, Settings
from dl_split.core.table import ImageTable
from dl_split.groups.grouping import Links
from dl_split.selection.targets import Target

if TYPE_CHECKING:
    from dl_split.scan.thumbnail import Thumbnail

Loader = Callable[[Sequence[int]], Sequence["Thumbnail | None"]]
"""Gives the thumbnails of some rows, from the cache."""


@dataclass(frozen=True, slots=True)
class Subject:
    """A split folder's manifest, someone else's split, or images with no split yet (all NOWHERE)."""

    name: str
    table: ImageTable
    """With its measurements."""
    links: Links
    group: Ints
    """Each row's group, numbered by its first row."""
    settings: Settings
    limits: CheckSettings
    thumbnails: Loader
    target: Target | None = None
    """None where nobody asked for sizes."""
    held_out: Bools | None = None

    @property
    def readable(self) -> Bools:
        """The images that are on disk and were measured."""
        assert self.table.measured is not None
        readable: Bools = self.table.measured["width"] > 0
        return readable

    @property
    def in_split(self) -> Bools:
        return self.table.in_split

    @property
    def counted(self) -> Bools:
        """The images in a split that count towards its size."""
        counts = ~self.table.unlabelled if self.target is None else self.target.counted
        return np.logical_and(self.in_split, counts)
