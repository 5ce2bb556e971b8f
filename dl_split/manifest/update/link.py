"""Bringing the `similar` links up to date: keeping those that were recorded, and searching for the rest."""

from dataclasses import replace

import numpy as np

from dl_split.core.columns import Bools, Ints, any_in_group, least_in_group
from dl_split.dataset.corrections.file import Kind
from dl_split.dataset.corrections.marks import marked
from dl_split.groups.links import SimilarLinks
from dl_split.groups.search import Searcher
from dl_split.manifest.model import Manifest
from dl_split.manifest.split_yaml import SEARCH


def to_search(old: Manifest, new: Manifest, old_row: Ints, relink: bool) -> Bools:
    """The images whose links the old manifest cannot vouch for."""
    if relink or not old.is_searched:
        return np.ones(len(new.table), bool)
    searched = set(old.table.sha256[~old.lost].tolist())
    is_new = np.array([digest not in searched for digest in new.table.sha256.tolist()], bool)
    # The search does not compare what is already in one group. So it has more to find where a group has come apart.
    was = np.append(old.links.whole.group, -1)[old_row]
    now, is_old = new.links.whole.group, old_row >= 0
    is_apart = is_old & (now != least_in_group(now, was + 1, is_old, 0))
    return np.asarray(is_new | (is_old & any_in_group(is_apart, was + 1)))


def with_links(old: Manifest, new: Manifest, old_row: Ints, searcher: Searcher, relink: bool) -> tuple[Manifest, Bools]:
    """The manifest with its links, and the images that were searched for."""

    def holding(recorded: SimilarLinks) -> Manifest:
        return replace(new, links=replace(new.links, recorded=recorded), record=replace(new.record, search=SEARCH))

    if new.settings.similar == "off":
        return holding(SimilarLinks.none()), np.zeros(len(new.table), bool)
    kept, readable = searcher.without_distinct(new.links.recorded), searcher.pictures.readable
    if relink or old.is_search_outdated:
        # Links to an image that cannot be looked at cannot be judged again.
        kept = kept.take(~(readable[kept.first] & readable[kept.second]))
    is_new = to_search(old, holding(kept) if len(kept) < len(new.links.recorded) else new, old_row, relink)
    is_new |= searcher.freed_from(old.settings.distinct)
    kept_apart = marked(new.table.corrections, Kind.UNLINK)
    is_new |= np.isin(
        old_row,
        [
            row
            for name, rows in marked(old.table.corrections, Kind.UNLINK).items()
            if name not in kept_apart
            for row in rows
        ],
    )
    return holding((kept + searcher.links(is_new)).renumbered(np.arange(len(is_new)))), is_new
