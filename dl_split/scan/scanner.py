"""Measuring the listed files: from the cache where it can, and by reading them where it must."""

import os
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dl_split.core.columns import Ints, Texts, blank, ints
from dl_split.core.paths import on_disk
from dl_split.scan.batch import Batch, merged, portions, workers_worth_starting
from dl_split.scan.measured import MEASURED, too_many_pixels
from dl_split.scan.run import Run
from dl_split.scan.signature import SIGNATURE_BYTES
from dl_split.scan.spots import SPOT, Spots
from dl_split.scan.walk import Listing
from dl_split.scan.workers import DaskWorkers, LocalWorkers, Workers, abandoned_on_error, run_batches

NO_PICTURE = 0
"""The picture id of a file that could not be read."""


@dataclass(frozen=True, slots=True)
class Scanned:
    """One row for each picture file of a listing."""

    picture: Ints
    """The content's id in the cache."""
    sha256: Texts
    measured: NDArray[np.void]
    problem: Texts
    mask_values: dict[int, tuple[int, ...]]
    """For each picture that looks painted."""
    decoded: int
    """How many contents were not in the cache."""


@dataclass(frozen=True, slots=True)
class Scanner:
    run: Run
    max_pixels: int

    def scan(self, listing: Listing, meanwhile: Callable[[], object] = tuple) -> Scanned:
        """Hash and measure every picture file. `meanwhile` is for this process to do while the workers read."""
        self.run.cache.use(listing.root)
        by_stamp = self._unchanged(listing)
        picture = by_stamp * self.run.trusts_stamps
        problem = blank(len(picture))
        decoded = self._read(listing, picture, problem, meanwhile) if not picture.all() else 0
        if np.any((by_stamp != picture) & (by_stamp != NO_PICTURE)):
            self.run.cache.forget_results()  # They rest on the stamps too.
        sha256, measured, values = self.recall(picture)
        too_large = measured["width"].astype(np.int64) * measured["height"] > self.max_pixels
        for row in np.flatnonzero(too_large):  # Cached under a higher limit; the result may not depend on that.
            problem[row] = too_many_pixels(int(measured["width"][row]) * int(measured["height"][row]))
        picture[too_large], sha256[too_large], measured[too_large] = NO_PICTURE, "", np.zeros((), MEASURED)
        painted = np.flatnonzero((values != "") & (picture != NO_PICTURE)).tolist()
        mask_values = {row: tuple(map(int, values[row].split())) for row in painted}
        return Scanned(picture, sha256, measured, problem, mask_values, decoded)

    def recall(self, picture: Ints) -> tuple[Texts, NDArray[np.void], Texts]:
        """The hash, the measured record and the mask values of each cached picture."""
        ids, row_of = np.unique(picture, return_inverse=True)
        sha256, measured, values = blank(len(ids)), np.zeros(len(ids), MEASURED), blank(len(ids))
        for start in range(0, len(ids), 50_000):
            if rows := list(self.run.cache.pictures(ids[start : start + 50_000].tolist())):
                found, hashes, records, mask_values = zip(*rows, strict=True)
                at = np.searchsorted(ids, found)
                sha256[at], values[at] = hashes, mask_values
                measured[at] = np.frombuffer(b"".join(records), MEASURED)
        return sha256[row_of], measured[row_of], values[row_of]

    def signatures(self, picture: Ints) -> NDArray[np.uint8]:
        """The signatures of distinct cached pictures."""
        order = np.argsort(picture)
        signatures = np.zeros((len(picture), SIGNATURE_BYTES), np.uint8)
        for start in range(0, len(order), 50_000):
            rows = order[start : start + 50_000]
            stored = b"".join(value for _, value in sorted(self.run.cache.signatures(picture[rows].tolist())))
            signatures[rows] = np.frombuffer(stored, np.uint8).reshape(len(rows), -1)
        return signatures

    def spots(self, picture: Ints) -> tuple[Spots, NDArray[np.int32]]:
        """The spots of distinct cached pictures, in their order, and which of them each belongs to."""
        stored, lengths = bytearray(), []
        for start in range(0, len(picture), 10_000):
            ids = picture[start : start + 10_000].tolist()
            found = dict(self.run.cache.spots(ids))
            lengths += [len(found.get(one, b"")) // SPOT.itemsize for one in ids]
            stored += b"".join(found.get(one, b"") for one in ids)
        return np.frombuffer(stored, SPOT), np.repeat(np.arange(len(picture), dtype=np.int32), lengths)

    def _unchanged(self, listing: Listing) -> Ints:
        """The picture id of each file whose stamp the cache knows."""
        known = {(path, stamp): picture for path, stamp, picture in self.run.cache.files(listing.root)}
        if not known:
            return np.full(len(listing.images), NO_PICTURE)
        files = listing.images.items()
        return ints(known.get((os.fsencode(path), stamp), NO_PICTURE) for path, (_, stamp) in files)

    def _read(self, listing: Listing, picture: Ints, problem: Texts, meanwhile: Callable[[], object]) -> int:
        """Fill in `picture` or `problem` for each row that lacks a picture, saving the cache on the way."""
        paths, (sizes, stamps) = list(listing.images), zip(*listing.images.values(), strict=True)
        unread = np.flatnonzero(picture == NO_PICTURE).tolist()
        root, cache_file = str(listing.root), str(self.run.cache.file)
        done = decoded = 0
        jobs = workers_worth_starting(len(unread), sum(sizes[row] for row in unread), self.run.options.jobs)
        scheduler = self.run.options.scheduler
        pool: Workers = DaskWorkers(scheduler) if scheduler else LocalWorkers(self.run.processes, jobs)
        with abandoned_on_error(pool) as workers:
            batches = (
                Batch(
                    rows,
                    [on_disk(root, paths[row]) for row in rows],
                    cache_file,
                    self.max_pixels,
                )
                for rows in portions(unread, sizes, workers.jobs)
            )
            for result in merged(run_batches(workers, batches, meanwhile), len(unread)):
                files = [(paths[row], stamps[row], sha256) for row, sha256 in result.hashes.items()]
                picture[list(result.hashes)] = self.run.cache.store(listing.root, files, result.pictures)
                problem[list(result.problems)] = list(result.problems.values())
                decoded += len(result.pictures)
                done += len(result.hashes) + len(result.problems)
                self.run.options.progress("Reading", done, len(unread))
        return decoded
