"""`ls`: the images of a split folder or of image folders, filtered, sorted or counted."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Unpack

import numpy as np

from dl_split.api.command import command
from dl_split.core.errors import UsageError
from dl_split.core.findings import Finding
from dl_split.core.keywords import ReadOptions
from dl_split.core.options import Folders, Names, names_in
from dl_split.core.paths import PathLike, absolute
from dl_split.core.summaries import Link
from dl_split.groups.links import explain, members_of_group
from dl_split.manifest.target import Opened, is_one_split_folder, open_target
from dl_split.scan.run import Run
from dl_split.scores.models_word import ModelsWord, models_word, with_predictions
from dl_split.sets.listing import counted, listed
from dl_split.sets.references import names_used


@dataclass(frozen=True, slots=True)
class ImageList:
    """Images, or counts of images, by column."""

    root: Path
    columns: dict[str, list[str]]
    links: tuple[Link, ...] = ()
    """With `group_of`, the links that form the group."""
    findings: tuple[Finding, ...] = ()


@command
def ls(
    run: Run,
    target: Folders | None = None,
    *,
    where: str = "",
    show: Names = (),
    sort: Names = (),
    count_by: Names = (),
    group_of: PathLike | None = None,
    predictions: PathLike | None = None,
    **options: Unpack[ReadOptions],
) -> ImageList:
    """List the images that match `where`, with the columns `show`; or count them by the columns `count_by`.

    A name in `sort` that starts with `-` sorts downwards. `group_of` lists one image's group, with its links.
    `predictions` names a table as for `score`, and adds `prediction`, `confidence` and `wrong`.

    >>> dl_split.ls("splits", where="split = test", count_by="label").columns
    {'label': ['dent', 'rust'], 'count': ['2', '2']}
    """
    folders, given = run.options.folders(target), dict(run.options.given)
    if not show and given.keys() == {"columns"} and is_one_split_folder(folders):
        show = given.pop("columns")  # A split folder has no table whose columns could be meant.
        run = replace(run, options=replace(run.options, given=given))
    show, sort, count_by = names_in(show), names_in(sort), names_in(count_by)
    if show and count_by:
        raise UsageError("--show cannot be used with --count-by, which lists counts.", "Leave one of them out.")
    names = {*names_used(where), *show, *(name.lstrip("-") for name in sort), *count_by, *["group"] * bool(group_of)}
    opened = opened_with_predictions(run, folders, names, predictions)[0]
    values, table, links, findings = opened.values, opened.table, opened.links, opened.findings
    chosen = opened.selector.select(where or "all")
    members = members_of_group(table, group_of) if group_of else None
    explained = () if members is None else tuple(link for *_, link in explain(table, links, members))
    rows = np.flatnonzero(chosen if members is None else chosen & members)
    columns = counted(values, rows, count_by, sort) if count_by else listed(values, rows, show, sort)
    return ImageList(table.root, columns, explained, findings)


def opened_with_predictions(
    run: Run, folders: Sequence[Path], names: Collection[str], predictions: PathLike | None
) -> tuple[Opened, ModelsWord | None]:
    opened = open_target(run, folders, names)
    if predictions is None:
        return opened, None
    said = models_word(absolute(predictions), opened.table, opened.settings)
    return replace(
        opened.having(with_predictions(opened.values, said)), findings=(*opened.findings, *said.findings)
    ), said
