"""Coverage as plain data. A tuple of counts has one entry for each of `Coverage.splits`."""

from dataclasses import dataclass

from dl_split.core.summaries import Count


@dataclass(frozen=True, slots=True)
class Instances:
    """The annotated objects of a class."""

    name: str
    instances: tuple[int, ...]
    target: tuple[float, ...] | None


@dataclass(frozen=True, slots=True)
class Breakdown:
    """The images with each value of a field, or in each set."""

    name: str
    values: int
    counts: tuple[Count, ...]
    """Of the commonest values."""


@dataclass(frozen=True, slots=True)
class Gap:
    """A value, or a class with that value, that test has and train lacks."""

    field: str
    value: str
    label: str
    """Empty where train lacks the value in every class."""
    images: int
    groups: int
    """In test, as are `images`."""
    cause: str
    """`held out`, `not chance` or `may be chance`."""


@dataclass(frozen=True, slots=True)
class Spread:
    """How a property varies among the images of one split and class."""

    property: str
    label: str
    """Empty for all classes together."""
    split: str
    images: int
    percentiles: tuple[float, ...]
    """1, 25, 50, 75 and 99."""


@dataclass(frozen=True, slots=True)
class Drift:
    """More of a split lies on one side of train's range than a fair draw would put there."""

    property: str
    label: str
    split: str
    direction: str
    """Such as `darker`."""
    outside: int
    groups: int
    train_range: tuple[float, float]


@dataclass(frozen=True, slots=True)
class Proof:
    """What a perfect result on test would show for a class or verdict."""

    name: str
    images: int
    groups: int
    recall_above: float
    more_for_90: int
    """How many more groups it takes to show a recall above 90%."""
    more_for_95: int
    more_for_99: int


@dataclass(frozen=True, slots=True)
class Shortcut:
    """A rule that tells a label from the rest without looking at the part."""

    label: str
    clue: str
    rule: str
    accuracy: float
    """Balanced, so that guessing gives one half."""
    matching: int
    groups: int
    other_matching: int
    other_groups: int


@dataclass(frozen=True, slots=True)
class OddImages:
    kind: str
    paths: tuple[str, ...]
    """The oddest first."""


@dataclass(frozen=True, slots=True)
class Coverage:
    splits: tuple[str, ...]
    """train, val and test; or `all` for images that have no split."""
    instances: tuple[Instances, ...]
    breakdowns: tuple[Breakdown, ...]
    gaps: tuple[Gap, ...]
    variation: tuple[Spread, ...]
    """Of all images, and of the largest classes. `drifts` looks at every class."""
    drifts: tuple[Drift, ...]
    proof: tuple[Proof, ...]
    shortcuts: tuple[Shortcut, ...]
    odd: tuple[OddImages, ...]


@dataclass(frozen=True, slots=True)
class Stranger:
    """An image from the running line, and the image in train that is most like it."""

    path: str
    """Relative to the folder that it came from."""
    nearest: str
    novelty: float
    """Above 1, it is further from train than train's own groups are from each other."""
    reason: str


@dataclass(frozen=True, slots=True)
class Comparison:
    """How well train represents images from the running line."""

    images: int
    compared_with: int
    """How many images of train, which for a large one is a sample."""
    unrepresented: int
    expected: float
    """How many would be unrepresented among images that are like train's."""
    least_represented: tuple[Stranger, ...]
    variation: tuple[Spread, ...]
    drifts: tuple[Drift, ...]
