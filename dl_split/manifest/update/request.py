"""Working out what a `split` or `update` is asked to do, before any image is looked at."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from dl_split.core.config import differences, overlay, spelled_differences, validated
from dl_split.core.errors import InputError, UsageError
from dl_split.core.findings import Finding, finding
from dl_split.core.options import Folders, NamedSplits, Options
from dl_split.core.paths import common_parent, relative
from dl_split.core.phrases import flag, nearby, some, update_command
from dl_split.core.settings import ABOUT, DEFAULT_RATIO, LABEL_SOURCES, Role, Settings, settings_of, spelled, tables_of
from dl_split.dataset.decisions import READER, Decisions
from dl_split.dataset.patterns import pattern_of
from dl_split.manifest.split_yaml import Record, parse_record, with_current_sets
from dl_split.manifest.store import RECORD, Snapshot, is_split_folder, refuse_foreign, take_snapshot
from dl_split.sets.definitions import current_sets

_FIXED = settings_of(Role.SIZES, Role.SELECTION)
"""The settings that cannot change without a redraw."""


@dataclass(frozen=True, slots=True)
class Actions:
    """What one run does beyond an ordinary update. None of it is recorded."""

    redraw: bool = False
    redraw_val: bool = False
    relink: bool = False
    allow_missing: bool = False
    dry_run: bool = False
    named_splits: NamedSplits = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Request:
    snapshot: Snapshot
    old: Record | None
    record: Record
    """What the split folder is to record."""
    actions: Actions
    findings: tuple[Finding, ...] = ()
    is_merge: bool = False

    @property
    def draws(self) -> bool:
        return self.old is None or self.actions.redraw


def make_request(
    options: Options, images: Folders | None, folder: Path, actions: Actions, follows_config: bool = True
) -> Request:
    """Without `images`, the folders are the config's if it `follows_config`, or else the recorded ones."""
    if (images or (follows_config and options.config.images)) and is_split_folder(first := options.folders(images)[0]):
        remedy = f"Name the folder of images, or run `{update_command(first)}`."
        raise UsageError(f"{first} is a split folder.", remedy)
    if actions.redraw and actions.redraw_val:
        raise UsageError("--redraw cannot be used with --redraw-val: it draws val too.", "Leave one of them out.")
    if is_split_folder(folder):
        request = _later_request(options, images, folder, actions, follows_config)
    else:
        request = _first_request(options, images, folder, actions)
    if actions.named_splits and not request.record.settings.adopt:
        raise UsageError("--train, --val and --test name a split to keep.", "Add --adopt.")
    if folder in request.record.folders:
        raise UsageError(f"{folder} is an image folder, which is only read.", "Name another folder with -o.")
    return request


def _first_request(options: Options, images: Folders | None, folder: Path, actions: Actions) -> Request:
    settings, folders = _with_default_ratio(options.settings()), options.folders(images)
    refuse_foreign(folder)
    root = common_parent(folders)
    options.refuse_idle_root(folders)
    usual_root = root if images else common_parent(options.config.images)
    record = Record(root, relative(usual_root, folder), _below(root, folders), settings, sets=current_sets(options))
    return Request(Snapshot(folder, {}, {}), None, record, replace(actions, redraw_val=False))


def _later_request(
    options: Options, images: Folders | None, folder: Path, actions: Actions, follows_config: bool
) -> Request:
    snapshot, of_merge = take_snapshot(folder), tuple[Finding, ...]()
    if snapshot.conflicts:
        from dl_split.manifest.update.merge import merged  # It loads NumPy, which an unchanged run does without.

        snapshot, of_merge = merged(snapshot)
    old = parse_record(snapshot.files[RECORD], folder, options.root)
    settings, decisions = _settings_to_record(options, old, actions)
    record = with_current_sets(replace(old, settings=settings, decisions=decisions), options)
    if images:
        record = _with_folders(record, options.folders(images), folder, is_root_given=options.root is not None)
    elif follows_config and options.config.images:
        # The config says where the images are by default, so its folders are set against the root as recorded.
        usual = replace(record, root=parse_record(snapshot.files[RECORD], folder).root)
        record = _with_folders(usual, list(options.config.images), folder, is_root_given=False)
        record = replace(record, root=options.root or record.root)
    for table in tables_of(record.settings):
        if not table.exists() and record.root.exists():
            raise InputError(f"A table is gone: {table}.", "Restore it, or name another with --labels or --table.")
    return Request(
        snapshot,
        old,
        record,
        actions,
        (*of_merge, *_config_findings(options, record), *_folder_findings(old, record)),
        bool(of_merge),
    )


