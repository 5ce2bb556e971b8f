"""What dl-split works out about a data set once, and keeps to in updates."""

from collections.abc import Mapping
from dataclasses import dataclass

READER = 2
"""Counts up when a data set would be read otherwise, so that an older split folder can keep its reading."""


@dataclass(frozen=True, slots=True)
class FolderChoice:
    """How labels were read from folders. Updates keep to it, so that a new folder changes no old label."""

    classes: tuple[str, ...] = ()
    by_verdict: bool = False


@dataclass(frozen=True, slots=True)
class IdGuess:
    """How object ids are guessed. Updates add to it for new kinds of name, and take nothing away."""

    field: str = ""
    regexes: tuple[str, ...] = ()
    """For the images that lack the field. The groups of the first that matches a path are its id."""
    affixes: tuple[tuple[str, str], ...] = ()
    """What a copy's name has before and after that of its source. `#` stands for a number or a hash."""


@dataclass(frozen=True, slots=True)
class Decisions:
    """What dl-split worked out once, and keeps to in updates."""

    reader: int = 1
    labels_guessed: bool = False
    """Whether `--labels auto` picked the source, which a redraw then picks again."""
    folders: FolderChoice | None = None
    tables: tuple[str, ...] = ()
    """Those that were found among the images, relative to the root."""
    label_columns: tuple[str, ...] = ()
    label_separator: str = ""
    encoding: str = ""
    ids: IdGuess | None = None
    object_depth: int = 0
    """The first reader's guess at object ids: how many of a name's numbers they take in."""
    adopted_sizes: tuple[int, ...] = ()

    @property
    def guesses_ids(self) -> bool:
        return self.ids is not None or self.object_depth > 0


@dataclass(frozen=True, slots=True)
class Earlier:
    """What a split folder knows of the data set that is read again for it."""

    decisions: Decisions
    homes: Mapping[str, int] | None = None
    """The split of each image's group, by its path. None in a redraw, which weighs everything anew."""
