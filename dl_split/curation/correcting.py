"""Making corrections for the images of a target, and taking them back."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from dl_split.core.columns import Ints, Texts, blank, explode, join_values, split_values, texts
from dl_split.core.errors import ImpossibleRequestError, InputError, UsageError
from dl_split.core.findings import Finding
from dl_split.core.phrases import some
from dl_split.core.summaries import Change
from dl_split.core.table import ImageTable
from dl_split.core.text_files import CodePage
from dl_split.dataset.corrections.applying import corrected, rows_of, source_of
from dl_split.dataset.corrections.file import Correction, Corrections, Kind, Named, current_corrections
from dl_split.dataset.corrections.marks import is_marked
from dl_split.dataset.labels.columns import label_columns, read_columns_of
from dl_split.dataset.labels.verdicts import words_of
from dl_split.dataset.tables.join import Joiner
from dl_split.groups.components import with_group_names
from dl_split.groups.links import Links
from dl_split.groups.search import Searcher
from dl_split.manifest.lock import refuse_leaving
from dl_split.manifest.target import Opened
from dl_split.manifest.update.recorrect import corrections_for
from dl_split.scan.fingerprints import Fingerprints

_PAIRS = (Kind.LINK, Kind.UNLINK)


@dataclass(frozen=True)
class Corrector:
    """Each method takes the corrections as they are, and returns them as they are to be."""

    target: Opened

    def current(self) -> Corrections:
        if folder := self.target.folder:
            return corrections_for(folder)
        return current_corrections(self.target.pictures.scanner.run.options)

    def label(self, before: Corrections, labels: Mapping[int, str]) -> Corrections:
        table, settings = self.target.table, self.target.settings
        spelled = {label: self._spelled(label) for label in set(labels.values())}
        if folder := self.target.folder:
            emptied = np.isin(np.arange(len(table)), [row for row, label in labels.items() if not spelled[label]])
            if emptied.any():
                refuse_leaving(folder.manifest.lock, table, folder.manifest.home, emptied)
        earlier, source = self.about(before, (Kind.LABEL,)), source_of(settings, settings.labels)

        def correction(row: int, image: Named) -> Correction:
            # A label that is corrected already hides the source's, which the earlier correction remembers.
            old = earlier.get(frozenset([row]), [Correction(Kind.LABEL, image)])[0]
            was = (old.was, old.source) if table.corrected[row] else (table.label[row], source)
            return Correction(Kind.LABEL, image, spelled[labels[row]], *was)

        return self._replacing(
            before,
            (Kind.LABEL,),
            [[row] for row in labels],
            map(correction, labels, self._named(list(labels)), strict=True),
        )

    def exclude(self, before: Corrections, rows: Sequence[int], reason: str) -> Corrections:
        new = (Correction(Kind.EXCLUDE, image, reason.strip()) for image in self._named(rows))
        return self._replacing(before, (Kind.EXCLUDE,), [[row] for row in rows], new)

    def pair(self, before: Corrections, kind: Kind, first: int, second: int) -> Corrections:
        """A link or an unlink, which takes the place of any earlier word on the pair."""
        table, links = self.target.table, self.target.links
        if first == second:
            raise UsageError(f"{table.path[first]} was named twice.", "Name two images.")
        if kind == Kind.UNLINK and links.copy[first] == links.copy[second]:
            raise ImpossibleRequestError(
                f"{table.path[first]} and {table.path[second]} have the same bytes.", "Exclude one of them instead."
            )
        if (
            kind == Kind.UNLINK
            and links.given_ids is not None
            and links.given_ids[first] == links.given_ids[second] != ""
        ):
            cause = f"{table.path[first]} and {table.path[second]} were given one object id."
            raise ImpossibleRequestError(cause, "Mend the id in their names or their table.")
        image, other = self._named([first, second])
        return self._replacing(before, _PAIRS, [[first, second]], [Correction(kind, image, other=other)])

    def undo(self, before: Corrections, kind: Kind, subjects: Sequence[Sequence[int]]) -> Corrections:
        """Each subject is a row, or the two of a pair."""
        after = self._replacing(before, (kind,), subjects, ())
        if len(after.entries) == len(before.entries):
            paths = some([self.target.table.path[row] for rows in subjects for row in rows])
            raise UsageError(
                f"There is no {kind} to take back for {paths or 'no image'}.", f"{before.file} lists the corrections."
            )
        return after

    def _replacing(
        self, before: Corrections, kinds: Collection[Kind], subjects: Iterable[Sequence[int]], new: Iterable[Correction]
    ) -> Corrections:
        about = self.about(before, kinds)
        gone = {one for rows in subjects for one in about.get(frozenset(rows), ())}
        return replace(before, entries=(*(one for one in before.entries if one not in gone), *new))

    def about(self, corrections: Corrections, kinds: Collection[Kind]) -> dict[frozenset[int], list[Correction]]:
        """The corrections of these kinds, by the rows that they name."""
        entries = [one for one in corrections.entries if one.kind in kinds]
        if unknown := [one for one in entries if not self._row_of.keys() >= set(one.images)]:
            found = rows_of(unknown, self.target.table, self._fingerprints)
            self._row_of.update({image: found.get(image, -1) for one in unknown for image in one.images})
        about = defaultdict(list)
        for one in entries:
            about[frozenset(map(self._row_of.__getitem__, one.images))].append(one)
        return about

    def _named(self, rows: Sequence[int]) -> list[Named]:
        table = self.target.table
        paths, hashes = table.path[list(rows)].tolist(), table.sha256[list(rows)].tolist()
        named = list(
            map(Named, paths, hashes, self._alike[list(rows)].tolist(), self._fingerprints.of(hashes), strict=True)
        )
        self._row_of.update(zip(named, rows, strict=True))
        return named

    def _spelled(self, label: str) -> str:
        """`Dent` means the class `dent` if there is one, and `NG` means `bad` unless a class is called so."""
        classes, words = self._classes, words_of(self.target.settings)
        spelling = {words.named_by(name): name for name in classes if words.named_by(name)}
        loose = {name.casefold(): name for name in classes} | dict(zip(classes, classes, strict=True))

        def spelled(name: str) -> str:
            verdict = words.named_by(name)
            return loose.get(name) or loose.get(name.casefold()) or spelling.get(verdict) or verdict or name

        return join_values(sorted({spelled(name.strip()) for name in split_values(label)} - {""}))

    @cached_property
    def _classes(self) -> list[str]:
        return explode(self.target.table.label)[2]

    @cached_property
    def _alike(self) -> Texts:
        links, alike = self.target.links, blank(len(self.target.table))
        alike[np.isin(links.copy, np.concatenate(links.recorded.ends))] = "similar"
        alike[np.bincount(links.copy)[links.copy] > 1] = "copy"
        return alike

    @cached_property
    def _fingerprints(self) -> Fingerprints:
        return self.target.folder.fingerprints if self.target.folder else Fingerprints(self.target.pictures.scanner)

    @cached_property
    def _row_of(self) -> dict[Named, int]:
        return {}


def labels_in(file: Path, table: ImageTable) -> tuple[dict[int, str], tuple[Finding, ...]]:
    """The label that a table gives each image, and findings on the rows that it cannot use."""
    tables = Joiner(table.root, table.path, CodePage()).all_of([file], (), ()).joined
    if not (columns := label_columns(tables)):
        raise InputError(f"{file} lists images but has no labels.", "Add a column called label.")
    labels = read_columns_of(tables, columns[0].names, None, table.path)
    rows = np.flatnonzero(labels.label != "")
    return dict(zip(rows.tolist(), labels.label[rows].tolist(), strict=True)), (*tables[0].findings, *labels.findings)


def changes_by(target: Opened, before: Corrections, after: Corrections, rows: Ints, column: str) -> tuple[Change, ...]:
    """What other corrections would change in a column, for some images of folders that have no split folder."""
    assert target.dataset
    source, table = (
        source_of(target.settings, target.settings.labels),
        replace(target.table, label=target.dataset.labels.label),
    )
    table = replace(table, corrected=blank(len(table)))

    def state(corrections: Corrections) -> Texts:
        now = corrected(table, corrections, target.settings, source, Fingerprints(target.pictures.scanner))[0]
        if column == "group":
            similar = Searcher(now, target.pictures, ()).without_distinct(target.links.recorded)
            return with_group_names(now, Links.of(now, similar).group).group
        return now.label if column == "label" else texts(("", "excluded"))[is_marked(now.corrections, Kind.EXCLUDE) * 1]

    was, now = state(before), state(after)
    return tuple(Change(table.path[row], was[row], now[row]) for row in rows.tolist() if was[row] != now[row])
