"""What the cache knows of the images of a table."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from dl_split.core.columns import Bools, Ints
from dl_split.scan.cache import stored_thumbnails
from dl_split.scan.measured import MEASURED
from dl_split.scan.scanner import NO_PICTURE, Scanner
from dl_split.scan.thumbnail import Thumbnail


class Pictures:
    """Nothing is looked up before it is asked for, since many commands need none of it."""

    def __init__(self, scanner: Scanner, find_ids: Callable[[], Ints]) -> None:
        self.scanner = scanner
        self._find_ids = find_ids

    @classmethod
    def of(cls, scanner: Scanner, ids: Ints) -> Self:
        return cls(scanner, lambda: ids)

    @cached_property
    def ids(self) -> Ints:
        """Each image's id in the cache, or NO_PICTURE."""
        return self._find_ids()

    @property
    def readable(self) -> Bools:
        return np.not_equal(self.ids, NO_PICTURE)

    def take(self, rows: Ints) -> Self:
        """The pictures of some rows. The row -1 has none."""
        return self.of(self.scanner, np.append(self.ids, NO_PICTURE)[rows])

    def measured(self) -> NDArray[np.void]:
        return self._measured

    @cached_property
    def _measured(self) -> NDArray[np.void]:
        scanner, ids = self.scanner, self.ids
        stored = scanner.run.cache.looked_up("measured", ids.tobytes(), lambda: scanner.recall(ids)[1].tobytes())
        return np.frombuffer(stored, MEASURED)

    def thumbnails(self, rows: Ints | Sequence[int]) -> list[Thumbnail]:
        """Of readable images. Any thread may call this."""
        ids = self.ids[np.asarray(rows, np.int64)].tolist()
        return [Thumbnail.from_bytes(stored) for stored in stored_thumbnails(self.scanner.run.cache.file, ids)]
