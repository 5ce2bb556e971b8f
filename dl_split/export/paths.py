"""The absolute paths of images and of their companions."""

from dl_split.core.columns import split_values
from dl_split.core.paths import on_disk
from dl_split.core.table import ImageTable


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
