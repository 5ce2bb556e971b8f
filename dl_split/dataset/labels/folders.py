"""Labels from class folders."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from dl_split.core.columns import Texts, join_values, per_value, texts
from dl_split.core.errors import UnclearLabelsError
from dl_split.core.paths import folder_of
from dl_split.core.phrases import some
from dl_split.core.splits import split_folders
from dl_split.dataset.decisions import FolderChoice
from dl_split.dataset.labels.reading import Reading

_IMAGE_FOLDERS = {"images", "imgs", "image", "img", "jpegimages"}
_NO_LABEL = re.compile(r"un(labell?ed|sorted|classified)|no[-_ ]?label", re.IGNORECASE)
_DATE = re.compile(
    r"(19|20)\d\d([-_. ]?[01]\d([-_. ]?[0-3]\d([-_T ].*)?)?)?"
    r"|[0-3]?\d[-_. ]?[0-3]?\d[-_. ]?(19|20)\d\d|\d\d[-_.][0-3]\d[-_.]\d\d|[12]\d[01]\d[0-3]\d"
)
_SERIAL = re.compile(r"([^\W\d_]+)[-_# ]?\d+")
# `class1` and `n01440764` (WordNet) are one word with a serial, but what they number is classes.
_CLASS_SERIAL = re.compile(r"(class|label|category|grade)[-_ ]?\d+|n\d{8}", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class FolderLevels:
    """The folders above the images, with split folders and `images` folders left out."""

    folder: Texts
    parts: dict[str, tuple[str, ...]]
    levels: list[int]
    """The levels whose names may be classes, from the top."""


def is_image_folder(name: str) -> bool:
    return name.casefold() in _IMAGE_FOLDERS


def folder_levels(paths: Texts, named_splits: Collection[str] = ()) -> FolderLevels:
    folder = texts(map(folder_of, paths.tolist()))
    spelled: dict[str, list[str]] = {place: place.split("/") if place else [] for place in set(folder.tolist())}
    splits = {*split_folders({name for names in spelled.values() for name in names}), *named_splits}
    parts = {
        place: tuple(name for name in names if name not in splits and not is_image_folder(name))
        for place, names in spelled.items()
    }
    depth = max(map(len, parts.values()), default=0)
    names_at = [{names[level] for names in parts.values() if len(names) > level} for level in range(depth)]
    numbered_dates = [level for level in range(depth) if _is_month_or_day(names_at[: level + 1])]
    levels = [level for level in range(depth) if _may_be_classes(names_at[level]) and level not in numbered_dates]
    return FolderLevels(folder, parts, levels)


def _may_be_classes(names: set[str]) -> bool:
    if len(names) < 2 or all(map(_DATE.fullmatch, names)):
        return False
    words = {match[1].casefold() if (match := _SERIAL.fullmatch(name)) else None for name in names}
    return len(words) > 1 or None in words or all(map(_CLASS_SERIAL.fullmatch, names))


def _is_month_or_day(levels: list[set[str]]) -> bool:
    """Whether the last level continues a date, as in `2024/03/01`."""
    if len(levels) < 2 or not all(re.fullmatch(r"\d\d?", name) for name in levels[-1]):
        return False
    return all(map(_DATE.fullmatch, levels[-2])) or _is_month_or_day(levels[:-1])


def read_class_folders(found: FolderLevels, known: Collection[str] = ()) -> Reading | None:
    """The folders of the `known` classes and their like, or else the top level that may be classes."""
    if not (names := _like_known_classes(found.parts, set(known))):
        if not found.levels:
            return None
        top, *deeper = found.levels
        for level in deeper:
            _refuse_two_readings(found, top, level)
        names = {place: parts[top] for place, parts in found.parts.items() if len(parts) > top}
    labels = {place: join_values([name]) for place, name in names.items() if not _NO_LABEL.fullmatch(name)}
    label = per_value(found.folder, lambda place: labels.get(place, ""))
    choice = FolderChoice(tuple(sorted(name for name in set(names.values()) if not _NO_LABEL.fullmatch(name))))
    return Reading("folders", "class folders", label, class_folders=frozenset(names.values()), folder_choice=choice)


def _like_known_classes(parts_of: dict[str, tuple[str, ...]], known: set[str]) -> dict[str, str]:
    """Each folder's class: a known one at any depth, or else a new one beside a known one or as deep as they are."""
    depths = {
        place: next(at for at, name in enumerate(parts) if name in known)
        for place, parts in parts_of.items()
        if not known.isdisjoint(parts)
    }
    parents = {parts_of[place][:at] for place, at in depths.items()}
    for place, parts in parts_of.items() if depths else ():
        if place not in depths:
            beside = [at for at in range(len(parts)) if parts[:at] in parents]
            start = beside[-1] if beside else min(map(len, parents))
            later = (at for at in range(start, len(parts)) if not _is_batch(parts[at]))
            depths[place] = next(later, start if beside and any(map(_is_batch, known)) else len(parts))
    return {place: parts_of[place][at] for place, at in depths.items() if at < len(parts_of[place])}


def _is_batch(name: str) -> bool:
    return bool(_DATE.fullmatch(name) or _SERIAL.fullmatch(name))


def _refuse_two_readings(found: FolderLevels, top: int, level: int) -> None:
    parents = defaultdict(set)
    for parts in found.parts.values():
        if len(parts) > level:
            parents[parts[level]].add(parts[top])
    repeated = sorted(name for name, above in parents.items() if len(above) > 1)
    if not repeated:
        return
    place, parts = min((p, parts) for p, parts in found.parts.items() if parts[level : level + 1] == (repeated[0],))

    def pattern(upper: str, lower: str) -> str:
        names = place.split("/")
        start = names.index(parts[top])
        steps = [upper, *["*"] * len(names[start:])]
        steps[names.index(parts[level], start + 1) - start] = lower
        return "/".join(steps)

    raise UnclearLabelsError(
        f"Two levels of folders could be the classes: {some(sorted(parents[repeated[0]]))},"
        f" or {some(sorted(parents))} inside them.",
        f'For the upper level add --pattern "{pattern("{label}", "{kind}")}",'
        f' for the lower --pattern "{pattern("{kind}", "{label}")}".',
    )
