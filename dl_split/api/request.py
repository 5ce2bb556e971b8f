"""Working out what a `split` or `update` is asked to do, before any image is looked at."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from dl_split.api.run import Folders, Run, as_paths
from dl_split.core.config import differences, overlay, validated
from dl_split.core.errors import LockedError, UsageError
from dl_split.core.findings import Finding, finding
from dl_split.core.paths import common_parent, relative
from dl_split.core.phrases import flag
from dl_split.core.settings import CONFIG_ONLY, DEFAULT_RATIO, SELECTION, Settings
from dl_split.manifest.record import Decisions, Record
from dl_split.manifest.store import LOCK, Snapshot, is_split_folder, refuse_foreign

_LABEL_SETTINGS = ("labels", "pattern", "regex")


@dataclass(frozen=True, slots=True)
class Actions:
    """What one run does beyond an ordinary update. None of it is recorded."""

    redraw: bool = False
    redraw_val: bool = False
    relink: bool = False
    allow_missing: bool = False
    dry_run: bool = False
    named_splits: Mapping[int, Sequence[Path]] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Request:
    snapshot: Snapshot
    old: Record | None
    record: Record
    """What the split folder is to record."""
    actions: Actions
    findings: tuple[Finding, ...] = ()

    @property
    def draws(self) -> bool:
        return self.old is None or self.actions.redraw


def named_splits(*places: Folders | None) -> dict[int, list[Path]]:
    """The folders and lists that were named for train, val and test."""
    return {split: as_paths(named) for split, named in enumerate(places) if named}


def make_request(run: Run, images: Folders | None, folder: Path, actions: Actions) -> Request:
    if actions.redraw and actions.redraw_val:
        raise UsageError("--redraw cannot be used with --redraw-val: it draws val too.", "Leave one of them out.")
    request = (
        _later_request(run, images, folder, actions)
        if is_split_folder(folder)
        else _first_request(run, images, folder, actions)
    )
    if actions.named_splits and not request.record.settings.adopt:
        raise UsageError("--train, --val and --test name a split to keep.", "Add --adopt.")
    if folder in request.record.folders:
        raise UsageError(f"{folder} is an image folder, which is only read.", "Name another folder with -o.")
    return request


def _first_request(run: Run, images: Folders | None, folder: Path, actions: Actions) -> Request:
    settings, folders = _with_default_ratio(run.settings()), run.folders(images)
    refuse_foreign(folder)
    root = common_parent(folders)
    if run.root not in (None, root) and "DL_SPLIT_ROOT" not in os.environ:
        raise UsageError(
            f"--root says where the images of an existing split folder are. A new one's root is {root}.",
            "Leave --root out. Folders that you add later may lie outside the root.",
        )
    record = Record(root, relative(root, folder), _below(root, folders), settings, sets=run.sets())
    return Request(Snapshot(folder, {}, {}), None, record, replace(actions, redraw_val=False))


def _later_request(run: Run, images: Folders | None, folder: Path, actions: Actions) -> Request:
    snapshot, old = run.open(folder)
    if snapshot.files[LOCK] and (actions.redraw or actions.redraw_val):
        raise LockedError(
            f"{folder} is locked, so it cannot be drawn again.",
            "Draw into a new folder with -o, or run `dl-split unlock` if the trained model no longer matters.",
        )
    from_config = {name: value for name, value in run.config.settings.items() if actions.redraw or name in CONFIG_ONLY}
    settings = _with_default_ratio(validated(overlay(overlay(old.settings, from_config), run.given)))
    if settings.labels == "auto" and "labels" not in run.given:
        settings = replace(settings, labels=old.settings.labels)
    changed = differences(old.settings, settings)
    if not actions.redraw:
        _refuse_other_selection(old.settings, settings, changed, actions)
        settings = replace(settings, **{n: getattr(old.settings, n) for n in SELECTION if n not in changed})
    if {"pattern", "regex"} & set(changed) and "label" in settings.pattern + settings.regex and "labels" not in changed:
        settings = replace(settings, labels="auto")
    decisions = Decisions(
        None if set(_LABEL_SETTINGS) & set(changed) else old.decisions.class_level,
        old.decisions.object_depth,
        () if actions.redraw else old.decisions.adopted_sizes,
    )
    record = replace(old, settings=settings, decisions=decisions, sets=run.sets(old.sets))
    if images:
        record = _with_folders(record, run.folders(images), folder, is_root_given=run.root is not None)
    return Request(snapshot, old, record, actions, _config_findings(run, settings))


def _with_folders(record: Record, folders: list[Path], folder: Path, is_root_given: bool) -> Record:
    """The root stays, so that old paths do, unless the images are now somewhere else altogether."""
    is_inside = [named.is_relative_to(record.root) for named in folders]
    if any(record.root.is_relative_to(named) and named != record.root for named in folders) or not any(is_inside):
        if is_root_given:
            raise UsageError(f"{folders[0]} is not in the root {record.root}.", "Mend --root or DL_SPLIT_ROOT.")
        root = common_parent(folders)
        record = replace(record, root=root, written_root=relative(root, folder))
        if (table := Path(record.settings.labels)).is_absolute() and not table.exists():
            record = replace(record, settings=replace(record.settings, labels="auto"))
    return replace(record, images=_below(record.root, folders))


def _below(root: Path, folders: list[Path]) -> tuple[str, ...]:
    return tuple(sorted(relative(folder, root) for folder in folders))


def _with_default_ratio(settings: Settings) -> Settings:
    """The default is recorded like any other value, so that a later default changes nothing."""
    has_sizes = settings.ratio or settings.count or settings.train_percent
    return settings if has_sizes else replace(settings, ratio=DEFAULT_RATIO)


def _refuse_other_selection(old: Settings, new: Settings, changed: list[str], actions: Actions) -> None:
    allowed = ("seed", "val_of_train") if actions.redraw_val else ()
    if refused := [name for name in changed if name in SELECTION and name not in allowed]:
        raise UsageError(
            f"The split folder was drawn with other settings: {_contrast(old, new, refused)}.",
            "Add --redraw to draw anew, or name a new folder with -o.",
        )


def _config_findings(run: Run, settings: Settings) -> tuple[Finding, ...]:
    ignored = {name: value for name, value in run.config.settings.items() if name not in run.given and value != "auto"}
    configured = overlay(overlay(settings, ignored), run.given)
    if not (names := differences(settings, configured)):
        return ()
    contrast = _contrast(settings, configured, names)
    message = f"{run.config.file} differs from the split folder, whose settings hold: {contrast}."
    remedy = "Give a changed setting as a flag to record it, or add --redraw to follow the config."
    return (finding("config-differs", message, remedy),)


def _contrast(old: Settings, new: Settings, names: list[str]) -> str:
    return "; ".join(f"{flag(name)} {spelled(getattr(old, name))}, not {spelled(getattr(new, name))}" for name in names)


def spelled(value: object) -> str:
    """A setting's value in a message."""
    if isinstance(value, bool):
        return "on" if value else "off"
    return (", ".join(map(str, value)) if isinstance(value, tuple) else str(value)) or "unset"
