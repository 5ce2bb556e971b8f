"""Preparing a manifest, or images that have none, for checks and reports."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from dl_split.api.existing import ExistingSplit, NamedSplits, existing_split
from dl_split.api.results import Grouping
from dl_split.api.run import Run
from dl_split.api.survey import Survey, survey
from dl_split.checks.leaks import Leaks
from dl_split.checks.subject import Loader, Subject
from dl_split.core.columns import Bools, Ints, any_in_group, blank
from dl_split.core.findings import Finding
from dl_split.core.paths import common_parent
from dl_split.core.settings import CheckSettings, Settings
from dl_split.core.splits import EXCLUDED, NOWHERE
from dl_split.groups.grouping import Links, content_keys, group_names
from dl_split.groups.links import SimilarLinks, without_distinct
from dl_split.groups.search import search_links
from dl_split.manifest.finishing import Finished
from dl_split.manifest.model import Reason
from dl_split.scan.cache import Cache
from dl_split.scan.scanner import NO_PICTURE, Scanner, ThumbnailLoader
from dl_split.scan.walk import walk
from dl_split.sets.selector import Selector
from dl_split.sets.values import Values

if TYPE_CHECKING:
    from dl_split.scan.thumbnail import Thumbnail


@dataclass(frozen=True, slots=True)
class Audit:
    """A target with its leaks, and the findings that comparing it with the disk gave."""

    target: Path
    subject: Subject
    leaks: Leaks
    findings: tuple[Finding, ...]
    decoded: int


def manifest_subject(name: str, finished: Finished, picture: Ints, scanner: Scanner, limits: CheckSettings) -> Subject:
    manifest, restrictions, group = finished.manifest, finished.restrictions, finished.group
    table = manifest.table
    if table.measured is None:
        table = replace(table, measured=scanner.recall(picture)[1])
    has_place = (table.split != EXCLUDED) | (manifest.reason == Reason.COUNT)
    target = restrictions.target(manifest, group, restrictions.drawable(manifest) & has_place & ~table.waiting)
    held_out = any_in_group(restrictions.held_out, group)
    thumbnails = _thumbnails(scanner, picture)
    return Subject(name, table, finished.links, group, manifest.record.settings, limits, thumbnails, target, held_out)


@dataclass(frozen=True, slots=True)
class Looked:
    """Image folders that no manifest describes."""

    found: Survey
    settings: Settings
    scanner: Scanner
    run: Run

    @classmethod
    def at(
        cls,
        folders: Sequence[Path],
        run: Run,
        cache: Cache,
        settings: Settings | None = None,
        named_splits: Sequence[Path] = (),
    ) -> "Looked":
        settings = settings or run.settings()
        scanner = run.scanner(cache, settings)
        listing = walk(folders, common_parent(folders), run.progress)
        return cls(survey(listing, folders, settings, scanner, None, named_splits), settings, scanner, run)

    def existing(self, named: NamedSplits | None = None) -> ExistingSplit:
        return existing_split(self.found, named)

    def subject(self, existing: ExistingSplit, search: bool = True) -> Subject:
        """The images in their existing split. An image that is in two splits has a row for each."""
        unlisted = np.setdiff1d(np.arange(len(self.found.table)), existing.rows)
        rows = np.concatenate([existing.rows, unlisted])
        order = np.argsort(rows, kind="stable")
        rows, split = rows[order], np.concatenate([existing.split, np.full(len(unlisted), NOWHERE)])[order]
        table, picture = self.found.table.take(rows), self.found.picture[rows]
        table = replace(table, split=np.where(picture == NO_PICTURE, EXCLUDED, split))
        similar = SimilarLinks.none()
        if search and self.settings.similar == "on":
            similar = search_links(table, picture, np.ones(len(table), bool), self.scanner)
        links = Links.of(table, without_distinct(similar, table, self.settings.distinct))
        group = links.groups()
        table = replace(table, group=group_names(group, content_keys(table), blank(len(table))))
        sets = Selector(Values(table), self.found.sets(self.run.sets())).membership()[0]
        thumbnails, limits = _thumbnails(self.scanner, picture), self.run.config.check
        return Subject(table.root.name, replace(table, sets=sets), links, group, self.settings, limits, thumbnails)


def grouping_of(links: Links, group: Ints, present: Bools) -> Grouping:
    def linked(partner: Ints) -> Bools:
        return np.bincount(partner[present], minlength=len(partner))[partner] > 1

    similar = np.zeros(len(group), bool)
    similar[links.similar.first] = similar[links.similar.second] = True
    by_object = np.logical_or.reduce([present & False, *map(linked, links.objects)])
    kinds = {"object": by_object, "copy": linked(links.copy), "similar": similar}
    sizes = np.bincount(group[present])
    counts = {kind: int(np.sum(rows & present)) for kind, rows in kinds.items()}
    return Grouping(int(np.count_nonzero(sizes)), int(sizes.max(initial=0)), {k: n for k, n in counts.items() if n})


def _thumbnails(scanner: Scanner, picture: Ints) -> Loader:
    def load(rows: Sequence[int]) -> list["Thumbnail | None"]:
        cached = [row for row in rows if picture[row] != NO_PICTURE]
        loaded = dict(zip(cached, ThumbnailLoader(scanner.cache.file, picture)(cached), strict=True))
        return [loaded.get(row) for row in rows]

    return load
