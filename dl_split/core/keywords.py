"""The types of the API's keyword arguments."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Literal, TypedDict


class ProgressOptions(TypedDict, total=False):
    """The keyword argument that every function takes."""

    progress: Callable[[str, int, int], None]


class RootOptions(ProgressOptions, total=False):
    """Keyword arguments of the functions that read a split folder as it stands."""

    root: str | os.PathLike[str]


class FileOptions(ProgressOptions, total=False):
    """Keyword arguments that say where the config and the sets are."""

    config: str | os.PathLike[str]
    sets: str | os.PathLike[str]


class RunOptions(FileOptions, RootOptions, total=False):
    """Keyword arguments that say where and how to work. They never change a result's content."""

    jobs: int
    scheduler: str


class CorrectedOptions(RunOptions, total=False):
    """Keyword arguments of the functions that heed corrections."""

    corrections: str | os.PathLike[str]


# `make docs` writes these from settings.py. Edit that file, not the rest of this one.
class ReadOptions(CorrectedOptions, total=False):
    """Keyword arguments that say how to read labels, fields and links."""

    labels: str | os.PathLike[str]
    table: str | Sequence[str] | os.PathLike[str] | Sequence[os.PathLike[str]]
    label_column: str | Sequence[str]
    masks: str
    encoding: str
    columns: str | Sequence[str]
    pattern: str
    regex: str
    map: Mapping[str, str] | Sequence[str]
    good: str | Sequence[str]
    default_label: str
    good_words: str | Sequence[str]
    bad_words: str | Sequence[str]
    replace_words: bool
    max_pixels: int
    object: str | Sequence[str]
    object_regex: str | Sequence[str]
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
