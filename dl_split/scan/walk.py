"""Listing the files under the image folders, without opening any."""

import os
import stat
from collections import defaultdict, deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from operator import attrgetter
from pathlib import Path

from dl_split.annotations.beside import files_beside
from dl_split.core.errors import InputError
from dl_split.core.options import Progress, no_progress
from dl_split.core.paths import leads_elsewhere, relative

EXPORT_MARKER = ".dl-split-export"
"""What the top of an export holds, so that a scan from above does not count its images twice."""

STAMPS_TELL = os.name != "nt"
"""Windows has no time of change that a program cannot set, so there a file can change and keep its stamp."""
HIDDEN, OWN, UNLISTABLE = "hidden or system", "dl-split's own", "folders that cannot be listed"

_SYSTEM_NAMES = {
    "thumbs.db",
    "desktop.ini",
    "__macosx",
    "@eadir",
    "$recycle.bin",
    "system volume information",
}
_OWN_NAMES = {"dl-split.yaml", "sets.yaml", "corrections.csv"}
_COMMON_IMAGES = {"jpg", "jpeg", "png", "bmp", "tif", "tiff", "webp", "gif", "heic", "heif", "hif"}
_COMMON_OTHERS = {"", "txt", "xml", "json", "csv", "tsv", "yaml", "yml", "md"}
_NOT_PICTURES = {"BUFR", "EPS", "GRIB", "HDF5", "IPTC", "MPEG", "PDF", "WMF"}


@dataclass(slots=True)
class Listing:
    """The files under the image folders. Paths are sorted and relative to the root."""

    root: Path
    images: dict[str, tuple[int, int]] = field(default_factory=dict)
    """Each picture file's size and stamp. The stamp changes whenever the file may have."""
    others: dict[str, tuple[int, int]] = field(default_factory=dict)
    """The same for files that may be tables or annotations."""
    skipped: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """Files and folders that were left out, by reason."""
    aliases: dict[str, str] = field(default_factory=dict)
    """For each link to a folder that is listed under another path, that path. Both end in `/`."""


def walk(folders: Sequence[Path], root: Path, progress: Progress = no_progress) -> Listing:
    """List `folders`. Each real folder is entered once, by its own name rather than a link's if it has both."""
    for folder in folders:
        if not folder.is_dir():
            problem = "is a file, not a folder" if folder.exists() else "does not exist"
            raise InputError(
                f"{folder} {problem}.",
                "Name a folder of images, or mount its share. If a split folder's images have moved, add --root.",
            )
    listing = Listing(root)
    tops = sorted(map(str, folders))
    real_tops = [Path(os.path.realpath(top)) for top in tops]
    queue = deque((top, _prefix(Path(top), root), False) for top in tops)
    entered: dict[str, str] = {}
    while queue:
        place, prefix, is_link = queue.popleft()
        real = os.path.realpath(place)
        if real in entered or (is_link and any(top.is_relative_to(real) for top in real_tops)):
            if real in entered and entered[real] != prefix:
                listing.aliases[prefix] = entered[real]
            if is_link:
                listing.skipped["links to a folder that is already listed"].append(prefix)
            continue
        entered[real] = prefix
        try:
            with os.scandir(place) as listed:
                entries = sorted(listed, key=attrgetter("name"))
        except OSError:
            listing.skipped[UNLISTABLE].append(prefix)
            continue
        if place not in tops and _is_own_output({entry.name for entry in entries}):
            listing.skipped[OWN].append(prefix)
            continue
        for subfolder in _list_files(entries, prefix, listing):
            enqueue = queue.append if (is_link := leads_elsewhere(subfolder)) else queue.appendleft
            enqueue((subfolder.path, f"{prefix}{subfolder.name}/", is_link))
        progress("Listing", len(listing.images), 0)
    for file in (*files_beside(folders), *(() if len(folders) == 1 else _tables_in(root))):
        with suppress(OSError):
            listing.others[relative(file, root)] = _size_and_stamp(file.stat())
    listing.images = dict(sorted(listing.images.items()))
    listing.others = dict(sorted(listing.others.items()))
    return listing


def _tables_in(root: Path) -> list[Path]:
    """Where several folders are named, the table that is about them all lies beside them."""
    return [file for ending in ("csv", "tsv", "xlsx") for file in root.glob(f"[!.~]*.{ending}")]


def _prefix(folder: Path, root: Path) -> str:
    return "" if folder == root else relative(folder, root) + "/"


def _is_own_output(names: set[str]) -> bool:
    return EXPORT_MARKER in names or {"split.yaml", "manifest.csv"} <= names


def _list_files(entries: list[os.DirEntry[str]], prefix: str, listing: Listing) -> list[os.DirEntry[str]]:
    """Add one folder's files to the listing, using up the entries, and return its subfolders."""
    subfolders = []
    entries.reverse()
    while entries:
        entry = entries.pop()  # Each keeps its status once asked, which for a million would take a gigabyte.
        name, path = entry.name.lower(), prefix + entry.name
        try:
            status = entry.stat()
        except OSError:
            listing.skipped["broken links"].append(path)
            continue
        if name[0] == "." or name in _SYSTEM_NAMES or (os.name == "nt" and _has_hidden_attribute(status)):
            listing.skipped[HIDDEN].append(path)
        elif name in _OWN_NAMES:
            listing.skipped[OWN].append(path)
        elif stat.S_ISREG(status.st_mode):
            _, dot, extension = name.rpartition(".")
            files = listing.images if dot and is_picture_extension(extension) else listing.others
            files[path] = _size_and_stamp(status)
        elif stat.S_ISDIR(status.st_mode):
            subfolders.append(entry)
        else:
            listing.skipped["not regular files"].append(path)
    return subfolders


def _size_and_stamp(status: os.stat_result) -> tuple[int, int]:
    """Tools that replace a file can restore its size and modification time, but not its change time or inode."""
    return status.st_size, hash((status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino))


def _has_hidden_attribute(status: os.stat_result) -> bool:
    return bool(getattr(status, "st_file_attributes", 0) & stat.FILE_ATTRIBUTE_HIDDEN)


@cache
def is_picture_extension(extension: str) -> bool:
    """Whether files with this lower-case extension are pictures."""
    if extension in _COMMON_IMAGES or extension in _COMMON_OTHERS:
        return extension in _COMMON_IMAGES
    return any(f".{extension}" in extensions for extensions in picture_formats().values())


@cache
def picture_formats() -> dict[str, list[str]]:
    """What Pillow can open, with its extensions, less the documents, data files and videos that it merely knows."""
    from PIL import Image  # Only unusual extensions need it, so most unchanged runs do not.

    extensions = Image.registered_extensions()
    return {name: [e for e in extensions if extensions[e] == name] for name in Image.ID if name not in _NOT_PICTURES}
