"""`split.yaml`: what a split folder remembers about how it was made."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

from dl_split.core.config import typed_settings
from dl_split.core.conflicts import conflict_error
from dl_split.core.errors import InputError
from dl_split.core.options import Options
from dl_split.core.paths import PathLike, absolute, relative
from dl_split.core.settings import Settings, with_tables
from dl_split.core.yaml_files import check_format, parse_yaml, to_yaml
from dl_split.dataset.decisions import Decisions
from dl_split.manifest.store import RECORD, Snapshot, existing_split_folder, take_snapshot
from dl_split.sets.definitions import Sets, current_sets, parse_definitions, plain_definitions
from dl_split.sets.references import with_sets_in_use

FORMAT = 2
SEARCH = 7
"""Counts up whenever the search learns to find more, so that what an older one judged is searched again."""

_IN_ROOT = "<root>/"


@dataclass(frozen=True, slots=True)
class Record:
    root: Path
    """Where the images are on this machine."""
    written_root: str
    """The root as the file has it, which `--root` never changes."""
    images: tuple[str, ...]
    """The image folders, relative to the root."""
    settings: Settings
    decisions: Decisions = field(default_factory=Decisions)
    sets: Sets = field(default_factory=Sets)
    search: int = SEARCH
    digest: str = ""
    """Of the manifest's recomputed columns, to tell whether someone else has changed them."""
    proof: str = ""
    """Of the contents that the search has compared with one another, and of the links that it found."""
    corrections_file: Path | None = None

    @property
    def folders(self) -> list[Path]:
        return [absolute(self.root / folder) for folder in self.images]


def read_record(named: PathLike, root: Path | None) -> tuple[Snapshot, Record]:
    """The files of a split folder that must exist, and what its `split.yaml` says."""
    snapshot = take_snapshot(existing_split_folder(named))
    for name in snapshot.conflicts:
        raise conflict_error(snapshot.folder / name)
    return snapshot, parse_record(snapshot.files[RECORD], snapshot.folder, root)


def with_current_sets(record: Record, options: Options) -> Record:
    return replace(record, sets=with_sets_in_use(current_sets(options, record.sets), record.sets, record.settings))


def parse_record(data: bytes, folder: Path, root: Path | None = None) -> Record:
    """Read `split.yaml`. `root` says where the images are, if not where it recorded them."""
    file = folder / RECORD
    content = parse_yaml(data.decode("utf-8-sig", "replace"), file)
    try:
        check_format(content["format"], FORMAT, file)
        written_root = msgspec.convert(content["root"], str)
        root = root or _root_from(folder, written_root)
        settings = dict(content["settings"])
        settings["labels"] = settings.get("labels", "auto").replace(_IN_ROOT, f"{root}/", 1)
        settings["table"] = [table.replace(_IN_ROOT, f"{root}/", 1) for table in settings.get("table", ())]
        sets_file = absolute(folder / content["sets-file"]) if "sets-file" in content else None
        return Record(
            root,
            written_root,
            msgspec.convert(content["images"], tuple[str, ...]),
            Settings(**typed_settings(settings, folder, file)),
            msgspec.convert(content.get("decided", {}), Decisions, strict=False),
            Sets(parse_definitions(content.get("sets", {}), file), sets_file),
            int(content.get("search", 1)),
            str(content.get("digest", "")),
            str(content.get("proof", "")),
            absolute(folder / content["corrections-file"]) if "corrections-file" in content else None,
        )
    except (KeyError, ValueError, TypeError, AttributeError, msgspec.ValidationError) as error:
        raise InputError(f"{file} is damaged: {error!r}.", "Restore it from version control.") from None


def _root_from(folder: Path, written: str) -> Path:
    """The root as seen from the split folder's path or, if that is a link and misleads, from its target."""
    by_name = absolute(folder / written)
    return by_name if by_name.exists() else absolute(folder.resolve() / written)


def record_bytes(record: Record, folder: Path) -> bytes:
    def spelled(table: Path) -> str:
        in_root = table.is_relative_to(record.root)
        near = _IN_ROOT + relative(table, record.root) if in_root else "./" + relative(table, folder)
        return table.as_posix() if ":" in near else near

    settings = with_tables(record.settings, spelled)
    content = {
        "format": FORMAT,
        "root": record.written_root,
        "images": list(record.images),
        "settings": {
            name.replace("_", "-"): value
            for name, value in msgspec.to_builtins(settings).items()
            if value or name == "seed"
        },
        "decided": {name: value for name, value in msgspec.to_builtins(record.decisions).items() if value},
        "sets-file": record.sets.file and relative(record.sets.file, folder),
        "sets": plain_definitions(record.sets.definitions),
        "corrections-file": record.corrections_file and relative(record.corrections_file, folder),
        "search": record.search,
        "digest": record.digest,
        "proof": record.proof,
    }
    return to_yaml({key: value for key, value in content.items() if value}).encode()
