"""`pick`: the images most worth labelling."""

from typing import Unpack

from dl_split.api.command import command
from dl_split.api.ls import ImageList, opened_with_predictions
from dl_split.core.columns import ints
from dl_split.core.errors import UsageError
from dl_split.core.keywords import ReadOptions
from dl_split.core.options import Folders
from dl_split.core.paths import PathLike
from dl_split.curation.pick import picks, pool_of
from dl_split.scan.run import Run
from dl_split.sets.listing import listed


@command
def pick(
    run: Run,
    target: Folders | None = None,
    *,
    number: int,
    where: str = "",
    predictions: PathLike | None = None,
    **options: Unpack[ReadOptions],
) -> ImageList:
    """The `number` unlabelled images that cover the pool best, each with its reason, the best first.

    They are unlike each other and unlike the labelled ones. With `predictions`, the model's doubts count too.

    >>> len(dl_split.pick("images", number=3).columns["path"])
    3
    """
    if number < 1:
        raise UsageError(f"-n {number} picks nothing.", "Give the number of images that you will label.")
    opened, said = opened_with_predictions(run, run.options.folders(target), {"group"}, predictions)
    chosen = picks(
        opened, pool_of(opened, opened.selector.select(where or "all")), number, said.doubt if said else None
    )
    rows = ints(one.row for one in chosen)
    columns = {"path": opened.table.path[rows].tolist(), "reason": [one.reason for one in chosen]}
    columns |= listed(opened.values, rows, ["prediction", "confidence"], []) if said else {}
    return ImageList(opened.table.root, columns, (), opened.findings)
