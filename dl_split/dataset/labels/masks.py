"""Labels from masks: an empty one is good, a binary one bad, and an indexed one names its classes."""

from collections.abc import Mapping

from dl_split.core.columns import Texts, join_values, per_value, split_values
from dl_split.core.errors import InputError
from dl_split.dataset.labels.reading import Reading
from dl_split.dataset.labels.words import BAD, GOOD

_WHITE = 255
_JPEG_RINGING = 48
_MOST_GREY_CLASSES = 32
_HIGHEST_INDEX = 200


def read_masks(mask: Texts, values: Mapping[str, tuple[int, ...]]) -> Reading:
    """Whether masks are binary is decided for the whole data set, since one mask may show a single class."""
    if not values:
        raise InputError(
            "--labels masks found no masks.",
            "Give each mask its image's size and stem, in a folder such as masks/ or with a suffix such as _mask.",
        )
    painted = {path: _painted(path, found) for path, found in values.items()}
    used = set[int]().union(*painted.values())
    # As in VOC, white among small indices marks outlines that belong to no class.
    has_void = any(_WHITE in found and len(found) > 1 for found in painted.values())
    void = {_WHITE} if (has_void or 1 in used) and min(used) <= _MOST_GREY_CLASSES else set()
    is_binary = _has_soft_edges(used) or len(used - void) <= 1

    def label(cell: str) -> str:
        found = set[int]().union(*(painted[path] for path in split_values(cell)))
        if is_binary:
            return BAD if found else GOOD
        return join_values(sorted(_class_name(value, max(used) > 0xFFFF) for value in found - void)) or GOOD

    how = f"{'binary' if is_binary else 'indexed'} masks"
    return Reading("masks", how, per_value(mask, lambda cell: cell and label(cell)))


def _painted(path: str, values: tuple[int, ...]) -> set[int]:
    if path.lower().endswith((".jpg", ".jpeg")):
        return {_WHITE} if max(values, default=0) > _JPEG_RINGING else set()
    return set(values) - {0}


def _has_soft_edges(used: set[int]) -> bool:
    """Soft edges take every level up to white. Class indices stop well short of it."""
    return len(used) > _MOST_GREY_CLASSES and any(_HIGHEST_INDEX < value & 0xFF < _WHITE for value in used)


def _class_name(value: int, is_colour: bool) -> str:
    # A mask that happens to hold only greys is read as grey levels.
    return f"#{value if value > _WHITE else value * 0x010101:06x}" if is_colour else str(value)
