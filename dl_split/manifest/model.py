"""The manifest: the image table, and what is needed to keep its assignments."""

from dataclasses import dataclass, field, replace

import numpy as np

from dl_split.core.columns import Bools, Ints, Texts, blank, per_value
from dl_split.core.splits import EXCLUDED, NOWHERE
from dl_split.core.table import ImageTable
from dl_split.groups.grouping import Links
from dl_split.groups.links import SimilarLinks
from dl_split.manifest.record import Record


class Placed:
    """How an image came to be where it is, if not by the draw. This lasts until a redraw."""

    WAITING = "waiting"
    MOVED = "moved"
    FOLLOWED = "followed"
    MENDED = "mended"
    RENAMED = "renamed"
    DROPPED = "dropped"
    CUT = "cut"


class Reason:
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


NOTES = {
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


@dataclass(frozen=True, slots=True)
class Lock:
    """What train and val must keep. A re-saved image has a row for each of its contents."""

    path: Texts
    sha256: Texts
    split: Ints

    def renamed(self, old: Texts, new: Texts) -> "Lock":
        now_called = dict(zip(old.tolist(), new.tolist(), strict=True))
        return replace(self, path=per_value(self.path, lambda path: now_called.get(path, path)))

    def splits_of(self, table: ImageTable) -> Ints:
        """For each image, the split that it is locked in, or NOWHERE."""
        splits = self.split.tolist()
        by_path = dict(zip(self.path.tolist(), splits, strict=True))
        by_content = dict(sorted(zip(self.sha256.tolist(), splits, strict=True), key=lambda row: -row[1]))
        by_content.pop("", None)
        images = zip(table.path.tolist(), table.sha256.tolist(), strict=True)
        return np.array([by_content.get(sha256, by_path.get(path, NOWHERE)) for path, sha256 in images], np.int64)


@dataclass(frozen=True, slots=True)
class Manifest:
    """Every array has a row for each image of `table`."""

    record: Record
    table: ImageTable
    home: Ints
    """The split of the image's group, which an excluded image remembers."""
    placed: Texts
    reason: Texts
    corrected: Texts
    """`to:` and the label that the `label` command gave, or nothing."""
    former: Texts
    """The hashes that a trained image had before it changed, by which those contents are known if they return."""
    similar: SimilarLinks
    lock: Lock | None = None
    touched: bool = field(default=False, kw_only=True)
    """Whether someone else has changed the recomputed columns, as a spreadsheet may without being asked."""

    @classmethod
    def unplaced(cls, record: Record, table: ImageTable) -> "Manifest":
        length = len(table)
        placed, reason, corrected, former = (blank(length) for _ in range(4))
        return cls(record, table, np.full(length, NOWHERE), placed, reason, corrected, former, SimilarLinks.none())

    def cleared(self) -> "Manifest":
        """The same images, links and corrected labels, with nothing placed."""
        length = len(self.table)
        table = replace(self.table, group=blank(length), fold=np.zeros(length, np.int64))
        return replace(self, table=table, home=np.full(length, NOWHERE), placed=blank(length), former=blank(length))

    @property
    def cut(self) -> Bools:
        cut: Bools = self.placed == Placed.CUT
        return cut

    @property
    def missing(self) -> Bools:
        missing: Bools = self.reason == Reason.MISSING
        return missing

    @property
    def written_split(self) -> Ints:
        """The split that dl-split last gave each image. `table.split` differs where it was edited by hand."""
        return np.where(self.reason == "", self.home, EXCLUDED)

    @property
    def locked(self) -> Ints:
        return self.lock.splits_of(self.table) if self.lock else np.full(len(self.table), NOWHERE)

    @property
    def is_locked(self) -> Bools:
        """The very images that were trained on. A copy of one is bound to its split, but may be excluded."""
        paths = set(self.lock.path.tolist()) if self.lock else set()
        return per_value(self.table.path, paths.__contains__, bool) if paths else np.zeros(len(self.table), bool)

    def links(self) -> Links:
        return Links.of(self.table, self.similar)
