"""The split that a data set declares in YOLO's `data.yaml`, in Darknet's `obj.data` or in VOC's `ImageSets`."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from dl_split.annotations.yolo_classes import ClassLists, darknet_settings
from dl_split.core.errors import InputError
from dl_split.core.paths import absolute, folder_of
from dl_split.core.splits import NOWHERE, TEST, TRAIN, split_mentioned, split_named

_IMAGE_SET = re.compile(r"(?:.*/)?imagesets/(?:(main|segmentation)/)?([^/]+)\.txt", re.IGNORECASE)
_TASKS = ("main", "", "segmentation")


def declared_splits(root: Path, other_files: Sequence[str]) -> dict[int, list[Path]]:
    """For each split, the folders and list files that are said to hold it."""
    places = defaultdict(list)
    # A broken data.yaml is reported where the labels are read, if they come from it.
    with suppress(InputError, OSError):
        for split, place in (
            [*_in_data_yaml(root, other_files)]
            or [*_in_obj_data(root, other_files)]
            or _in_image_sets(root, other_files)
        ):
            places[split].append(place)
    return dict(places)


def _in_data_yaml(root: Path, other_files: Sequence[str]) -> Iterator[tuple[int, Path]]:
    files = [file for file in other_files if file.lower().endswith((".yaml", ".yml"))]
    lists = ClassLists(root, files)
    for found in filter(None, dict.fromkeys(map(lists.for_folder, map(folder_of, files)))):
        folder = absolute(root / found.file).parent
        for key, entries in found.settings.items():
            if (split := split_named(key)) != NOWHERE:
                for entry in entries if isinstance(entries, list) else [entries]:
                    if place := _resolved(str(entry), str(found.settings.get("path", "")), folder, root):
                        yield split, place


def _in_obj_data(root: Path, other_files: Sequence[str]) -> Iterator[tuple[int, Path]]:
    for file in (root / file for file in other_files if file.endswith(".data")):
        for key, entry in darknet_settings(file).items():
            if (
                key != "eval"
                and (split := split_named(key)) != NOWHERE
                and (place := _resolved(entry, "", file.parent, root))
            ):
                yield split, place


def _resolved(entry: str, base: str, folder: Path, root: Path) -> Path | None:
    """The paths in `data.yaml` are often from another machine, so their longest ending that exists counts."""
    if not entry.strip():
        return None
    parts = [part for part in f"{base}/{entry}".replace("\\", "/").split("/") if part not in ("", ".", "..")]
    # Without the part that names its split, `test/images` would be the folder that holds the other splits.
    own = range(max(0, len(parts) - entry.replace("\\", "/").strip("/").count("/") - 1), len(parts))
    last = max((at for at in own if split_mentioned(parts[at]) != NOWHERE), default=len(parts) - 1)
    endings = (folder.joinpath(*parts[start:]) for start in range(last + 1))
    places = (absolute(folder / base / entry), *endings)
    return next((place for place in places if place.is_file() or (place.is_relative_to(root) and place.is_dir())), None)


def _in_image_sets(root: Path, other_files: Sequence[str]) -> Iterator[tuple[int, Path]]:
    """Each task has a split of its own, so only one is read."""
    lists = [match for file in other_files if file.lower().endswith(".txt") and (match := _IMAGE_SET.fullmatch(file))]
    lists = [match for match in lists if match[2].lower() == "trainval" or split_named(match[2]) != NOWHERE]
    task = min((_TASKS.index((match[1] or "").lower()) for match in lists), default=0)
    lists = [match for match in lists if (match[1] or "").lower() == _TASKS[task]]
    names = {match[2].lower() for match in lists}
    for match in lists:
        if match[2].lower() != "trainval":
            yield split_named(match[2]), absolute(root / match[0])
        elif all(name == "trainval" or split_named(name) == TEST for name in names):
            yield TRAIN, absolute(root / match[0])
