"""One way in which the images may fall into objects, and how much speaks for it."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from dl_split.core.columns import Ints
from dl_split.dataset.tokens import joined, spanning


class Belief(IntEnum):
    POSSIBLE = 0
    """It is listed among the readings."""
    PLAUSIBLE = 1
    """It is not taken, but that is worth a warning."""
    LIKELY = 2
    """It is taken, if the sizes allow."""


@dataclass(frozen=True, eq=False)
class Candidate:
    rows: Ints
    """The images that it gives an id."""
    family: Ints
    """For each of those, its id as a number from 0."""
    belief: Belief
    what: str
    """For messages: `the number in video3_frame12`."""
    regex: str = ""
    field: str = ""
    """It is one or the other."""
    values: int = 0
    """How many values its own position has. Ids that start anew in each folder have more."""
    is_serial: bool = False
    has_views: bool = False
    """Whether the images of one family differ in ways that recur in the others."""
    may_be_classes: bool = False

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.family)

    def column(self, length: int) -> Ints:
        """Each image's family, or -1."""
        column = np.full(length, -1)
        column[self.rows] = self.family
        return column


def recur(family: Ints, rest: Ints) -> bool:
    """Whether what tells a family's images apart, such as `top` or a frame's number, turns up in other families."""
    return 2 * int(spanning(joined(rest), family).sum()) >= len(family)
