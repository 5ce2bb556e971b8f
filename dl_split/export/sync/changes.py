"""What it takes to make an export folder match a plan. This only looks."""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from dl_split.core.errors import InputError
from dl_split.core.findings import Finding, finding
from dl_split.core.paths import file_name, folder_of, leads_elsewhere
from dl_split.core.phrases import count, some
from dl_split.export.ledger import FOLDER, SET_ASIDE, TEXT, UNFINISHED, Entry, Ledger, hash_of, read_ledger, stamp_of
from dl_split.export.plan import Plan, Wanted
from dl_split.scan.walk import EXPORT_MARKER, STAMPS_TELL, is_picture_extension


@dataclass(slots=True)
class Changes:
    kept: Ledger = field(default_factory=dict)
    """The files that are up to date."""
    to_write: list[str] = field(default_factory=list)
    to_remove: list[str] = field(default_factory=list)
    """Files that are stale, or that are written anew."""
    to_set_aside: list[str] = field(default_factory=list)
    """Files that the export wrote, and someone has changed since."""
    last_copies: dict[str, str] = field(default_factory=dict)
    """By their hash: stale files whose original is damaged, changed or gone. They are set aside too."""
    folders: list[str] = field(default_factory=list)
    """All that the plan needs, parents first."""
    stale_folders: list[str] = field(default_factory=list)
    foreign: list[str] = field(default_factory=list)
    """Others' images and folders, where a trainer would read them."""
    tops: set[str] = field(default_factory=set)
    """The names at the top of the export that are its own, or were."""
    is_idle: bool = False


def compare(plan: Plan) -> Changes:
    """Refuses if anything is in the way that the export did not write."""
    ledger = {path: _sharing(entry, plan.files.get(path)) for path, entry in read_ledger(plan.folder)}
    own_folders = {path for path, entry in ledger.items() if entry.recipe == FOLDER}
    folders = _with_parents({*plan.folders, *map(folder_of, plan.files)})
    changes = Changes(folders=sorted(folders), stale_folders=sorted(own_folders - folders, reverse=True))
    all_folders = sorted(_with_parents(folders | own_folders | set(map(folder_of, ledger))))
    present = _present(plan.folder, all_folders)
    changes.tops = {
        path.partition("/")[0] for path in (*all_folders, *(p for p in (*plan.files, *ledger) if "/" not in p))
    }
    changes.tops.remove(EXPORT_MARKER)

    in_the_way = [path for path in plan.files if path in present and path not in ledger] if present else []
    # Another tool's train folder would mingle with this one.
    in_the_way += [top for top in changes.tops & folders if top in present and top not in ledger]
    if in_the_way:
        raise InputError(
            f"{plan.folder} holds {some(sorted(in_the_way))}, which dl-split did not write and will not overwrite.",
            "Move that away, or name a new or empty folder with -o.",
        )
    for path, entry in ledger.items():
        if entry.recipe != FOLDER and path in present:
            _judge(path, entry, f"{present[path]}/{file_name(path)}", plan, changes)
    changes.to_write = [path for path in plan.files if path not in changes.kept]
    changes.foreign = _foreign(present, ledger, folders)
    is_same = folders <= present.keys() and folders == own_folders and len(ledger) == len(folders) + len(plan.files)
    changes.is_idle = is_same and not changes.to_write and not os.path.lexists(plan.folder / UNFINISHED)
    return changes


def _sharing(entry: Entry, wanted: Wanted | None) -> Entry:
    """With the plan's own strings where they are equal, which halves the memory."""
    same = wanted and Entry(wanted.image, wanted.recipe, wanted.sha256, entry.content, entry.stamp)
    return same if same and same == entry else entry


def _judge(path: str, entry: Entry, file: str, plan: Plan, changes: Changes) -> None:
    status, wanted = os.lstat(file), plan.files.get(path)
    stamp, content = stamp_of(status), entry.content
    if stamp == entry.stamp and (STAMPS_TELL or not stat.S_ISREG(status.st_mode)):
        is_intact = True
    elif not stat.S_ISREG(status.st_mode):
        is_intact = (
            stat.S_ISLNK(status.st_mode) and entry.recipe.startswith("symlink") and _leads_to_source(file, path, plan)
        )
    elif entry.recipe.startswith("variant") and not content:  # Variants appear whole or not at all.
        is_intact, content = True, hash_of(file)
    else:
        is_intact = entry.own_hash in (
            hash_of(file, entry.recipe),
            hash_of(file) if entry.recipe == TEXT else None,
        )
    if is_intact and wanted and (wanted.recipe, wanted.sha256) == (entry.recipe, entry.sha256):
        is_current = (content, stamp) == (entry.content, entry.stamp)
        changes.kept[path] = entry if is_current else entry._replace(content=content, stamp=stamp)
    elif is_intact and _is_last_copy(entry, status, plan) and entry.sha256 not in changes.last_copies:
        changes.last_copies[entry.sha256] = path
    elif is_intact or _is_link(status) or not (entry.stamp or status.st_size):  # Or cut off before its first byte.
        changes.to_remove.append(path)
    else:
        changes.to_set_aside.append(path)


