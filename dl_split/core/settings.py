"""The settings, each declared once. Its flag, its config key and its keyword argument all follow from that."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

from dl_split.core.codes import Severity
from dl_split.core.phrases import flag


class Role(StrEnum):
    """What a setting decides, and so which commands take it and when it may change."""

    READING = "reading"
    """How labels, fields and links are read."""
    SIZES = "sizes"
    SELECTION = "selection"
    """This and the sizes cannot change without a redraw."""
    UPDATING = "updating"


@dataclass(frozen=True, slots=True)
class About:
    """What there is to say about a setting, beside its type and its default."""

    role: Role
    metavar: str = ""
    help: str = ""
    """Without it there is no flag. The config is then the setting's only voice, so an update follows it."""
    comma_separated: bool = False
    """Several values come in one word, rather than by repeating the flag."""
    also_takes: str = ""
    """The types that the keyword argument accepts beside the setting's own."""


def _reading(metavar: str = "", help: str = "", **more: Any) -> About:
    return About(Role.READING, metavar, help, **more)


def _sizes(metavar: str, help: str, **more: Any) -> About:
    return About(Role.SIZES, metavar, help, **more)


def _selection(metavar: str, help: str, **more: Any) -> About:
    return About(Role.SELECTION, metavar, help, **more)


DEFAULT_RATIO = "70/20/10"
LABEL_SOURCES = ("auto", "annotations", "names", "folders", "masks", "tables", "none")
NO_TABLE = "none"
WHERE_HELP = "Only the images that match this filter."

Several = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Settings:
    """Everything that decides a manifest. A split folder records these, in this order."""

    labels: Annotated[
        str, _reading("SOURCE", f"{', '.join(LABEL_SOURCES)}, or a table file.", also_takes="os.PathLike[str]")
    ] = "auto"
    table: Annotated[
        Several,
        _reading(
            "FILE",
            "Read fields from this table, and not from those that are found; or none.",
            also_takes="os.PathLike[str] | Sequence[os.PathLike[str]]",
        ),
    ] = ()
    label_column: Annotated[
        Several, _reading("NAME", "The table's column of labels, or its one-hot columns.", comma_separated=True)
    ] = ()
    masks: Annotated[str, _reading("PATTERN", "The files that are masks, such as *_seg, or none.")] = ""
    encoding: Annotated[str, _reading("NAME", "Of tables and annotations that are not Unicode, such as gbk.")] = ""
    columns: Annotated[
        Several,
        _reading("NAMES", "The columns of a table with no header, such as path,label,type.", comma_separated=True),
    ] = ()
    pattern: Annotated[str, _reading("PATTERN", "Read fields from paths, such as {line}/{object}_{view}_{label}.")] = ""
    regex: Annotated[str, _reading("REGEX", "Read fields from paths with named groups.")] = ""
    map: Annotated[dict[str, str], _reading("OLD=NEW", "Rename a label.")] = field(default_factory=dict)
    good: Annotated[Several, _reading("LABEL", "This class is good, and those not named are bad.")] = ()
    default_label: Annotated[str, _reading("LABEL", "The label of images that have none.")] = ""
    good_words: Annotated[Several, _reading()] = ()
    bad_words: Annotated[Several, _reading()] = ()
    replace_words: Annotated[bool, _reading()] = False
    max_pixels: Annotated[int, _reading("N", "Exclude larger images.")] = 400_000_000

    object: Annotated[
        Several,
        _reading(
            "FIELDS", "The fields that identify a physical object, or none to turn the guess off.", comma_separated=True
        ),
    ] = ()
    object_regex: Annotated[
        Several, _reading("REGEX", "Its groups, found in a path without the extension, are the object id.")
    ] = ()
    similar: Annotated[Literal["on", "off"], _reading("", "Link images by their pixels.", also_takes="bool")] = "on"
    distinct: Annotated[tuple[tuple[str, str], ...], _reading()] = ()

    ratio: Annotated[
        str,
        _sizes(
            "A/B/C", f"The shares of train, val and test.  [default: {DEFAULT_RATIO}]", also_takes="Sequence[float]"
        ),
    ] = ""
    count: Annotated[
        str, _sizes("A/B/C", "Numbers of images instead, such as rest/200/100.", also_takes="Sequence[int | str]")
    ] = ""
    per_class: Annotated[bool, _sizes("", "Apply --count to each class.")] = False
    train_percent: Annotated[
        str, _sizes("P", "This share is for training, and the remainder is test.", also_takes="float")
    ] = ""
    val_of_train: Annotated[str, _sizes("P", "With --train-percent: this share of it is val.", also_takes="float")] = ""
    from_set: Annotated[Several, _selection("NAME", "Draw from this set; all other images are test.")] = ()
    hold_out: Annotated[str, _selection("EXPR", "These images, and their groups, are test.")] = ""
    where: Annotated[str, _selection("EXPR", WHERE_HELP)] = ""
    train_on: Annotated[str, _selection("LABEL", "Train holds this label or verdict alone, for anomaly detection.")] = (
        ""
    )
    stratify: Annotated[Several, _selection("FIELDS", "Balance these as well as the label.", comma_separated=True)] = ()
    folds: Annotated[int, _selection("K", "Number the groups outside test 1 to K, for cross-validation.")] = 0
    order_by: Annotated[str, _selection("FIELD", "No draw: earliest to train, latest to test.")] = ""
    adopt: Annotated[bool, _selection("", "Keep the split that the folders have, and mend its leaks.")] = False
    seed: Annotated[int, _selection("N", "Picks one of the many fair draws.  [default: 0]")] = 0

    new: Annotated[
        Literal["test", "balance", "train"],
        About(Role.UPDATING, "", "New groups wait in test, restore the sizes, or go to train and val."),
    ] = "test"


