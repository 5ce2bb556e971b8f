"""How a data set's folders were read."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class FolderChoice:
    """How labels were read from folders. Updates keep to it, so that a new folder changes no old label."""

    classes: tuple[str, ...] = ()
    by_verdict: bool = False
