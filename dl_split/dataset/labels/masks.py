"""Labels from masks: an empty one is good, a binary one bad, and an indexed one names its classes."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from dl_split.core.columns import Texts, join_values, per_value, split_values
from dl_split.core.errors import InputError
from dl_split.dataset.labels.model import Labels
from dl_split.dataset.labels.words import BAD, GOOD

_WHITE = 255
_JPEG_RINGING = 48
_MOST_GREY_CLASSES = 32
_HIGHEST_INDEX = 200


def read_masks(mask: Texts, values: Mapping[str, tuple[int, ...]]) -> Labels:
    """Whether masks are binary is decided for the whole data set, since one mask may show a single class."""
    if not values:
        raise InputError(
            "--labels masks found no masks.",
            "Give each mask its image's size and stem, or name the masks with --masks PATTERN.",
        )
    classes = MaskClasses.of(mask, values)

    def label(cell: str) -> str:
        found = set[int]().union(*(classes.painted[path] for path in split_values(cell)))
        if classes.is_binary:
            return BAD if found else GOOD
        return join_values(sorted(map(classes.name_of, found - classes.void))) or GOOD

    how = f"{'binary' if classes.is_binary else 'indexed'} masks"
    return Labels("masks", how, per_value(mask, lambda cell: cell and label(cell)))


class MaskClasses(NamedTuple):
    """What the values in a data set's masks mean."""

    painted: dict[str, set[int]]
    void: set[int]
    is_binary: bool
    is_colour: bool

    @classmethod
    def of(cls, mask: Texts, values: Mapping[str, tuple[int, ...]]) -> MaskClasses:
        painted = _of_classes(mask, {path: _painted(path, found) for path, found in values.items()})
        used = set[int]().union(*painted.values())
        # As in VOC, white among small indices marks outlines that belong to no class.
        has_void = any(_WHITE in found and len(found) > 1 for found in painted.values())
        void = {_WHITE} if (has_void or 1 in used) and min(used) <= _MOST_GREY_CLASSES else set()
        return cls(painted, void, _has_soft_edges(used) or len(used - void) <= 1, max(used, default=0) > 0xFFFF)

    def name_of(self, value: int) -> str:
        # A mask that happens to hold only greys is read as grey levels.
        return f"#{value if value > _WHITE else value * 0x010101:06x}" if self.is_colour else str(value)


def _of_classes(mask: Texts, painted: dict[str, set[int]]) -> dict[str, set[int]]:
    """A mask of instances numbers its objects from 1, whatever they are. Beside one of classes, it says nothing."""
    kinds = defaultdict(list)
    for cell in set(mask.tolist()):
        masks = split_values(cell)
        for at, path in enumerate(masks):
            kinds[len(masks), at].append(path)

    def counts(paths: list[str]) -> set[int]:
        """How many objects these masks have, if each numbers them from 1."""
        used = [painted[path] - {_WHITE} for path in paths]
        return {len(one) for one in used if one} if all(one == set(range(1, len(one) + 1)) for one in used) else set()

    are_instances = {kind: max(counts(paths), default=0) > 1 for kind, paths in kinds.items()}
    for (number, at), paths in kinds.items():
        has_other = not all(are_instances[number, other] for other in range(number))
        if are_instances[number, at] and (has_other or len(counts(paths)) > 2):
            painted |= {path: set() if has_other or not painted[path] else {_WHITE} for path in paths}
    return painted


def _painted(path: str, values: tuple[int, ...]) -> set[int]:
    if path.lower().endswith((".jpg", ".jpeg")):
        return {_WHITE} if max(values, default=0) > _JPEG_RINGING else set()
    return set(values) - {0}


def _has_soft_edges(used: set[int]) -> bool:
    """Soft edges take every level up to white. Class indices stop well short of it."""
    return len(used) > _MOST_GREY_CLASSES and any(_HIGHEST_INDEX < value & 0xFF < _WHITE for value in used)
