"""`ls`: the images of a split folder or of image folders, filtered, sorted or counted."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Unpack

import numpy as np

from dl_split.api.opening import Opened
from dl_split.api.results import ImageList
from dl_split.api.run import Folders, Run, as_paths
from dl_split.api.subjects import Looked
from dl_split.core.columns import Ints, blank, natural_order, natural_ranks, split_values
from dl_split.core.errors import UsageError
from dl_split.core.findings import Finding
from dl_split.core.paths import PathLike, PathMatcher
from dl_split.core.phrases import flag
from dl_split.core.settings import ReadOptions
from dl_split.groups.explain import explain
from dl_split.groups.grouping import Links
from dl_split.groups.link import Link
from dl_split.manifest.store import is_split_folder
from dl_split.scan.cache import Cache, with_cache
from dl_split.sets.definitions import Sets
from dl_split.sets.selector import Selector
from dl_split.sets.values import SEVERAL_IN_A_CELL, Values

Names = str | Sequence[str]


@dataclass(frozen=True, slots=True)
class Viewed:
    """The images of a target, ready to be filtered."""

    values: Values
    sets: Sets
    links: Callable[[], Links]
    findings: tuple[Finding, ...]


def view(run: Run, cache: Cache, target: Folders | None, with_groups: bool) -> Viewed:
    """A split folder as it stands, or image folders. Finding the groups of those takes a search."""
    folders = run.folders(target)
    if not _is_one_split_folder(folders):
        looked = Looked.at(folders, run, cache)
        sets = looked.found.sets(run.sets())
        with_groups |= any("group" in definition.where.casefold() for definition in sets.definitions.values())
        subject = looked.subject(looked.existing().once_each(), search=with_groups)
        table = subject.table if with_groups else replace(subject.table, group=blank(len(subject.table)))
        return Viewed(Values(table), sets, lambda: subject.links, looked.found.findings)
    if run.given:
        raise UsageError(
            f"{flag(next(iter(run.given)))} does not apply to a split folder, whose images are read as recorded.",
            "Name the image folder instead. To choose what is listed, use --show.",
        )
    opened = Opened.at(folders[0], run, cache)
    values, recorded = Values(opened.manifest.table, opened.measured), opened.manifest.record.sets
    if (sets := run.sets(recorded)) != recorded:
        values = values.of(replace(values.table, sets=Selector(values, sets).membership()[0]))
    return Viewed(values, sets, lambda: opened.links, opened.findings)


def ls(
    target: Folders | None = None,
    *,
    where: str = "",
    show: Names = (),
    sort: Names = (),
    count_by: Names = (),
    group_of: PathLike | None = None,
    **options: Unpack[ReadOptions],
) -> ImageList:
    """List the images that match `where`, with the columns `show`; or count them by the columns `count_by`.

    A name in `sort` that starts with `-` sorts downwards. `group_of` lists one image's group, with its links.
    """
    if "columns" in options and not show and "labels" not in options and _is_one_split_folder(target):
        show = options.pop("columns")  # A split folder has no table whose columns could be meant.
    run = Run.of(options)
    shown, sorted_by, counted_by = (names_in(names) for names in (show, sort, count_by))
    asks_for_groups = "group" in " ".join([where, *shown, *sorted_by, *counted_by]).casefold() or bool(group_of)

    def work(cache: Cache) -> ImageList:
        viewed = view(run, cache, target, asks_for_groups)
        values, table = viewed.values, viewed.values.table
        chosen = Selector(values, viewed.sets).select(where) if where else np.ones(len(table), bool)
        links: tuple[Link, ...] = ()
        if group_of:
            [row] = PathMatcher(table.root, table.path.tolist()).find_each([group_of])
            members = table.group == table.group[row]
            chosen, links = (
                chosen & members,
                tuple(link for *_, link in explain(table, viewed.links(), members)),
            )
        rows = np.flatnonzero(chosen)
        if counted_by:
            columns = _counted(values, rows, [values.checked(name, "--count-by") for name in counted_by])
        else:
            rows = _sorted(values, rows, sorted_by)
            names = [values.checked(name, "--show") for name in shown] or _default_columns(values)
            columns = {name: values.column(name)[rows].tolist() for name in names}
        return ImageList(table.root, columns, links, viewed.findings)

    return with_cache(work)


def _is_one_split_folder(target: Folders | None) -> bool:
    folders = as_paths(target or ())
    return len(folders) == 1 and is_split_folder(folders[0])


def names_in(names: Names) -> list[str]:
    pieces = names.split(",") if isinstance(names, str) else [piece for name in names for piece in name.split(",")]
    return [piece.strip() for piece in pieces if piece.strip()]


def _default_columns(values: Values) -> list[str]:
    optional = ("split", "label", "verdict", "group", "sets", "fold", "note")
    return ["path", *(name for name in optional if values.column(name).any()), *values.table.fields]


def _sorted(values: Values, rows: Ints, names: list[str]) -> Ints:
    for name in reversed(names):
        ranks = natural_ranks(values.column(values.checked(name.lstrip("-"), "--sort"))[rows])
        rows = rows[np.argsort(-ranks if name.startswith("-") else ranks, kind="stable")]
    return rows


def count_rows(values: Values, rows: Ints | slice, names: list[str]) -> dict[tuple[str, ...], int]:
    """How many images have each combination of values. One with several labels or sets counts under each."""
    counts: Counter[tuple[str, ...]] = Counter()
    for cells, number in Counter(zip(*(values.column(name)[rows].tolist() for name in names), strict=True)).items():
        choices = [
            split_values(cell) or [""] if name in SEVERAL_IN_A_CELL else [cell]
            for name, cell in zip(names, cells, strict=True)
        ]
        counts.update(dict.fromkeys(product(*choices), number))
    return {cells: counts[cells] for cells in sorted(counts, key=lambda cells: list(map(natural_order, cells)))}


def _counted(values: Values, rows: Ints, names: list[str]) -> dict[str, list[str]]:
    counts = count_rows(values, rows, names)
    return {name: [cells[at] for cells in counts] for at, name in enumerate(names)} | {
        "count": list(map(str, counts.values()))
    }
