"""What each level of a data set's folders stands for."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import zip_longest

import numpy as np

from dl_split.core.columns import Ints, Texts, ints, texts
from dl_split.core.paths import file_name
from dl_split.core.splits import NOWHERE, folders_along, split_folders, split_places
from dl_split.core.text import as_number
from dl_split.dataset.tokens import FEW, VIEW, Column, Tokens, are_serials, distinct, joined, spanning

_IMAGE_FOLDERS = {"images", "imgs", "image", "img", "jpegimages"}
_DATE = re.compile(
    r"(19|20)\d\d([-_. ]?[01]\d([-_. ]?[0-3]\d([-_T ].*)?)?)?"
    r"|[0-3]?\d[-_. ]?[0-3]?\d[-_. ]?(19|20)\d\d|\d\d[-_.][0-3]\d[-_.]\d\d|[12]\d[01]\d[0-3]\d"
)
# `class1` and `n01440764` (WordNet) are one word with a serial, but what they number is classes.
_CLASS_SERIAL = re.compile(r"(class|label|category|grade)[-_ ]?\d+|n\d{8}", re.IGNORECASE)


class FolderRole(Enum):
    NOTHING = auto()
    """One name, or dates."""
    CLASSES = auto()
    NUMBERED = auto()
    """Names that differ only by a number: lots, lines, patients, or the portions of a download."""
    OBJECTS = auto()
    """Many small folders that hold the same few names."""
    VIEWS = auto()
    """A few folders that hold the same many names."""
    PLACES = auto()
    """No name is in two splits, so a model could not learn them as classes."""


@dataclass(frozen=True, slots=True)
class Level:
    depth: int
    names: frozenset[str]
    role: FolderRole
    may_be_views: bool = False
    """For classes: all hold the same names, but those are mere counters."""


@dataclass(frozen=True, slots=True)
class FolderLevels:
    """The folders above the images, with split folders and `images` folders left out."""

    folder: Texts
    parts: dict[str, tuple[str, ...]]
    levels: list[Level]

    @property
    def classes(self) -> list[Level]:
        return [level for level in self.levels if level.role == FolderRole.CLASSES]

    def names_with(self, role: FolderRole) -> frozenset[str]:
        return frozenset[str]().union(*(level.names for level in self.levels if level.role == role))


def is_image_folder(name: str) -> bool:
    return name.casefold() in _IMAGE_FOLDERS


def is_date(text: str) -> bool:
    return bool(_DATE.fullmatch(text))


def folder_levels(
    tokens: Tokens, mask: Texts, named_splits: Collection[str], lone_train_is_class: bool
) -> FolderLevels:
    places = tokens.folder.values
    splits = split_places(set(places))
    anywhere = {
        *named_splits,
        *(() if lone_train_is_class else split_folders({n for p in places for n in p.split("/")})),
    }
    parts, split = {}, []
    for place in places:
        along = folders_along(place)
        own = (file_name(one) for one in along if one not in splits)
        parts[place] = tuple(name for name in own if name not in anywhere and not is_image_folder(name))
        split.append(next((splits[one] for one in along if one in splits), NOWHERE))
    columns = list(map(Column.of, zip_longest(*parts.values(), fillvalue="")))
    levels: list[Level] = []
    for depth, column in enumerate(columns):
        names = frozenset(column.values) - {""}
        is_month_or_day = depth and all(re.fullmatch(r"\d\d?", name) for name in names) and _continues_date(levels)
        if len(names) < 2 or all(map(is_date, names)) or is_month_or_day:
            levels.append(Level(depth, names, FolderRole.NOTHING))
        else:
            levels.append(_level(depth, column, ints(split), tokens, mask))
    return FolderLevels(texts(tokens.folders), parts, levels)


def _continues_date(above: Sequence[Level]) -> bool:
    """As in `2024/03/01`."""
    is_short = all(re.fullmatch(r"\d\d?", name) for name in above[-1].names)
    return all(map(is_date, above[-1].names)) or (is_short and len(above) > 1 and _continues_date(above[:-1]))


def _level(depth: int, column: Column, split: Ints, tokens: Tokens, mask: Texts) -> Level:
    """`column` and `split` have an entry for each folder."""
    names = frozenset(column.values) - {""}
    is_present = column.each(bool, np.arange(len(split)))
    rows = np.flatnonzero(is_present[tokens.folder.codes])
    own, stem = joined(column.codes[tokens.folder.codes[rows]]), joined(tokens.stem.codes[rows])
    if _are_numbered(names, tokens, float(np.median(np.bincount(own)))):
        return Level(depth, names, FolderRole.NUMBERED)
    placed = is_present & (split != NOWHERE)
    if (
        len(names) > 2
        and len(set(split[placed].tolist())) > 1
        and not spanning(column.codes[placed], split[placed]).any()
    ):
        return Level(depth, names, FolderRole.PLACES)
    stems = int(stem.max()) + 1
    if stems < 2 or distinct(own, stem) < 0.9 * stems * len(names):
        return Level(depth, names, FolderRole.CLASSES)
    sample = tokens.stem.among(rows)[:200]
    numbers = [max(tokens.number.findall(one), key=len, default="") for one in sample]
    if not any(numbers) and stems <= FEW <= len(names):
        return Level(depth, names, FolderRole.OBJECTS)
    has_masks = mask[rows] != ""
    share_masks = has_masks.all() and len(set(mask[rows].tolist())) <= stems
    are_named = stems > FEW and all(numbers) and are_serials(numbers, 1 / len(set(numbers)))
    if all(map(VIEW.search, names)) or share_masks or (are_named and len(names) <= FEW):
        return Level(depth, names, FolderRole.VIEWS)
    return Level(depth, names, FolderRole.CLASSES, may_be_views=stems > FEW >= len(names))


def _are_numbered(names: Collection[str], tokens: Tokens, typical_size: float) -> bool:
    if not all(map(tokens.number.search, names)) or all(map(_CLASS_SERIAL.fullmatch, names)):
        return False
    if all(as_number(name) is not None for name in names):
        # Bare numbers are classes if they count from the start, and have more in them than the views of a part.
        return max(map(float, names)) > 1000 + len(names) or (len(names) > FEW and typical_size < FEW)
    templates = {tokens.number.sub("#", name).casefold() for name in names}
    has_serials = all(any(len(number.lstrip("0")) >= 4 for number in tokens.number.findall(name)) for name in names)
    return len(templates) == 1 or (len(names) > FEW and (has_serials or 4 * len(templates) <= len(names)))
