"""Class indices that all splits agree on."""

from collections.abc import Sequence

import numpy as np

from dl_split.core.columns import Texts, explode, per_value, split_values
from dl_split.core.splits import EXCLUDED
from dl_split.core.table import ImageTable


def classes_of(table: ImageTable) -> list[str]:
    """The labels of the images in any split, sorted. A class that only waits in test is among them."""
    return explode(np.where(table.split == EXCLUDED, "", table.label))[2]


def class_indices(label: Texts, classes: Sequence[str]) -> list[tuple[int, ...]]:
    """For each image, the index of each of its labels."""
    index = {name: at for at, name in enumerate(classes)}
    indices: list[tuple[int, ...]] = per_value(
        label, lambda cell: tuple(index[name] for name in split_values(cell))
    ).tolist()
    return indices
