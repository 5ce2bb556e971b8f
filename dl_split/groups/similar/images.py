"""The images of a search, as the workers get them."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from dl_split.core.columns import Bools, Ints, Texts
from dl_split.core.paths import on_disk
from dl_split.scan.cache import stored_thumbnails
from dl_split.scan.close_up import Regions
from dl_split.scan.decode import full_grey
from dl_split.scan.thumbnail import Thumbnail


@dataclass(frozen=True, slots=True)
class Images:
    cache_file: Path
    ids: Ints
    sizes: Ints
    """Each one's width and height."""
    is_painted: Bools
    """Whether it has much black paint, or bars."""
    root: str
    paths: Texts
    corners: Ints | None = None
    regions: Regions | None = None
    """Only close-ups have these two: the pixel of its file at which each begins, and what it shows."""

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def are_close_ups(self) -> bool:
        return self.corners is not None

    def take(self, rows: NDArray[np.integer] | slice) -> Self:
        some = replace(
            self, ids=self.ids[rows], sizes=self.sizes[rows], is_painted=self.is_painted[rows], paths=self.paths[rows]
        )
        if self.corners is None or self.regions is None:
            return some
        return replace(some, corners=self.corners[rows], regions=self.regions[rows])

    def file(self, row: int) -> str:
        return on_disk(self.root, self.paths[row])

    def greys(self) -> list[NDArray[np.uint8]]:
        return [thumbnail.grey for thumbnail in self._thumbnails(self.ids)]

    def thumbnails_with(self, others: Self) -> tuple[list[Thumbnail], list[Thumbnail]]:
        """Those of both, for the price of one visit to the cache."""
        both = self._thumbnails(np.append(self.ids, others.ids))
        return both[: len(self)], both[len(self) :]

    def _thumbnails(self, ids: Ints) -> list[Thumbnail]:
        return list(map(Thumbnail.from_bytes, stored_thumbnails(self.cache_file, ids.tolist())))

    def full_grey(self, row: int) -> Image.Image:
        image = full_grey(Path(self.file(row)).read_bytes())
        if self.corners is None:
            return image
        (left, top), (width, height) = self.corners[row].tolist(), self.sizes[row].tolist()
        return image.crop((left, top, left + width, top + height))
