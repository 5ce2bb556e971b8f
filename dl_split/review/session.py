"""One person's review of a target: what the page shows, and what its decisions do. All of it is plain JSON."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from dl_split.annotations.bitmaps import traced
from dl_split.annotations.model import MALFORMED, Annotations, BrokenError
from dl_split.annotations.shapes import Form, corners
from dl_split.api.ls import opened_with_predictions
from dl_split.checks.split_folder import manifest_findings, manifest_leaks
from dl_split.core.columns import explode, rows_of_paths, split_values, texts
from dl_split.core.errors import InputError
from dl_split.core.paths import PathLike
from dl_split.core.phrases import count, nearby, printable
from dl_split.core.splits import SPLIT_NAMES
from dl_split.curation.correcting import Corrector
from dl_split.curation.queues import Item, Queues
from dl_split.dataset.corrections.file import Correction, Corrections, Kind, written
from dl_split.dataset.labels.words import BAD, GOOD
from dl_split.manifest.diff import changes_in
from dl_split.manifest.split_folder import SplitFolder
from dl_split.manifest.store import stamps_of
from dl_split.manifest.update.recorrect import corrections_for, recorrected
from dl_split.report.files import save_with_reports
from dl_split.report.html.shared_part import shared_corners
from dl_split.scan.run import Run

QUEUES = ("links", "labels", "odd", "unlabelled")
_PAGE = 120
_MOST_CHANGES = 12

Json = dict[str, Any]


def key_of(path: str) -> str:
    """A path in letters that survive a URL, whatever bytes it has."""
    return path.encode("utf-8", "surrogateescape").hex()


class Session:
    """Not for two threads at once."""

    def __init__(self, run: Run, folders: Sequence[Path], where: str, predictions: PathLike | None) -> None:
        self._run, self._folders, self._where, self._predictions = run, folders, where, predictions
        self._done: list[tuple[Corrections, Corrections]] = []
        self._open()

    def _open(self) -> None:
        self.target, said = opened_with_predictions(self._run, self._folders, {"group"}, self._predictions)
        self._queues = Queues(self.target, self.target.selector.select(self._where or "all"), said)
        self._corrector = Corrector(self.target)
        self._annotations: list[Annotations] | None = None

    def refresh(self) -> None:
        """A command may have changed the split folder meanwhile."""
        if (folder := self.target.folder) and stamps_of(folder.path) != folder.snapshot.stamps:
            self._open()

    def row_of(self, key: str) -> int:
        """Only an image of the data set has a key."""
        paths = self.target.table.path
        try:
            path = bytes.fromhex(key).decode("utf-8", "surrogateescape")
        except ValueError:
            path = ""
        row = int(np.searchsorted(paths, texts([path]))[0])
        if row == len(paths) or paths[row] != path:
            raise InputError("That image is no longer in the data set.", "Reload the page.")
        return row

    def state(self) -> Json:
        corrections = self._corrector.current()
        decided = self._corrector.about(corrections, tuple(Kind))
        given = (name for one in corrections.entries if one.kind == Kind.LABEL for name in split_values(one.value))
        counts = {name: len(self._open_items(getattr(self._queues, name), decided)) for name in QUEUES[:-1]}
        rows = [min(rows) for rows in decided if len(rows) == 1 and min(rows) >= 0]
        counts["unlabelled"] = int(self._queues.to_label.sum() - self._queues.to_label[rows].sum())
        return {
            "name": nearby(self._folders[0]),
            "file": nearby(corrections.file) if corrections.file else "",
            "classes": sorted({*explode(self.target.table.label)[2], *given}) or [BAD, GOOD],
            "counts": counts,
            "undoable": len(self._done),
            "has_split": self.target.folder is not None,
        }

    def page(self, queue: str, where: str, start: int) -> Json:
        """Some of the items that nobody has decided yet. The grid shows the others too."""
        decided = self._corrector.about(self._corrector.current(), tuple(Kind))
        if queue in QUEUES:
            items = self._open_items(getattr(self._queues, queue), decided)
        else:
            items = self._queues.matching(where)
        return {"total": len(items), "items": [self._item(item, decided) for item in items[start : start + _PAGE]]}

    def decide(self, kind: Kind, keys: Sequence[str], value: str) -> None:
        rows, corrector = list(map(self.row_of, keys)), self._corrector
        before = corrector.current()
        if kind == Kind.LABEL:
            after = corrector.label(before, dict.fromkeys(rows, value))
        elif kind == Kind.EXCLUDE:
            after = corrector.exclude(before, rows, value)
        else:
            first, second = rows
            after = corrector.pair(before, kind, first, second)
        with written(before, after):
            self._done.append((before, after))

    def undo(self) -> None:
        """Only what the last decision changed is taken back, whatever else the file has gained since."""
        if self._done:
            (before, after), now = self._done[-1], self._corrector.current()
            added, removed = set(after.entries) - set(before.entries), set(before.entries) - set(after.entries)
            with written(now, replace(now, entries=(*(one for one in now.entries if one not in added), *removed))):
                self._done.pop()

    def outlines(self, row: int) -> list[Json]:
        """The image's annotated objects, each as polygons in shares of the frame."""
        table, size = self.target.table, self._size(row)
        if not table.annotation[row]:
            return []
        if self._annotations is None:
            folder = self.target.folder
            dataset = self.target.dataset or (folder.dataset() if folder else None)
            assert dataset
            self._annotations, self._annotated = dataset.evidence.annotations, dataset.evidence.paths
        [own] = rows_of_paths(table.path[row : row + 1], self._annotated).tolist()
        try:
            shapes, declared = self._annotations[0].shapes(own, size)
            drawn = [one for shape in shapes if shape.form != Form.TAG and (one := traced(shape)[0])]
        except (BrokenError, *MALFORMED):
            return []
        frame = declared or size
        return [
            {
                "label": one.label,
                "parts": [[v / frame[at % 2] for at, v in enumerate(part)] for part in one.parts or [corners(one.box)]],
                "points": [[point.x / frame[0], point.y / frame[1]] for point in one.keypoints],
            }
            for one in drawn
        ]

    @staticmethod
    def _open_items(items: Sequence[Item], decided: Collection[frozenset[int]]) -> Sequence[Item]:
        if not decided:
            return items
        return [item for item in items if frozenset(item.rows if item.link >= 0 else item.rows[:1]) not in decided]

    def _size(self, row: int) -> tuple[int, int]:
        measured = self.target.values.measured[row]
        return int(measured["width"]), int(measured["height"])

    def _item(self, item: Item, decided: Mapping[frozenset[int], list[Correction]]) -> Json:
        shown: Json = {
            "images": [self._image(row, decided) for row in item.rows],
            "why": item.why,
            "suggested": item.suggested,
        }
        if item.link >= 0:
            links = self.target.links.recorded
            link, warp = links.spelled(item.link, self.target.table.path), links.warp[item.link]
            overlap = "" if link.overlap is None else f"{link.overlap:.0%} overlap"
            shown["why"] = " · ".join(
                filter(
                    None, (link.basis and f"by {link.basis}", f"strength {link.strength:.2f}", overlap, link.transform)
                )
            )
            if not np.isnan(warp).any():
                shown["shared"] = [part.ravel().tolist() for part in shared_corners(warp)]
                shown["back"] = np.linalg.pinv(np.vstack([warp, [0, 0, 1]]))[:2].T.ravel().tolist()
        return shown

    def _image(self, row: int, decided: Mapping[frozenset[int], list[Correction]]) -> Json:
        table, words = self.target.table, {one.kind: one.value for one in decided.get(frozenset([row]), ())}
        return {
            "key": key_of(table.path[row]),
            "path": printable(table.path[row]),
            "label": words.get(Kind.LABEL, table.label[row]),
            "split": (*SPLIT_NAMES, "")[table.split[row]],
            "excluded": Kind.EXCLUDE in words,
            "size": self._size(row),
            "masks": len(split_values(table.mask[row])),
            "annotated": bool(table.annotation[row]),
        }


