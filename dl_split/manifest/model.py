"""The manifest: the image table, and what is needed to keep its assignments."""

import hashlib
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from dl_split.core.columns import Bools, Ints, Texts, blank
from dl_split.core.settings import Settings
from dl_split.core.splits import EXCLUDED, NOWHERE
from dl_split.core.states import Placed, Reason
from dl_split.core.table import ImageTable
from dl_split.dataset.corrections.applying import CORRECTED
from dl_split.dataset.corrections.file import Correction, Corrections, Kind, Named, parse_corrections
from dl_split.dataset.corrections.marks import unlinked_pairs
from dl_split.dataset.decisions import Earlier
from dl_split.groups.links import Links, SimilarLinks
from dl_split.manifest.lock import Lock
from dl_split.manifest.split_yaml import SEARCH, Record


@dataclass(frozen=True, slots=True)
class Manifest:
    """Every array has a row for each image of `table`."""

    record: Record
    table: ImageTable
    home: Ints
    """The split of the image's group, which an excluded image remembers."""
    placed: Texts
    """A `Placed`, or nothing for an image that the draw placed. Change it with `placing`."""
    former: Texts
    """The hashes that a trained image had before it changed, by which those contents are known if they return."""
    links: Links
    lock: Lock | None = None
    fingerprints: bytes = b""
    """Their file, which only an update reads."""
    used_corrections: bytes = b""
    touched: bool = field(default=False, kw_only=True)
    """Whether someone else has changed the recomputed columns, as a spreadsheet may without being asked."""

    @classmethod
    def unplaced(cls, record: Record, table: ImageTable) -> Self:
        placed, former = blank(len(table)), blank(len(table))
        links = Links.of(table, SimilarLinks.none())
        return cls(record, table, np.full(len(table), NOWHERE), placed, former, links)

    def cleared(self) -> Self:
        """The same images, links and corrections, with nothing placed."""
        length = len(self.table)
        table = replace(self.table, group=blank(length), fold=np.zeros(length, np.int64))
        return replace(self, table=table, former=blank(length)).placing(np.full(length, NOWHERE), blank(length))

    def placing(self, home: Ints, placed: Texts) -> Self:
        """The manifest with other homes. Its groups change only if the cuts do."""
        return replace(self, home=home, placed=placed, links=self.links.cutting(placed == Placed.CUT))

    @property
    def settings(self) -> Settings:
        return self.record.settings

    @property
    def earlier(self) -> Earlier:
        """What reading the data set again has to keep to."""
        return Earlier(self.record.decisions, dict(zip(self.table.path.tolist(), self.home.tolist(), strict=True)))

    @property
    def corrections(self) -> Corrections:
        """Those that were used. A format 1 manifest has only corrected labels, in its own column."""
        if file := self.record.corrections_file:
            return Corrections(parse_corrections(self.used_corrections, file), file)
        rows = self.table.take(self.table.corrected != "")
        images = map(Named, rows.path.tolist(), rows.sha256.tolist(), strict=True)
        return Corrections(
            tuple(
                Correction(Kind.LABEL, image, cell.removeprefix(CORRECTED))
                for image, cell in zip(images, rows.corrected, strict=True)
            )
        )

    @property
    def is_searched(self) -> bool:
        """Whether today's search has compared all these images with one another, and made the recorded links."""
        return self.settings.similar == "on" and self.record.search >= SEARCH and self.record.proof == self.proof()

    def proof(self) -> str:
        """A hash of what a search vouches for. A merge, a lost row or a lost link changes it."""
        links, sha256 = self.links.recorded, self.table.sha256
        order = np.lexsort((links.second, links.first))
        words = [
            self.settings.similar,
            repr((self.settings.distinct, unlinked_pairs(self.table.corrections))),
            *sha256[~self.lost].tolist(),
            *links.basis[order].tolist(),
        ]
        hashed = hashlib.sha256("\0".join(words).encode("utf-8", "surrogateescape"))
        hashed.update(np.stack(links.ends)[:, order].astype("<i8").tobytes())
        return "p" + hashed.hexdigest()[:16]

    @property
    def needs_search(self) -> bool:
        return self.settings.similar == "on" and not self.is_searched

    @property
    def is_search_outdated(self) -> bool:
        return self.settings.similar == "on" and self.record.search < SEARCH

    @property
    def cut(self) -> Bools:
        cut: Bools = self.placed == Placed.CUT
        return cut

    @property
    def missing(self) -> Bools:
        missing: Bools = self.table.reason == Reason.MISSING
        return missing

    @property
    def lost(self) -> Bools:
        """The images that are missing or unreadable."""
        lost: Bools = self.missing | (self.table.reason == Reason.UNREADABLE)
        return lost

    @property
    def written_split(self) -> Ints:
        """The split that dl-split last gave each image. `table.split` differs where it was edited by hand."""
        return np.where(self.table.reason == "", self.home, EXCLUDED)
