"""The caller's options, laid over the config."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from dl_split.core.config import Config, load_config, overlay, typed_settings, validated
from dl_split.core.errors import UsageError
from dl_split.core.paths import PathLike, absolute, common_parent, relative
from dl_split.core.phrases import flag
from dl_split.core.settings import ABOUT, Settings

Folders = PathLike | Sequence[PathLike]
Progress = Callable[[str, int, int], None]
"""Called with the name of a step, the items done and the items in all (0 where that is unknown)."""


def no_progress(step: str, done: int, total: int) -> None:
    """Ignore progress."""


@dataclass(frozen=True, slots=True)
class Options:
    config: Config
    given: dict[str, Any]
    """The settings that came as flags or keyword arguments."""
    root: Path | None
    sets_file: Path | None
    jobs: int
    scheduler: str
    progress: Progress
    corrections_file: Path | None = None
    is_root_named: bool = False
    """By an option, and not by the environment, which speaks to every command alike."""

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> Self:
        config = load_config(keywords.get("config"))
        root = keywords.get("root") or os.environ.get("DL_SPLIT_ROOT")
        if (jobs := keywords.get("jobs", config.jobs)) < 0:
            raise UsageError(f"--jobs {jobs} is negative.", "Give a number of workers, or 0 for one per core.")
        return cls(
            config,
            typed_settings({name: value for name, value in keywords.items() if name in ABOUT}, Path.cwd()),
            absolute(root) if root else None,
            absolute(keywords["sets"]) if "sets" in keywords else config.sets,
            min(jobs or _cores(), 60),  # Windows cannot wait for more, beside the pool's own handles.
            keywords.get("scheduler", config.scheduler),
            keywords.get("progress", no_progress),
            absolute(keywords["corrections"]) if "corrections" in keywords else config.corrections,
            "root" in keywords,
        )

    def settings(self) -> Settings:
        """Each setting from its flag, else from the config, else its default."""
        return validated(overlay(overlay(Settings(), self.config.settings), self.given))

    def folders(self, images: Folders | None) -> list[Path]:
        """Those that were named, or else the config's, which the root may say to be elsewhere on this machine."""
        if images:
            return as_paths(images)
        if folders := list(self.config.images):
            usual = common_parent(folders)
            return [absolute(self.root / relative(folder, usual)) for folder in folders] if self.root else folders
        raise UsageError("No image folder was named.", "Name one, or list it under 'images' in dl-split.yaml.")

    def refuse_idle_root(self, folders: Sequence[Path]) -> None:
        """For image folders that no split folder describes."""
        if self.is_root_named and self.root != (root := common_parent(folders)):
            raise UsageError(
                f"--root says where the images of a split folder are. Here the folders themselves do: {root}.",
                "Leave --root out. Folders that you add to a split folder later may lie outside its root.",
            )

    def refuse_settings(self, where: str, remedy: str) -> None:
        """For a target that reads no settings, so that none is accepted and ignored."""
        for name in self.given:
            raise UsageError(f"{flag(name)} does not apply to {where}.", remedy)


def as_paths(named: Folders) -> list[Path]:
    return list(dict.fromkeys(map(absolute, [named] if isinstance(named, str | os.PathLike) else named)))


NamedSplits = Mapping[int, Sequence[Path]]
"""For each split, the folders and list files that hold it."""


def named_splits(*places: Folders | None) -> dict[int, list[Path]]:
    """The folders and lists that were named for train, val and test."""
    return {split: as_paths(named) for split, named in enumerate(places) if named}


def places_of(named: NamedSplits) -> list[Path]:
    return [place for places in named.values() for place in places]


Names = str | Sequence[str]


def names_in(names: Names) -> list[str]:
    pieces = names.split(",") if isinstance(names, str) else [piece for name in names for piece in name.split(",")]
    return [piece.strip() for piece in pieces if piece.strip()]


def _cores() -> int:
    """The cores that this process may use, which in a container can be far fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
