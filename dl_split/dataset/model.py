"""A data set: the images under some folders as they are on disk now, with their labels, fields and companions."""

from dataclasses import dataclass, field, replace
from typing import Self

from dl_split.core.findings import Finding
from dl_split.core.settings import Settings
from dl_split.core.summaries import Understanding
from dl_split.core.table import ImageTable
from dl_split.dataset.decisions import Decisions
from dl_split.dataset.evidence import Evidence
from dl_split.dataset.labels.alternatives import offers_in_light_of, offers_of_tables_beside
from dl_split.dataset.labels.model import Labels
from dl_split.dataset.objects.choice import Pairs
from dl_split.dataset.objects.ids import IdFinder, Ids
from dl_split.dataset.offers import Offer, best_offers
from dl_split.scan.pictures import Pictures
from dl_split.scan.walk import Listing


@dataclass(frozen=True, slots=True)
class Dataset:
    """An unreadable image has no hash, and its note says why."""

    listing: Listing
    evidence: Evidence
    table: ImageTable
    pictures: Pictures
    labels: Labels
    decisions: Decisions
    read: Understanding
    findings: tuple[Finding, ...]
    finder: IdFinder | None = None
    """Where the object ids are not given."""
    ids: Ids = field(default_factory=Ids)

    @property
    def settings(self) -> Settings:
        return self.evidence.settings

    @property
    def rows_of_list(self) -> dict[str, list[int]]:
        """For each table, the images that it names."""
        return {table.file.as_posix(): table.image.tolist() for table in self.evidence.tables.joined}

    def with_ids(self, ids: Ids) -> Self:
        fields = {
            name: cells for name, cells in self.table.fields.items() if name != "object" or not self.ids.are_guessed
        }
        table = replace(
            self.table,
            fields=fields | ({} if ids.column is None else {"object": ids.column}),
            ids_are_guessed=ids.are_guessed,
        )
        depth = self.decisions.object_depth if ids.guess else 0
        decisions = replace(self.decisions, ids=ids.guess, object_depth=depth)
        read = replace(self.read, objects=ids.how, fields=tuple(table.fields))
        return replace(self, table=table, decisions=decisions, read=read, ids=ids)

    def weighed(self, linked: Pairs | None = None) -> Self:
        """With the object ids that the evidence favours. `linked` has the rows of the images that share pixels."""
        return self.with_ids(self.finder.ids(linked)) if self.finder else self

    def offers(self) -> list[Offer]:
        """The other readings, of whatever was left to a guess. An update keeps to its reading."""
        evidence, of_labels = self.evidence, list[Offer]()
        if evidence.is_choosing and self.settings.labels == "auto" and self.labels.source != "auto":
            of_labels += offers_in_light_of(evidence, self.labels, self.table.verdict, self.ids)
        if evidence.is_choosing and not self.settings.table and self.settings.labels == "auto":
            of_labels += offers_of_tables_beside(evidence, self.labels, self.ids.column is not None)
        own = self.labels.offers if evidence.is_choosing and self.settings.labels not in ("folders", "names") else ()
        return best_offers([*own, *of_labels], self.ids.offers)
