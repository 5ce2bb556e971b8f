"""YOLO's class names, which are kept apart from the annotations."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from dl_split.core.errors import InputError
from dl_split.core.paths import file_name, folder_of
from dl_split.core.splits import NOWHERE, split_named
from dl_split.core.text_files import CodePage, read_text
from dl_split.core.yaml_files import parse_yaml

MOST_CLASSES = 100_000

_LIST_NAMES = ("classes.txt", "predefined_classes.txt", "_darknet.labels")
_OF_THE_OLD_PLACE = ("path", "download", "names", "nc", "yaml_file")


@dataclass(frozen=True, eq=False)
class ClassList:
    file: str
    names: list[str]
    settings: dict[str, Any]
    """All that a `data.yaml` says."""

    @property
    def keypoint_shape(self) -> tuple[int, int]:
        """How many keypoints an object has, and how many numbers each takes."""
        points, numbers = self.settings.get("kpt_shape", (0, 2))
        return int(points), int(numbers)

    @cached_property
    def keypoint_names(self) -> list[str]:
        given = self.settings.get("kpt_names")
        names = next(iter(given.values()), None) if isinstance(given, dict) else given
        is_whole = isinstance(names, list) and len(set(map(str, names))) == self.keypoint_shape[0]
        return list(map(str, names or ())) if is_whole else [str(at + 1) for at in range(self.keypoint_shape[0])]


def is_class_file(path: str) -> bool:
    name = file_name(path).lower()
    return name in _LIST_NAMES or name.endswith((".names", ".yaml", ".yml"))


class ClassLists:
    """The class files among a data set's files. Each annotation follows the nearest one above it."""

    def __init__(self, root: Path, files: Sequence[str], code_page: CodePage | None = None) -> None:
        self._code_page = code_page
        self._root = root
        self._files = defaultdict(list)
        wanted = {
            file_name(darknet_settings(root / file).get("names", "").replace("\\", "/"))
            for file in files
            if file.endswith(".data")
        }
        named = [file for file in files if file_name(file) in wanted] if wanted else []
        for file in (*named, *sorted(filter(is_class_file, files), key=_preference)):
            self._files[folder_of(file)].append(file)
        self._in_folder: dict[str, ClassList | None] = {}
        self._nearest: dict[str, ClassList | None] = {}

    def for_folder(self, folder: str) -> ClassList | None:
        if folder not in self._nearest:
            parts = folder.split("/")
            above = ["/".join(parts[:end]) for end in range(len(parts), -1, -1)]
            lists = map(self._first_in, [*above, *self._files])
            self._nearest[folder] = next(filter(None, lists), None)
        return self._nearest[folder]

    def _first_in(self, folder: str) -> ClassList | None:
        if folder not in self._in_folder:
            lists = (read_class_list(self._root, file, self._code_page) for file in self._files.get(folder, ()))
            self._in_folder[folder] = next(filter(None, lists), None)
        return self._in_folder[folder]


def _preference(file: str) -> tuple[bool, bool, str]:
    name = file_name(file).lower()
    return not name.startswith("data"), not name.endswith((".yaml", ".yml")), file


def read_class_list(root: Path, file: str, code_page: CodePage | None) -> ClassList | None:
    """None for a file that names no classes, such as a trainer's settings."""
    text = read_text(root / file, code_page)
    if not file.lower().endswith((".yaml", ".yml")):
        lines = [line.strip() for line in text.splitlines() if line.strip()]
        return ClassList(file, lines, {}) if lines else None
    if not any(line.lstrip(" {\"'").startswith(("names", "nc:")) for line in text.splitlines()):
        return None
    settings = parse_yaml(text, root / file)
    if "names" not in settings and "nc" not in settings:
        return None
    try:
        found = ClassList(file, _names(settings), settings)
        if found.keypoint_shape[1] not in (2, 3):
            raise ValueError
    except ValueError, TypeError, AttributeError:
        raise InputError(
            f"{root / file}: names, nc or kpt_shape is not as YOLO defines it.",
            "Write the classes as `names: [scratch, dent]`, or as lines such as `0: scratch`.",
        ) from None
    return found


def _names(settings: dict[str, Any]) -> list[str]:
    names = settings.get("names") or {int(settings.get("nc", "")) - 1: ""}
    by_index = {
        int(index): name.strip() for index, name in (enumerate(names) if isinstance(names, list) else names.items())
    }
    if not 0 <= min(by_index) <= max(by_index) < MOST_CLASSES:
        raise ValueError
    return [by_index.get(index) or str(index) for index in range(max(by_index) + 1)]


def kept_settings(classes: ClassList) -> dict[str, Any]:
    """All of a `data.yaml` but its places and classes, with numbers and switches as such again."""
    import yaml  # Slow to load, and every listing of a folder asks this module what a class file is.

    def typed(value: Any) -> Any:
        if isinstance(value, dict):
            return {typed(key): typed(entry) for key, entry in value.items()}
        if isinstance(value, list):
            return list(map(typed, value))
        return yaml.safe_load(value) if re.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?|[Tt]rue|[Ff]alse", value) else value

    return {
        key: typed(value)
        for key, value in classes.settings.items()
        if key not in _OF_THE_OLD_PLACE and split_named(key) == NOWHERE
    }


def darknet_settings(file: Path) -> dict[str, str]:
    """The lines of `obj.data`, such as `valid = data/test.txt`."""
    with file.open("rb") as stream:
        text = stream.read(65536).decode("utf-8-sig", "replace")
    return {key.lower(): value.strip() for key, value in re.findall(r"(?m)^\s*(\w+)\s*=(.*)$", text)}
