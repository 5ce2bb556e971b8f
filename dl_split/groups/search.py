"""Running the search for similar images on the rows of a table."""

from dataclasses import replace

import numpy as np

from dl_split.core.columns import Bools, texts
from dl_split.core.table import ImageTable
from dl_split.dataset.model import Dataset
from dl_split.dataset.values import Values
from dl_split.groups.components import with_group_names
from dl_split.groups.links import Links, SimilarLinks, without_distinct
from dl_split.groups.similar.search import find_similar
from dl_split.scan.pictures import Pictures
from dl_split.scan.scanner import NO_PICTURE
from dl_split.sets.definitions import Sets
from dl_split.sets.selector import Selector


def search_links(table: ImageTable, pictures: Pictures, is_new: Bools) -> SimilarLinks:
    """The links that have a new image at one end or both. Of byte copies, the first stands for all."""
    ids, rows = np.unique(pictures.ids, return_index=True)
    rows = rows[ids != NO_PICTURE]
    if len(rows) < 2 or not is_new[rows].any():
        return SimilarLinks.none()
    # In the order of their hashes, so that names and listing order cannot affect the result.
    rows = rows[np.argsort(table.sha256[rows].astype("S16"), kind="stable")]
    searched, options = pictures.take(rows), pictures.scanner.run.options
    measured = searched.measured() if table.measured is None else table.measured[rows]
    sizes = np.stack([measured["width"], measured["height"]], axis=1).astype(np.int64)
    options.progress("Comparing", 0, 0)
    found = find_similar(
        pictures.scanner.signatures(searched.ids), sizes, searched.thumbnails, is_new[rows], options.jobs
    )
    strength = np.asarray(found.strength, np.float64).round(3)
    return SimilarLinks(rows[found.first], rows[found.second], strength, texts(found.transform))


def group_images(dataset: Dataset, sets: Sets, search: bool = True) -> tuple[ImageTable, Links]:
    """The table of a data set that no manifest describes, with its groups and sets filled in; and its links."""
    table, similar = dataset.table, SimilarLinks.none()
    if search and dataset.settings.similar == "on":
        similar = search_links(table, dataset.pictures, np.ones(len(table), bool))
    links = Links.of(table, without_distinct(similar, table, dataset.settings.distinct))
    if search:
        table = with_group_names(table, links.group)
    return replace(table, sets=Selector(Values(table), sets).membership()[0]), links
