"""Running the search for similar images on the rows of a table."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from dl_split.core.columns import Bools, Ints
from dl_split.core.findings import Finding, finding
from dl_split.core.paths import PathMatcher
from dl_split.core.phrases import count, some
from dl_split.core.table import ImageTable
from dl_split.dataset.corrections.marks import unlinked_pairs
from dl_split.dataset.existing_split import ExistingSplit, in_existing_split
from dl_split.dataset.model import Dataset
from dl_split.groups.components import components, with_group_names
from dl_split.groups.duplicates import values_with_links
from dl_split.groups.links import Links, SimilarLinks
from dl_split.groups.similar.catalogue import Catalogue
from dl_split.groups.similar.comparer import compare
from dl_split.groups.similar.images import Images
from dl_split.groups.similar.search import Search
from dl_split.groups.similar.spots.votes import spot_candidates
from dl_split.scan.batch import workers_worth_starting
from dl_split.scan.cache import code_version
from dl_split.scan.pictures import Pictures
from dl_split.scan.workers import LocalWorkers, abandoned_on_error
from dl_split.sets.definitions import Sets
from dl_split.sets.selector import Selector

_REMEMBERED = "\0links"


@dataclass(frozen=True)
class Searcher:
    """Of byte copies, the first stands for all. Nothing is loaded before it is needed."""

    table: ImageTable
    pictures: Pictures
    distinct: Sequence[tuple[str, str]]
    """The pairs that the config declares to be different objects."""
    _chains: list[tuple[Ints, SimilarLinks]] = field(default_factory=list)

    def links(self, is_new: Bools, among: Bools | bool = True) -> SimilarLinks:
        """The links that have a new image at one end or both."""
        rows = self._one_of_each(np.flatnonzero(self.pictures.readable & among))
        is_new = np.isin(self.pictures.ids[rows], self.pictures.ids[is_new])
        if len(rows) < 2 or not is_new.any():
            return SimilarLinks.none()
        run, inputs = self.pictures.scanner.run, self._inputs(rows) if is_new.all() and among is True else ""
        # A whole search is remembered, so that `scan`, `pick` and a second experiment need not each repeat it.
        if inputs and (known := run.cache.recall(self.table.root / _REMEMBERED, inputs)):
            return self.without_distinct(SimilarLinks.from_bytes(known).renumbered(rows))
        run.options.progress("Comparing", 0, 0)
        with self._search(rows) as search:
            found = search.links(is_new)
        if inputs and (self.table.sha256[rows] != "").all():
            run.cache.remember(self.table.root / _REMEMBERED, inputs, found.to_bytes())
        return self.without_distinct(found.renumbered(rows))

    def are_linked(self, some: Ints, others: Ints) -> bool:
        """Whether any of a few images surely shows what one of a few others does, whatever else the data set holds."""
        rows = np.concatenate([some, others])
        if len(rows := self._one_of_each(rows[self.pictures.readable[rows]])) < 2:
            return False
        with self._search(rows) as search:
            found = search.links(np.ones(len(rows), bool), has_crowd=False)
        group = components(len(rows), found.first, found.second)
        return bool(np.isin(group[np.isin(rows, some)], group[np.isin(rows, others)]).any())

    def neighbours(self, rows: Ints) -> SimilarLinks:
        """The close pairs among the rows of one chain. A piece of a chain gets those that were found for the whole."""
        found = next((links for chain, links in self._chains if np.isin(rows, chain).all()), None)
        if found is None:
            found = SimilarLinks.none()
            if len(distinct := self._one_of_each(rows[self.pictures.readable[rows]])) > 1:
                with self._search(distinct) as search:
                    found = self.without_distinct(search.neighbours().renumbered(distinct))
            self._chains.append((rows, found))
        return found.take(np.isin(found.first, rows) & np.isin(found.second, rows))

    def may_join(self, first: Ints, second: Ints, by_look: Bools) -> Bools:
        return ~(self._certain.is_overruled(first, second, by_look) | self._is_distinct(first, second))

    def without_distinct(self, links: SimilarLinks) -> SimilarLinks:
        return links.take(~self._is_distinct(links.first, links.second))

    def freed_from(self, earlier: Sequence[tuple[str, str]]) -> Bools:
        """The images of the pairs that were distinct `earlier`, and so were never compared, but no longer are."""
        freed = np.zeros(len(self.table), bool)
        if set(earlier) - set(self.distinct):
            freed[[row for pair in replace(self, distinct=earlier)._declared - self._declared for row in pair]] = True
        return freed

    def unmatched_findings(self) -> Iterator[Finding]:
        if paths := sorted({path for pair in self.distinct for path in pair if not self._matcher.find(path)}):
            message = f"Under 'distinct', {count(len(paths), 'path')} matched no image: {some(paths)}."
            yield finding("distinct-unmatched", message, "Spell them as in the manifest, or remove their pairs.", paths)

    @cached_property
    def _matcher(self) -> PathMatcher:
        return PathMatcher(self.table.root, self.table.path.tolist())

    def _inputs(self, rows: Ints) -> str:
        """A hash of all that a search of these rows depends on."""
        given, sha256 = self._certain.given_ids, self.table.sha256
        pairs = sorted(sorted(sha256[list(pair)].tolist()) for pair in self._declared)
        words = [
            code_version(Path(__file__).parent),
            repr(pairs),
            *sha256[rows].tolist(),
            *(() if given is None else given[rows].tolist()),
        ]
        return hashlib.sha256("\0".join(words).encode("utf-8", "surrogateescape")).hexdigest()

    def _one_of_each(self, rows: Ints) -> Ints:
        """In the order of their hashes, so that names and listing order cannot affect the result."""
        rows = rows[np.unique(self.pictures.ids[rows], return_index=True)[1]]
        return rows[np.argsort(self.table.sha256[rows].astype("S16"), kind="stable")]

    @contextmanager
    def _search(self, rows: Ints) -> Iterator[Search]:
        scanner, table = self.pictures.scanner, self.table
        measured = self.pictures.measured() if table.measured is None else table.measured
        sizes = np.stack([measured["width"][rows], measured["height"][rows]], axis=1).astype(np.int64)
        images = Images(
            scanner.run.cache.file,
            self.pictures.ids[rows],
            sizes,
            measured["is_painted"][rows],
            str(table.root),
            table.path[rows],
        )

        def may_join(one: NDArray[np.integer], other: NDArray[np.integer], by_look: Bools) -> Bools:
            return self.may_join(rows[one], rows[other], by_look)

        jobs = scanner.run.options.jobs
        pool = LocalWorkers(scanner.run.processes, workers_worth_starting(len(self.table), 0, jobs))
        with abandoned_on_error(pool) as workers:
            workers.load(compare.__module__, spot_candidates.__module__)
            yield Search(Catalogue(images, scanner, workers.spread), may_join)

    @cached_property
    def _certain(self) -> Links:
        return Links.of(self.table, SimilarLinks.none())

    @cached_property
    def _declared(self) -> set[frozenset[int]]:
        if not (self.distinct or self.table.corrections.any()):
            return set()
        matcher, content = self._matcher, self._certain.copy
        pairs = (pair for first, second in self.distinct for pair in product(matcher.find(first), matcher.find(second)))
        return {frozenset(content[list(pair)].tolist()) for pair in (*pairs, *unlinked_pairs(self.table.corrections))}

    def _is_distinct(self, first: Ints, second: Ints) -> Bools:
        """The copies of a declared pair are distinct too."""
        if not self._declared:
            return np.zeros(len(first), bool)
        ends = zip(self._certain.copy[first].tolist(), self._certain.copy[second].tolist(), strict=True)
        return np.array([frozenset(pair) in self._declared for pair in ends], bool)


def linked(dataset: Dataset) -> tuple[Dataset, SimilarLinks]:
    """The links of a data set that no manifest describes, and the data set with its ids weighed in their light."""
    if dataset.settings.similar == "off":
        return dataset, SimilarLinks.none()
    table = dataset.table
    searcher = Searcher(table, dataset.pictures, dataset.settings.distinct)
    similar = searcher.links(np.ones(len(table), bool))
    dataset = replace(dataset, findings=(*dataset.findings, *searcher.unmatched_findings()))
    return dataset.weighed(similar.ends), similar


def group_images(
    dataset: Dataset, sets: Sets, similar: SimilarLinks | None, existing: ExistingSplit | None = None
) -> tuple[Dataset, Links]:
    """The data set in the split that it has, with its sets and, if the `similar` links are known, its groups."""
    placed = in_existing_split(dataset, existing)
    table = placed.table
    links = Links.of(
        table, (similar or SimilarLinks.none()).renumbered(np.searchsorted(table.path, dataset.table.path))
    )
    if similar is not None:
        table = with_group_names(table, links.group)
    return replace(
        placed, table=replace(table, sets=Selector(values_with_links(table, links), sets).membership()[0])
    ), links
