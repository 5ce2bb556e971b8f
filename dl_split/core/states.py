"""Why an image is where it is, and why a link holds. The files spell each by its value."""

from enum import StrEnum


class Placed(StrEnum):
    """How an image came to be where it is, if not by the draw. This lasts until a redraw."""

    WAITING = "waiting"
    MOVED = "moved"
    FOLLOWED = "followed"
    MENDED = "mended"
    RENAMED = "renamed"
    DROPPED = "dropped"
    CUT = "cut"


class Reason(StrEnum):
    """Why an image is excluded. Each update decides this anew."""

    MISSING = "missing"
    UNREADABLE = "unreadable"
    CUT = "cut"
    DROPPED = "dropped"
    CORRECTION = "correction"
    WHERE = "where"
    COUNT = "count"
    UNLABELLED = "unlabelled"
    HELD_OUT = "hold-out"
    FROM_SET = "from-set"
    TRAIN_ON = "train-on"


class Basis(StrEnum):
    """Why a `similar` link holds. One that an older search made has no basis."""

    PIXELS = "pixels"
    """Both images come from one exposure."""
    LOOK = "look"
    """They are two exposures of one object."""


NOTES: dict[str, str] = {
    Reason.MISSING: "gone from disk",
    Reason.UNREADABLE: "unreadable",
    Reason.CUT: "similar to images in two splits",
    Reason.DROPPED: "excluded by hand",
    Reason.CORRECTION: "excluded by a correction",
    Reason.WHERE: "outside --where",
    Reason.COUNT: "beyond --count",
    Reason.UNLABELLED: "unlabelled while its group trains",
    Reason.HELD_OUT: "held out while its group trains",
    Reason.FROM_SET: "outside --from-set while its group trains",
    Reason.TRAIN_ON: "kept out of train by --train-on",
    Placed.WAITING: "waiting",
    Placed.MOVED: "moved by hand",
    Placed.FOLLOWED: "moved with its group",
    Placed.MENDED: "moved to mend a leak",
    Placed.RENAMED: "renamed out of its set",
}
