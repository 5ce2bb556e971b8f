"""What differs between two states of some images."""

from itertools import repeat

import numpy as np

from dl_split.core.columns import Ints
from dl_split.core.summaries import Change
from dl_split.dataset.identity import recognise
from dl_split.dataset.values import Values
from dl_split.manifest.model import Manifest
from dl_split.scan.fingerprints import Fingerprints
from dl_split.scan.scanner import Scanner


def changes_in(column: str, before: Values, after: Values, rows: Ints, old_rows: Ints) -> tuple[Change, ...]:
    """Where a column differs between these rows of `after` and the same images' rows of `before`."""
    was, now = before.column(column)[old_rows], after.column(column)[rows]
    differs = was != now
    return tuple(map(Change, after.table.path[rows[differs]], was[differs], now[differs], strict=True))


def image_differences(old: Manifest, new: Manifest, scanner: Scanner) -> dict[str, tuple[Change, ...]]:
    """By their kind. An image is recognised by its content, so that a rename is not a removal."""
    before, after = (Values(manifest.table.take(~manifest.missing)) for manifest in (old, new))
    old_row = recognise(before.table, after.table, Fingerprints(scanner, old.fingerprints + new.fingerprints).of).same
    kept, added = np.flatnonzero(old_row >= 0), np.flatnonzero(old_row < 0)
    removed = np.delete(np.arange(len(before.table)), old_row[kept])
    columns = {"moved": "split", "relabelled": "label", "renamed": "path", "changed": "sha256"}
    return {
        "added": tuple(map(Change, after.table.path[added], repeat(""), after.column("split")[added])),
        "removed": tuple(map(Change, before.table.path[removed], before.column("split")[removed], repeat(""))),
        **{kind: changes_in(column, before, after, kept, old_row[kept]) for kind, column in columns.items()},
    }
