"""What goes to a worker and what comes back."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from dl_split.scan.cache import CachedPicture

SHARED_PIXELS = 64_000_000
"""Larger images are read one at a time, so that memory does not grow with the number of workers."""
_FEWEST_FILES, _MOST_FILES = 8, 512
_MOST_BYTES = 16_000_000
_MOST_UNSAVED = 10_000


class Batch(NamedTuple):
    """Files for one worker, numbered by the caller's rows."""

    rows: list[int]
    files: list[str]
    cache_file: str
    max_pixels: int
    alone: bool = False

    def only(self, rows: list[int]) -> Batch:
        """Some of these files, to be read while nothing else is."""
        return self._replace(rows=rows, files=[self.files[self.rows.index(row)] for row in rows], alone=True)


@dataclass(slots=True)
class BatchResult:
    hashes: dict[int, str] = field(default_factory=dict)
    problems: dict[int, str] = field(default_factory=dict)
    too_large_to_share: list[int] = field(default_factory=list)
    pictures: list[CachedPicture] = field(default_factory=list)
    """Only the contents that the cache lacked."""


def portions(rows: Sequence[int], sizes: Sequence[int], jobs: int) -> Iterator[list[int]]:
    """Rows in portions large enough to be worth sending, and ever smaller, so that all workers finish together."""
    portion: list[int] = []
    portion_bytes = 0
    for done, row in enumerate(rows):
        portion.append(row)
        portion_bytes += sizes[row]
        if (
            len(portion) >= min(_MOST_FILES, max(_FEWEST_FILES, (len(rows) - done) / (2 * jobs)))
            or portion_bytes >= _MOST_BYTES
        ):
            yield portion
            portion, portion_bytes = [], 0
    if portion:
        yield portion


def workers_worth_starting(files: int, size: int, jobs: int) -> int:
    """A worker takes about as long to start as to read a hundred small files."""
    return min(jobs, 1 + files // 100 + size // _MOST_BYTES)


def merged(results: Iterable[BatchResult], files: int) -> Iterator[BatchResult]:
    """Results in ever larger lots. A write to the cache costs more as it grows; a crash loses little.

    The last lots are small again, since the workers are idle while the very last is written.
    """
    lot, done = BatchResult(), 0
    for result in results:
        lot.hashes |= result.hashes
        lot.problems |= result.problems
        lot.pictures += result.pictures
        done += len(result.hashes)
        if len(lot.hashes) >= min(done / 4, 200 + done / 50, _MOST_UNSAVED, files - done):
            yield lot
            lot = BatchResult()
    yield lot
