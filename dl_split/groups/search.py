"""Running the search for similar images on the rows of a table."""

import numpy as np

from dl_split.core.columns import Bools, Ints, texts
from dl_split.core.table import ImageTable
from dl_split.groups.links import SimilarLinks
from dl_split.scan.scanner import NO_PICTURE, Scanner, ThumbnailLoader


def search_links(table: ImageTable, picture: Ints, is_new: Bools, scanner: Scanner) -> SimilarLinks:
    """The links that have a new image at one end or both. Of byte copies, the first stands for all."""
    ids, rows = np.unique(picture, return_index=True)
    rows = rows[ids != NO_PICTURE]
    if len(rows) < 2 or not is_new[rows].any():
        return SimilarLinks.none()
    from dl_split.groups.similar import find_similar

    # In the order of their hashes, so that names and listing order cannot affect the result.
    rows = rows[np.argsort(table.sha256[rows].astype("S16"), kind="stable")]
    assert table.measured is not None
    sizes = np.stack([table.measured["width"][rows], table.measured["height"][rows]], axis=1).astype(np.int64)
    scanner.progress("Comparing", 0, 0)
    loader = ThumbnailLoader(scanner.cache.file, picture[rows])
    found = find_similar(scanner.signatures(picture[rows]), sizes, loader, is_new[rows], scanner.jobs)
    strength = np.asarray(found.strength, np.float64).round(3)
    return SimilarLinks(rows[found.first], rows[found.second], strength, texts(found.transform))