def effect(run: Run, splits: Path, apply: bool) -> Json:
    """What the corrections do to the split folder as it is on disk now. With `apply`, it is written."""
    folder = SplitFolder.open(run, splits).for_editing()
    corrections, table = corrections_for(folder), folder.table
    if set(corrections.entries) == set(folder.manifest.corrections.entries):
        return {"pending": False, "sizes": np.bincount(table.split, minlength=3)[:3].tolist(), "lines": []}
    after = recorrected(folder, corrections)
    if apply:
        save_with_reports(after, (), run.options.config.check, dry_run=False)
    rows = np.arange(len(table))
    moves = Counter(
        f"{one.before} → {one.after}" for one in changes_in("split", folder.values, after.values, rows, rows)
    )
    relabelled = int(np.sum(table.label != after.table.label))
    groups = len(set(after.table.group.tolist())) - len(set(table.group.tolist()))
    lines = [f"{number:,} {move}" for move, number in moves.most_common(_MOST_CHANGES)]
    lines += [f"{relabelled:,} relabelled"] * bool(relabelled) + [
        f"{count(abs(groups), 'group')} {'more' if groups > 0 else 'fewer'}"
    ] * bool(groups)
    findings = (*manifest_findings(after), *manifest_leaks(after.manifest, "").findings)
    lines += [printable(one.message) for one in findings if one.code in ("correction-outranked", "leak")][:3]
    return {
        "pending": not apply,
        "sizes": np.bincount(after.table.split, minlength=3)[:3].tolist(),
        "lines": lines or ["no image moves"],
    }
