"""The lock and all its rules: what a model was trained on never leaves train or val."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from dl_split.core.columns import Bools, Ints, Texts, per_value, texts
from dl_split.core.errors import LockedError
from dl_split.core.findings import Finding, finding
from dl_split.core.phrases import count, some
from dl_split.core.splits import EXCLUDED, NOWHERE
from dl_split.core.states import Reason
from dl_split.core.table import ImageTable, is_trained
from dl_split.dataset.identity import Images
from dl_split.manifest.store import LOCK, Snapshot


@dataclass(frozen=True, slots=True)
class Lock:
    """What train and val must keep. A re-saved image has a row for each of its contents."""

    path: Texts
    sha256: Texts
    split: Ints
    is_later: Bools
    """Placed since the folder was last locked, so that the model has not seen it."""

    def renamed(self, old: Texts, new: Texts) -> Self:
        now_called = dict(zip(old.tolist(), new.tolist(), strict=True))
        return replace(self, path=per_value(self.path, lambda path: now_called.get(path, path)))


def lock_of(table: ImageTable, home: Ints, before: Lock | None, is_trained_anew: bool = False) -> Lock:
    """Everything that is in train or val now, and every content that the lock held before."""
    rows = is_trained(table.split) | ((table.reason == Reason.MISSING) & is_trained(home))
    entries = set(zip(table.path[rows].tolist(), table.sha256[rows].tolist(), home[rows].tolist(), strict=True))
    if before:
        present = {entry[1:] for entry in entries}
        held = zip(before.path.tolist(), before.sha256.tolist(), before.split.tolist(), strict=True)
        entries |= {entry for entry in held if entry[1:] not in present}
    path, sha256, split = zip(*sorted(entries), strict=True) if entries else ((), (), ())
    lock = Lock(texts(path), texts(sha256), np.array(split, np.int64), np.zeros(len(path), bool))
    return lock if is_trained_anew or not before else replace(lock, is_later=~was_seen(before, lock))


def was_seen(lock: Lock, images: Images) -> Bools:
    """The images that were in train or val when the folder was locked."""
    seen = {*lock.path[~lock.is_later].tolist(), *lock.sha256[~lock.is_later].tolist()} - {""}
    return np.asarray(
        per_value(images.path, seen.__contains__, bool) | per_value(images.sha256, seen.__contains__, bool)
    )


def locked_split(lock: Lock | None, table: ImageTable) -> Ints:
    """For each image, the split that it or its content is bound to, or NOWHERE."""
    if lock is None:
        return np.full(len(table), NOWHERE)
    splits = lock.split.tolist()
    by_path = dict(zip(lock.path.tolist(), splits, strict=True))
    by_content = dict(sorted(zip(lock.sha256.tolist(), splits, strict=True), key=lambda row: -row[1]))
    by_content.pop("", None)
    images = zip(table.path.tolist(), table.sha256.tolist(), strict=True)
    return np.array([by_content.get(sha256, by_path.get(path, NOWHERE)) for path, sha256 in images], np.int64)


def must_stay(lock: Lock | None, table: ImageTable) -> Bools:
    """The very images that were trained on. A copy of one is bound to its split, but may be excluded."""
    paths = set(lock.path.tolist()) if lock else set()
    return per_value(table.path, paths.__contains__, bool) if paths else np.zeros(len(table), bool)


def refuse_leaving(lock: Lock | None, table: ImageTable, home: Ints, excluded: Bools) -> None:
    """Refuse homes, and exclusions, that would take an image out of its locked split."""
    locked = locked_split(lock, table)
    leaves = (locked != NOWHERE) & ((home != locked) | (excluded & must_stay(lock, table)))
    if paths := table.path[leaves].tolist():
        raise LockedError(
            f"The split folder is locked, and {count(len(paths), 'image')} would leave train or val: {some(paths)}.",
            "Only test images can move. If the trained model no longer matters, run `dl-split unlock`.",
        )


def refuse_redraw(snapshot: Snapshot) -> None:
    if snapshot.files.get(LOCK):
        raise LockedError(
            f"{snapshot.folder} is locked, so it cannot be drawn again.",
            "Draw into a new folder with -o, or run `dl-split unlock` if the trained model no longer matters.",
        )


def lock_findings(lock: Lock | None, table: ImageTable, home: Ints) -> Iterator[Finding]:
    """What an edit to the manifest has taken out of the locked splits."""
    if lock is None:
        return
    locked = locked_split(lock, table)
    lost = (table.reason != "") & (table.split == EXCLUDED) & (home == locked)
    paths = table.path[(locked != NOWHERE) & (table.split != locked) & ~lost].tolist()
    known = {*table.path.tolist(), *table.sha256.tolist()}
    entries = zip(lock.path.tolist(), lock.sha256.tolist(), strict=True)
    paths += [path for path, sha256 in entries if path not in known and sha256 not in known]
    if paths:
        message = f"{count(len(paths), 'locked image')} left train or val: {some(paths)}."
        yield finding("lock-broken", message, "Undo the edit to manifest.csv, or run `dl-split unlock`.", paths)
