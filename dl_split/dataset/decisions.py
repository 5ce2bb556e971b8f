"""What dl-split works out about a data set once, and keeps to in updates."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class FolderChoice:
    """How labels were read from folders. Updates keep to it, so that a new folder changes no old label."""

    classes: tuple[str, ...] = ()
    by_verdict: bool = False


@dataclass(frozen=True, slots=True)
class Decisions:
    """What dl-split worked out once, and keeps to in updates."""

    labels_guessed: bool = False
    """Whether `--labels auto` picked the source, which a redraw then picks again."""
    folders: FolderChoice | None = None
    object_depth: int = 0
    """If object ids are guessed, how many of a name's numbers they take in."""
    adopted_sizes: tuple[int, ...] = ()
