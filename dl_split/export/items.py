"""The images that go into an export: each one once, and for train also its repeats and variants."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dl_split.annotations.model import Annotations
from dl_split.core.columns import Bools
from dl_split.core.splits import TRAIN
from dl_split.core.table import ImageTable
from dl_split.export.augment.oversampling import repeats
from dl_split.export.augment.pixels import deep_colour_codecs
from dl_split.export.augment.variants import Variant, draw_variant
from dl_split.export.options import Augmentation


class Item(NamedTuple):
    row: int
    split: int
    suffix: str = ""
    """What a repeat or a variant adds to its image's stem."""
    variant: Variant | None = None


@dataclass(frozen=True, slots=True)
class Extras:
    """What train gets beyond its own images."""

    oversample: bool
    variants: int
    limits: Augmentation
    seed: int


def items_of(table: ImageTable, chosen: Bools, extras: Extras, annotations: Annotations | None) -> list[Item]:
    rows = np.flatnonzero(chosen)
    items = list(map(Item, rows.tolist(), table.split[rows].tolist()))
    in_train = chosen & (table.split == TRAIN)
    if extras.variants:
        _need_codecs(table, in_train)
    if extras.oversample or extras.variants:
        extra = repeats(table, in_train, extras.seed) if extras.oversample else np.zeros(len(table), np.int64)
        for row in np.flatnonzero(in_train).tolist():
            copies = ["", *(f"_rep{number + 1}" for number in range(extra[row]))]
            items += (Item(row, TRAIN, suffix) for suffix in copies[1:])
            items += _variants(table, row, copies, extras, annotations) if extras.variants else ()
    return items


def _need_codecs(table: ImageTable, augmented: Bools) -> None:
    """Refuse before anything is written if some image's depth could not be kept."""
    assert table.measured is not None
    if np.any(augmented & (table.measured["bits"] > 8) & np.isin(table.measured["mode"], (b"LA", b"RGB", b"RGBA"))):
        deep_colour_codecs()


def _variants(
    table: ImageTable, row: int, copies: list[str], extras: Extras, annotations: Annotations | None
) -> Iterator[Item]:
    """Each repeat gets variants of its own, which keeps the classes balanced."""
    assert table.measured is not None
    measured, limits = table.measured[row], extras.limits
    if annotations and row in annotations.file_of:
        with annotations.needing(row):
            has_keypoints = annotations.objects(row).has_keypoints
        if measured["orientation"] != 1 and not annotations.is_upright:
            limits = limits._replace(flip="none", rotate=0, shrink=0)
        elif has_keypoints:  # In a mirror, a left corner would be marked as a right one.
            limits = limits._replace(flip="none")
    size = int(measured["width"]), int(measured["height"])
    for copy in copies:
        for number in range(1, extras.variants + 1):
            suffix = f"{copy}_aug{number}"
            yield Item(row, TRAIN, suffix, draw_variant(limits, size, f"{extras.seed} {table.sha256[row]} {suffix}"))