def _is_last_copy(entry: Entry, status: os.stat_result, plan: Plan) -> bool:
    is_copy = entry.recipe.startswith(("copy", "hardlink")) and stat.S_ISREG(status.st_mode)
    return is_copy and not plan.has_source(entry.sha256)


def _leads_to_source(link: str, path: str, plan: Plan) -> bool:
    return path in plan.files and os.path.realpath(link) == os.path.realpath(plan.table.root / plan.files[path].source)


def _is_link(status: os.stat_result) -> bool:
    """Removing a link loses nothing, even if what it leads to has changed."""
    return stat.S_ISLNK(status.st_mode) or (stat.S_ISREG(status.st_mode) and status.st_nlink > 1)


def _with_parents(folders: set[str]) -> set[str]:
    parts = [folder.split("/") for folder in folders if folder]
    return {"/".join(names[:end]) for names in parts for end in range(1, len(names) + 1)}


def _present(export: Path, folders: list[str]) -> dict[str, str]:
    """What is in the export's folders, each with the folder that it lies in: its own, or where an interrupted run left
    it."""
    present, real_folders = dict[str, str](), set[str]()

    def look_into(place: str, prefix: str) -> None:
        with suppress(FileNotFoundError, NotADirectoryError), os.scandir(place) as entries:
            for entry in entries:
                if (path := prefix + entry.name) in present:
                    raise InputError(
                        f"{export} holds {path} both at its top and in {UNFINISHED}, where an interrupted"
                        " export left it.",
                        "Move the one at the top away, and export again.",
                    )
                present[path] = place
                if entry.is_dir() and not leads_elsewhere(entry):
                    real_folders.add(path)

    look_into(str(export), "")
    for folder in filter(present.__contains__, (UNFINISHED, *folders)):
        place = os.path.join(present[folder], file_name(folder))
        if folder not in real_folders:
            kind = "file" if os.path.isfile(place) and not os.path.islink(place) else "link"
            raise InputError(
                f"{place} is a {kind}, where the export needs a folder.",
                "Move it away, or name a new or empty folder with -o.",
            )
        look_into(place, "" if folder == UNFINISHED else f"{folder}/")
    return present


def _foreign(present: dict[str, str], ledger: Ledger, folders: set[str]) -> list[str]:
    def is_read_by_trainers(path: str) -> bool:
        if "/" not in path or path.startswith(EXPORT_MARKER):
            return False
        is_in_stale_folder = folder_of(path) not in folders and path.count("/") > 1
        return (
            is_in_stale_folder
            or os.path.isdir(f"{present[path]}/{file_name(path)}")
            or is_picture_extension(path.rpartition(".")[2].lower())
        )

    return sorted(filter(is_read_by_trainers, (path for path in present if path not in ledger and path not in folders)))


def change_warnings(changes: Changes) -> Iterator[Finding]:
    if paths := changes.to_set_aside:
        message = f"{count(len(paths), 'exported file')} had been changed: {some(paths)}."
        yield finding("export-file-kept", message, f"The changed versions go to {SET_ASIDE}.", paths)
    if paths := list(changes.last_copies.values()):
        message = f"{count(len(paths), 'exported file')} no longer have an intact original: {some(paths)}."
        yield finding("export-file-kept", message, f"They go to {SET_ASIDE}. Restore or delete them.", paths)
    if paths := changes.foreign:
        message = f"A trainer would also read what dl-split did not write: {some(paths)}."
        yield finding("export-foreign", message, "It was left alone. Move it out of the splits' folders.", paths)


def file_counts(plan: Plan, changes: Changes) -> tuple[int, int, int]:
    """Written, unchanged and removed, leaving out the export's own records."""
    removed = [
        path
        for path in (*changes.to_remove, *changes.to_set_aside, *changes.last_copies.values())
        if path not in plan.files
    ]
    written, unchanged = (
        sum(not path.startswith(EXPORT_MARKER) for path in paths) for paths in (changes.to_write, changes.kept)
    )
    return written, unchanged, len(removed)
