"""The settings: what they are called, what they default to and which belong together."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypedDict

from dl_split.core.codes.severity import Severity


@dataclass(frozen=True, slots=True)
class Settings:
    """Everything that decides a manifest. A split folder records these."""

    labels: str = "auto"
    columns: tuple[str, ...] = ()
    pattern: str = ""
    regex: str = ""
    map: dict[str, str] = field(default_factory=dict)
    good: tuple[str, ...] = ()
    default_label: str = ""
    good_words: tuple[str, ...] = ()
    bad_words: tuple[str, ...] = ()
    replace_words: bool = False
    max_pixels: int = 400_000_000

    object: tuple[str, ...] = ()
    similar: Literal["on", "off"] = "on"
    distinct: tuple[tuple[str, str], ...] = ()

    ratio: str = ""
    count: str = ""
    per_class: bool = False
    train_percent: str = ""
    val_of_train: str = ""
    from_set: tuple[str, ...] = ()
    hold_out: str = ""
    where: str = ""
    train_on: str = ""
    stratify: tuple[str, ...] = ()
    folds: int = 0
    order_by: str = ""
    adopt: bool = False
    seed: int = 0

    new: Literal["test", "balance", "train"] = "test"


DEFAULT_RATIO = "70/20/10"

SIZES = ("ratio", "count", "per_class", "train_percent", "val_of_train")
SELECTION = (
    *SIZES,
    *("from_set", "hold_out", "where", "train_on", "stratify", "folds", "order_by", "adopt", "seed"),
)
"""The settings that cannot change without a redraw."""

CONFIG_ONLY = ("good_words", "bad_words", "replace_words", "distinct")
"""The settings with no flag. The config is their only voice, so an update follows it."""


@dataclass(frozen=True, slots=True)
class CheckSettings:
    """The `check` section of the config."""

    tolerance: float = 5.0
    """How many percentage points a split's size may be off its target."""
    min_per_class: int = 3
    severity: dict[str, Severity | Literal["off"]] = field(default_factory=dict)


class RunOptions(TypedDict, total=False):
    """Keyword arguments that say where and how to work. They never change a result's content."""

    config: str | os.PathLike[str]
    sets: str | os.PathLike[str]
    root: str | os.PathLike[str]
    jobs: int
    scheduler: str
    progress: Callable[[str, int, int], None]


class ReadOptions(RunOptions, total=False):
    """Keyword arguments that say how to read labels, fields and links."""

    labels: str | os.PathLike[str]
    columns: str | Sequence[str]
    pattern: str
    regex: str
    map: Mapping[str, str] | Sequence[str]
    good: str | Sequence[str]
    default_label: str
    good_words: Sequence[str]
    bad_words: Sequence[str]
    replace_words: bool
    max_pixels: int
    object: str | Sequence[str]
    similar: Literal["on", "off"] | bool
    distinct: Sequence[tuple[str, str]]


class SplitOptions(ReadOptions, total=False):
    """Keyword arguments that also say how to select."""

    ratio: str | Sequence[float]
    count: str | Sequence[int | str]
    per_class: bool
    train_percent: str | float
    val_of_train: str | float
    from_set: str | Sequence[str]
    hold_out: str
    where: str
    train_on: str
    stratify: str | Sequence[str]
    folds: int
    order_by: str
    adopt: bool
    seed: int
    new: Literal["test", "balance", "train"]