TYPES: dict[str, Any] = {setting.name: get_args(setting.type)[0] for setting in fields(Settings)}
ABOUT: dict[str, About] = {setting.name: get_args(setting.type)[1] for setting in fields(Settings)}


def settings_of(*roles: Role) -> list[str]:
    return [name for name, about in ABOUT.items() if about.role in roles]


def is_repeated(name: str) -> bool:
    """Whether a setting's flag is given once for each of its values."""
    return get_origin(TYPES[name]) in (tuple, dict) and not ABOUT[name].comma_separated


def as_arguments(name: str, value: Any) -> list[str]:
    """The words of a command line that give a setting this value."""
    values = [f"{old}={new}" for old, new in value.items()] if isinstance(value, dict) else value
    if not ABOUT[name].help:  # Only the config can say it.
        return []
    words = values if is_repeated(name) else [",".join(value) if isinstance(value, tuple) else str(value)]
    return [word for one in words for word in (flag(name), one)]


def spelled(value: object) -> str:
    """A setting's value in a message."""
    if isinstance(value, bool):
        return "on" if value else "off"
    return (", ".join(map(str, value)) if isinstance(value, tuple) else str(value)) or "unset"


def tables_of(settings: Settings) -> list[Path]:
    """The tables that the settings name, that of the labels first."""
    return [Path(file) for file in (settings.labels, *settings.table) if file not in (*LABEL_SOURCES, NO_TABLE)]


def with_tables(settings: Settings, spell: Callable[[Path], str]) -> Settings:
    """The settings with the path of each table spelled anew."""
    labels, *table = (
        file if file in (*LABEL_SOURCES, NO_TABLE) else spell(Path(file)) for file in (settings.labels, *settings.table)
    )
    return replace(settings, labels=labels, table=tuple(table))


@dataclass(frozen=True, slots=True)
class CheckSettings:
    """The `check` section of the config."""

    tolerance: float = 5.0
    """How many percentage points a split's size may be off its target."""
    min_per_class: int = 3
    severity: dict[str, Severity | Literal["off"]] = field(default_factory=dict)
