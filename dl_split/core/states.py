"""Why an image is where it is. The manifest spells a state by its value, and explains it in the `note` column."""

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
    WHERE = "where"
    COUNT = "count"
    UNLABELLED = "unlabelled"
    HELD_OUT = "hold-out"
    FROM_SET = "from-set"
    TRAIN_ON = "train-on"


NOTES: dict[str, str] = {
    Reason.MISSING: "gone from disk",
    Reason.UNREADABLE: "unreadable",
    Reason.CUT: "similar to images in two splits",
    Reason.DROPPED: "excluded by hand",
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
