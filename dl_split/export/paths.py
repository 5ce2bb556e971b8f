"""The absolute paths of images and of their companions."""

import os

from dl_split.core.columns import split_values
from dl_split.core.table import ImageTable


def file_columns(table: ImageTable, root: str) -> dict[str, list[str]]:
    """`path`, and `annotation` and `mask` where there are any. Several masks are joined by `|`."""

    def on_disk(path: str) -> str:
        return path and os.path.normpath(os.path.join(root, path))

    columns = {"path": list(map(on_disk, table.path.tolist()))}
    if table.annotation.any():
        columns["annotation"] = list(map(on_disk, table.annotation.tolist()))
    if table.mask.any():
        columns["mask"] = ["|".join(map(on_disk, split_values(cell))) for cell in table.mask.tolist()]
    return columns
