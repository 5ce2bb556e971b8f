"""A table's images as a trainer wants them: absolute paths, and class indices that all splits agree on."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dl_split.core.columns import Bools, Texts, explode, per_value, split_values
from dl_split.core.errors import InputError
from dl_split.core.paths import on_disk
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


def file_columns(table: ImageTable, root: str) -> dict[str, list[str]]:
    """`path`, and `annotation` and `mask` where there are any. Several masks are joined by `|`."""

    def located(path: str) -> str:
        return path and on_disk(root, path)

    columns = {"path": list(map(located, table.path.tolist()))}
    if table.annotation.any():
        columns["annotation"] = list(map(located, table.annotation.tolist()))
    if table.mask.any():
        columns["mask"] = ["|".join(map(located, split_values(cell))) for cell in table.mask.tolist()]
    return columns


def sample_columns(table: ImageTable, rows: Bools) -> dict[str, list[Any]]:
    """Some images' paths, labels and targets, and then all else that is known about them."""
    if not table.root.is_dir():
        raise InputError(f"The images are not in {table.root}.", "Say where they are with root= or DL_SPLIT_ROOT.")
    has_several = any(len(split_values(cell)) > 1 for cell in set(table.label.tolist()))
    chosen = table.take(rows)
    files, indices = file_columns(chosen, str(table.root)), class_indices(chosen.label, classes_of(table))
    targets = indices if has_several else [found[0] if found else -1 for found in indices]
    columns: dict[str, list[Any]] = {"path": files["path"], "label": chosen.label.tolist(), "target": targets}
    columns |= {name: getattr(chosen, name).tolist() for name in ("verdict", "group", "fold")} | files
    return columns | {f"{name}_field" if name in columns else name: one.tolist() for name, one in chosen.fields.items()}
