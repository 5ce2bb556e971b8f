"""What every command starts from: the caller's options, laid over the config."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from dl_split.core.config import Config, load_config, overlay, typed_settings, validated
from dl_split.core.errors import InputError, UsageError
from dl_split.core.paths import PathLike, absolute
from dl_split.core.progress import Progress, no_progress
from dl_split.core.settings import RunOptions, Settings
from dl_split.manifest.record import Record, parse_record
from dl_split.manifest.store import RECORD, Snapshot, is_split_folder, take_snapshot
from dl_split.scan.cache import Cache
from dl_split.sets.definitions import SETS_FILE, Sets, read_sets

if TYPE_CHECKING:
    from dl_split.scan.scanner import Scanner

Folders = PathLike | Sequence[PathLike]


@dataclass(frozen=True, slots=True)
class Run:
    config: Config
    given: dict[str, Any]
    """The settings that came as flags or keyword arguments."""
    root: Path | None
    sets_file: Path | None
    jobs: int
    scheduler: str
    progress: Progress

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Self:
        options = {name: value for name, value in options.items() if value is not None}
        config = load_config(options.get("config"))
        root = options.get("root") or os.environ.get("DL_SPLIT_ROOT")
        given = {name: value for name, value in options.items() if name not in RunOptions.__annotations__}
        if (jobs := options.get("jobs", config.jobs)) < 0:
            raise UsageError(f"--jobs {jobs} is negative.", "Give a number of workers, or 0 for one per core.")
        return cls(
            config,
            typed_settings(given, Path.cwd()),
            absolute(root) if root else None,
            absolute(options["sets"]) if "sets" in options else config.sets,
            min(jobs or _cores(), 61),  # The most processes that Windows can wait for.
            options.get("scheduler", config.scheduler),
            options.get("progress", no_progress),
        )

    def settings(self, beneath: Settings | None = None) -> Settings:
        """Each setting from its flag, else from the config, else from `beneath` or its default."""
        return validated(overlay(overlay(beneath or Settings(), self.config.settings), self.given))

    def folders(self, images: Folders | None) -> list[Path]:
        if folders := as_paths(images or self.config.images):
            return folders
        raise UsageError("No image folder was named.", "Name one, or list it under 'images' in dl-split.yaml.")

    @property
    def usual_sets_file(self) -> Path:
        """Beside the config, which is in the working folder unless another was named."""
        return (self.config.file.parent if self.config.file else Path.cwd()) / SETS_FILE

    def sets(self, recorded: Sets | None = None) -> Sets:
        """The sets of the file that was named, recorded or is in the working folder; else the recorded ones."""
        if self.sets_file and not self.sets_file.exists() and self.sets_file != self.config.sets:
            raise InputError(f"{self.sets_file} does not exist.", "Create it with `dl-split sets add`.")
        for file in (self.sets_file, recorded and recorded.file, self.usual_sets_file):
            if file and file.is_file() and (sets := read_sets(file)).definitions:
                return sets
            if file and file.is_file() and recorded and file == recorded.file:
                return Sets()
        return recorded or Sets()

    def sets_of(self, record: Record) -> Sets:
        """Today's sets, and any recorded one that the selection rests on and that has since been removed."""
        sets, settings = self.sets(record.sets), record.settings
        kept, filters = dict(sets.definitions), f"{settings.where} {settings.hold_out}"
        for _ in record.sets.definitions if sets.file else ():
            needed = [n for n in record.sets.definitions.keys() - kept.keys() if n in settings.from_set or n in filters]
            if not needed:
                break
            kept |= {name: record.sets.definitions[name] for name in sorted(needed)}
            filters += " ".join(kept[name].where for name in needed)
        return Sets(dict(sorted(kept.items())), sets.file)

    def open(self, splits: PathLike) -> tuple[Snapshot, Record]:
        folder = split_folder(splits)
        snapshot = take_snapshot(folder)
        return snapshot, parse_record(snapshot.files[RECORD], folder, self.root)

    def scanner(self, cache: Cache, settings: Settings) -> "Scanner":
        from dl_split.scan.scanner import Scanner

        return Scanner(cache, self.jobs, settings.max_pixels, self.scheduler, self.progress)


def split_folder(named: PathLike) -> Path:
    """The split folder that was named, which must exist."""
    if not is_split_folder(folder := absolute(named)):
        raise InputError(
            f"{folder} is not a split folder: it has no {RECORD}.", "Make one with `dl-split split IMAGES -o FOLDER`."
        )
    return folder


def as_paths(named: Folders) -> list[Path]:
    return list(dict.fromkeys(map(absolute, [named] if isinstance(named, str | os.PathLike) else named)))


def _cores() -> int:
    """The cores that this process may use, which in a container can be far fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
