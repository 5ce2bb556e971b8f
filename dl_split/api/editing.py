"""`move`, `label`, `lock` and `unlock`: changing a split folder by hand."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Literal, Unpack

import numpy as np

from dl_split.api.opening import Opened, apply_edits
from dl_split.api.results import Change, EditResult, LockResult
from dl_split.api.run import Run
from dl_split.core.columns import Bools
from dl_split.core.errors import InputError, UsageError, suggest
from dl_split.core.paths import PathLike, PathMatcher
from dl_split.core.phrases import some, update_command
from dl_split.core.settings import RunOptions
from dl_split.core.splits import EXCLUDED, NOWHERE, SPLIT_NAMES, TRAIN, VAL, split_named
from dl_split.manifest import moving
from dl_split.manifest.model import Manifest
from dl_split.manifest.reading import read_lists
from dl_split.manifest.settling import lock_of
from dl_split.manifest.store import LOCK, commit
from dl_split.manifest.writing import lock_bytes
from dl_split.scan.cache import Cache, with_cache
from dl_split.sets.selector import Selector
from dl_split.sets.values import Values

Paths = PathLike | Sequence[PathLike]


def move(
    splits: PathLike,
    to: Literal["train", "val", "test", "excluded"],
    paths: Paths = (),
    *,
    where: str = "",
    dry_run: bool = False,
    **options: Unpack[RunOptions],
) -> EditResult:
    """Move the images that `paths` and `where` name, each with its whole group. `excluded` drops just them."""
    destination = EXCLUDED if to.casefold() == "excluded" else split_named(to)
    if destination == NOWHERE:
        raise UsageError(f"--to {to} is not a split.", suggest(to, SPLIT_NAMES))

    def change(opened: Opened, manifest: Manifest, rows: Bools) -> Manifest:
        return moving.move(manifest, opened.links, np.where(rows, destination, NOWHERE))

    return _edit(Run.of(options), splits, paths, where, change, "split", dry_run)


def label(
    splits: PathLike,
    to: str,
    paths: Paths = (),
    *,
    where: str = "",
    dry_run: bool = False,
    **options: Unpack[RunOptions],
) -> EditResult:
    """Give images a label that outlasts updates and redraws. An empty label takes theirs away."""

    def change(opened: Opened, manifest: Manifest, rows: Bools) -> Manifest:
        return moving.correct_labels(manifest, rows, to)

    return _edit(Run.of(options), splits, paths, where, change, "label", dry_run)


def lock(splits: PathLike, *, dry_run: bool = False, **options: Unpack[RunOptions]) -> LockResult:
    """Freeze train and val, because a model was trained on them."""
    run = Run.of(options)

    def work(cache: Cache) -> LockResult:
        opened = Opened.at(splits, run, cache)
        manifest = opened.manifest
        if (moving.edits_of(manifest) != NOWHERE).any():
            raise InputError(
                "manifest.csv has edits that the lists do not show, so it is unclear what was trained on.",
                f"Run `{update_command(opened.snapshot.folder)}` first, or undo the edits.",
            )
        _refuse_deleted_rows(opened)
        if not dry_run:
            commit(opened.snapshot, {LOCK: lock_bytes(lock_of(manifest))})
        return LockResult(opened.snapshot.folder, True, int(np.isin(manifest.table.split, (TRAIN, VAL)).sum()), dry_run)

    return with_cache(work)


def unlock(splits: PathLike, *, dry_run: bool = False, **options: Unpack[RunOptions]) -> LockResult:
    """Let images leave train and val again."""
    snapshot, _ = Run.of(options).open(splits)
    if not dry_run:
        commit(snapshot, {LOCK: b""})
    return LockResult(snapshot.folder, False, max(0, len(snapshot.files[LOCK].splitlines()) - 1), dry_run)


def _edit(
    run: Run,
    splits: PathLike,
    paths: Paths,
    where: str,
    change: Callable[[Opened, Manifest, Bools], Manifest],
    column: str,
    dry_run: bool,
) -> EditResult:
    from dl_split.api.saving import save  # It loads the reports, which `lock` has no use for.

    named = [paths] if isinstance(paths, str | os.PathLike) else paths
    if not named and not where:
        raise UsageError("No images were named.", "Give their paths, or select them with --where.")

    def work(cache: Cache) -> EditResult:
        opened = Opened.at(splits, run, cache)
        _refuse_deleted_rows(opened)
        manifest, news = apply_edits(opened)
        manifest = replace(manifest, record=replace(manifest.record, sets=run.sets_of(manifest.record)))
        before = Values(manifest.table, opened.measured)
        rows = _chosen(before, manifest, named, where)
        finished = opened.finish(change(opened, manifest, rows))
        saved = save(run, opened.snapshot, finished, opened.picture, opened.scanner, (), dry_run)
        after = Values(finished.manifest.table)
        changed, came_along = _changes(before, after, column, rows), _changes(before, after, "split", ~rows)
        findings = (*opened.findings, *news, *saved.findings)
        return EditResult(opened.snapshot.folder, changed, came_along, saved.tally, findings, dry_run)

    return with_cache(work)


def _chosen(values: Values, manifest: Manifest, paths: Sequence[PathLike], where: str) -> Bools:
    """The images that are named and match the filter."""
    table = manifest.table
    rows = np.zeros(len(table), bool) if paths else ~manifest.missing
    if paths:
        rows[PathMatcher(table.root, table.path.tolist()).find_each(paths)] = True
    if gone := table.path[rows & manifest.missing].tolist():
        raise InputError(f"Gone from disk: {some(gone)}.", "Restore them and run `dl-split update` first.")
    return rows & Selector(values, manifest.record.sets).select(where) if where else rows


def _changes(before: Values, after: Values, column: str, among: Bools) -> tuple[Change, ...]:
    old, new = before.column(column), after.column(column)
    rows = among & (old != new)
    return tuple(map(Change, before.table.path[rows], old[rows], new[rows]))


def _refuse_deleted_rows(opened: Opened) -> None:
    """Writing now would erase the last trace of where those images were."""
    if not (opened.was_touched or opened.manifest.touched):
        return
    folder = opened.snapshot.folder
    if opened.manifest.touched or set().union(*read_lists(folder).values()) - set(opened.manifest.table.path.tolist()):
        raise InputError(
            "manifest.csv was changed by hand in more than its split column.",
            f"Run `{update_command(folder)}` first, where the images can be read.",
        )