def _settings_to_record(options: Options, old: Record, actions: Actions) -> tuple[Settings, Decisions]:
    """The recorded settings under the flags. A redraw also follows the config, and picks a guessed source anew."""
    asked = {name: value for name, value in options.config.settings.items() if actions.redraw or not ABOUT[name].help}
    recorded = replace(old.settings, adopt=False) if actions.redraw else old.settings
    if "label_column" in options.given and recorded.labels in LABEL_SOURCES:
        recorded = replace(recorded, labels="auto")
    settings = _with_default_ratio(validated(overlay(overlay(recorded, asked), options.given)))
    changed = differences(old.settings, settings)
    if not actions.redraw:
        _refuse_other_selection(old.settings, settings, changed, actions)
        settings = replace(settings, **{n: getattr(old.settings, n) for n in _FIXED if n not in changed})
    decisions = old.decisions
    if actions.redraw:
        decisions = Decisions(READER, decisions.labels_guessed, decisions.folders)
    elif "labels" in changed:
        decisions = replace(decisions, label_columns=(), label_separator="")
    new_pattern = pattern_of(settings) if {"pattern", "regex"} & set(changed) else None
    reads_label = new_pattern and "label" in new_pattern.regex.groupindex
    if "labels" in asked | options.given:
        is_same = settings.labels == old.settings.labels
        return settings, replace(decisions, labels_guessed=False, folders=decisions.folders if is_same else None)
    if reads_label or (actions.redraw and decisions.labels_guessed):
        return replace(settings, labels="auto"), replace(decisions, folders=None)
    return settings, decisions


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
    if refused := [name for name in changed if name in _FIXED and name not in allowed]:
        raise UsageError(
            f"The split folder was drawn with other settings: {_contrast(old, new, refused)}.",
            "Add --redraw to draw anew, or name a new folder with -o.",
        )


def _config_findings(options: Options, record: Record) -> Iterator[Finding]:
    settings, config = record.settings, options.config
    ignored = {name: value for name, value in config.settings.items() if name not in options.given and value != "auto"}
    configured = overlay(overlay(settings, ignored), options.given)
    if names := differences(settings, configured):
        contrast = _contrast(settings, configured, names)
        message = f"{config.file} differs from the split folder, whose settings hold: {contrast}."
        remedy = "Give a changed setting as a flag to record it, or add --redraw to follow the config."
        yield finding("config-differs", message, remedy)
    if config.images and set(config.images) != set(record.folders) and options.root is None:
        message = f"{config.file} lists other image folders than the split folder, whose own were used."
        yield finding("config-differs", message, "To follow the config, run `dl-split split` with no IMAGES.")


def _folder_findings(old: Record, new: Record) -> Iterator[Finding]:
    left_out = [f for f in old.folders if old.root == new.root and not any(map(f.is_relative_to, new.folders))]
    if names := [nearby(folder) for folder in left_out if folder.is_dir()]:
        message = f"No longer among the image folders, so their images count as gone: {some(names)}."
        yield finding("vanished", message, "If they still belong, run `dl-split split` again and name every folder.")


def _contrast(old: Settings, new: Settings, names: list[str]) -> str:
    return "; ".join(
        f"{flag(name)} {was}, not {now}" for name, (was, now) in spelled_differences(old, new).items() if name in names
    )


def selection_of(settings: Settings) -> dict[str, str]:
    """The options that shape the selection, where they are not at their default."""
    changed = differences(Settings(), settings)
    names = [name for name in (*_FIXED, *settings_of(Role.UPDATING)) if name in changed]
    return {flag(name): spelled(value) for name in names if (value := getattr(settings, name))}
