"""Scores as plain data. Shares are from 0 to 1."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Rate:
    """A share of images, with a 95% interval that counts each group once."""

    value: float
    low: float
    high: float
    hits: int
    images: int
    groups: int


@dataclass(frozen=True, slots=True)
class ClassScore:
    precision: Rate | None
    """None for a class that was never predicted."""
    recall: Rate | None
    """None for a class that the split lacks."""


@dataclass(frozen=True, slots=True)
class SplitScore:
    accuracy: Rate
    balanced_accuracy: Rate
    """The mean recall of the classes that the split has."""
    escapes: Rate | None
    """The bad images that were called good."""
    false_rejects: Rate | None
    """The good images that were called bad."""
    auroc: float | None
    """For anomaly scores: the chance that a bad image scores higher than a good one."""
    classes: dict[str, ClassScore]
    confusion: dict[str, dict[str, int]]
    """Images by label, then by prediction. Zeros are left out."""


@dataclass(frozen=True, slots=True)
class Slice:
    """The results on the images of a split that have one value of a field."""

    field: str
    value: str
    split: str
    accuracy: Rate
    escapes: Rate | None
    false_rejects: Rate | None


@dataclass(frozen=True, slots=True)
class Mistake:
    path: str
    split: str
    label: str
    prediction: str
    score: float | None
    """The anomaly score, or the confidence in the prediction."""


@dataclass(frozen=True, slots=True)
class Threshold:
    """Scores above it are bad."""

    value: float
    how: str
