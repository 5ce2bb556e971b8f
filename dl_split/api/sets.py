"""`sets`: the commands that own `sets.yaml`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Unpack

from dl_split.api.command import command
from dl_split.core.config import usual_sets_file
from dl_split.core.findings import Finding
from dl_split.core.keywords import FileOptions, ReadOptions
from dl_split.core.options import Folders, Names, as_paths, names_in
from dl_split.core.paths import PathLike, absolute
from dl_split.core.summaries import SetSummary
from dl_split.manifest.store import is_split_folder
from dl_split.manifest.target import open_target
from dl_split.scan.run import Run
from dl_split.sets import editing
from dl_split.sets.definitions import current_sets
from dl_split.sets.listing import set_summaries
from dl_split.sets.selector import Selector


@dataclass(frozen=True, slots=True)
class SetsResult:
    file: Path | None
    sets: tuple[SetSummary, ...]
    """The sets that were listed, or changed."""
    findings: tuple[Finding, ...] = ()
    dry_run: bool = False


@command
def add_set(
    run: Run,
    name: str,
    paths: Sequence[PathLike] = (),
    *,
    where: str = "",
    dry_run: bool = False,
    **options: Unpack[FileOptions],
) -> SetsResult:
    """Define a set by a filter, or add images to it one by one. A new filter replaces the old.

    >>> dl_split.add_set("Dents", where="label = dent").sets[0].definition
    'label = dent'
    """
    return _rewrite(run, partial(editing.add, name, paths, where, _file(run)), dry_run)


@command
def remove_set(
    run: Run, name: str, paths: Sequence[PathLike] = (), *, dry_run: bool = False, **options: Unpack[FileOptions]
) -> SetsResult:
    """Take these images out of a set or, with no paths, remove the set.

    >>> _ = dl_split.add_set("Dents", where="label = dent")
    >>> dl_split.remove_set("Dents", ["dent/dent000.png"]).sets[0].definition
    'label = dent, without 1 path'
    """
    change = partial(editing.take_out, name, paths, _file(run)) if paths else partial(editing.remove, name)
    return _rewrite(run, change, dry_run)


@command
def rename_set(run: Run, old: str, new: str, *, dry_run: bool = False, **options: Unpack[FileOptions]) -> SetsResult:
    """Rename a set, also where other sets refer to it.

    >>> _ = dl_split.add_set("Dents", where="label = dent")
    >>> dl_split.rename_set("Dents", "Bumps").sets[0].name
    'Bumps'
    """
    return _rewrite(run, partial(editing.rename, old, new), dry_run)


@command
def build_sets(
    run: Run, images: Folders | None = None, *, by: Names, dry_run: bool = False, **options: Unpack[ReadOptions]
) -> SetsResult:
    """Define one set for each value of the fields `by`. Images that arrive later join them by themselves.

    >>> [(one.name, one.images) for one in dl_split.build_sets("images", by="folder").sets]
    [('dent', 20), ('rust', 20)]
    """
    # The file that --sets names may be the one that this is about to make.
    reading = replace(run, options=replace(run.options, sets_file=None))
    selector = open_target(reading, run.options.folders(images), names_in(by)).selector
    built = editing.sets_by_value(selector.values, names_in(by))
    result = _rewrite(run, partial(editing.add_all, built), dry_run)
    return replace(result, sets=set_summaries(Selector(selector.values, replace(selector.sets, definitions=built))))


@command
def list_sets(run: Run, target: Folders | None = None, **options: Unpack[ReadOptions]) -> SetsResult:
    """The sets, with their sizes and labels in `target`: by default the config's images, or `splits`.

    >>> _ = dl_split.add_set("Held back", where="not trained")
    >>> dl_split.list_sets("splits").sets[0].labels
    {'dent': 2, 'rust': 2}
    """
    config = run.options.config
    splits = config.output or absolute("splits")
    if not (
        target := target
        or (config.images and run.options.folders(None))
        or (splits if is_split_folder(splits) else None)
    ):
        run.options.refuse_settings("the sets alone", "Name the folders of images that it should read.")
        sets = current_sets(run.options)
        return SetsResult(sets.file, tuple(SetSummary(name, str(one)) for name, one in sets.definitions.items()))
    selector = open_target(run, as_paths(target), ()).selector
    return SetsResult(selector.sets.file, set_summaries(selector), tuple(selector.membership()[1]))


def _file(run: Run) -> Path:
    return run.options.sets_file or usual_sets_file(run.options.config)


def _rewrite(run: Run, change: Callable[[editing.Definitions], list[str]], dry_run: bool) -> SetsResult:
    return SetsResult(_file(run), editing.rewrite(_file(run), change, dry_run), (), dry_run)
