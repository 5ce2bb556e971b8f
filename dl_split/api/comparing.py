"""`diff`: what changed between two split folders."""

from typing import Unpack

import numpy as np

from dl_split.api.opening import Opened
from dl_split.api.request import spelled
from dl_split.api.results import Change, DiffResult
from dl_split.api.run import Run
from dl_split.core.config import differences
from dl_split.core.paths import PathLike
from dl_split.core.settings import RunOptions
from dl_split.manifest.matching import match
from dl_split.scan.cache import Cache, with_cache
from dl_split.sets.values import Values


def diff(first: PathLike, second: PathLike, **options: Unpack[RunOptions]) -> DiffResult:
    """Compare two manifests. An image is recognised by its content, so that a rename is not a removal."""
    run = Run.of(options)

    def work(cache: Cache) -> DiffResult:
        old, new = (Opened.at(folder, run, cache).manifest for folder in (first, second))
        before, after = (Values(manifest.table.take(~manifest.missing)) for manifest in (old, new))
        old_row = match(before.table, after.table)
        rows = np.flatnonzero(old_row >= 0)

        def changes(name: str) -> tuple[Change, ...]:
            was, now = before.column(name)[old_row[rows]], after.column(name)[rows]
            differs = was != now
            return tuple(map(Change, after.table.path[rows[differs]], was[differs], now[differs]))

        added, removed = np.flatnonzero(old_row < 0), np.delete(np.arange(len(before.table)), old_row[rows])
        settings = old.record.settings, new.record.settings
        return DiffResult(
            added=tuple(map(Change, after.table.path[added], [""] * len(added), after.column("split")[added])),
            removed=tuple(
                map(Change, before.table.path[removed], before.column("split")[removed], [""] * len(removed))
            ),
            moved=changes("split"),
            relabelled=changes("label"),
            renamed=changes("path"),
            changed=changes("sha256"),
            settings={
                name: (spelled(getattr(settings[0], name)), spelled(getattr(settings[1], name)))
                for name in differences(*settings)
            },
        )

    return with_cache(work)
