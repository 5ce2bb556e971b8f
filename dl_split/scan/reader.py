"""The work done for each file: read it once, hash it and, if its content is new, measure it."""

import hashlib
import os

import numpy as np

from dl_split.scan.batch import SHARED_PIXELS, Batch, BatchResult
from dl_split.scan.blur import keep_freed_memory
from dl_split.scan.cache import CachedPicture, known_contents
from dl_split.scan.decode import Picture, TooManyPixelsError, UnreadableError, decode
from dl_split.scan.measured import MEASURED
from dl_split.scan.properties import measure
from dl_split.scan.signature import signatures
from dl_split.scan.spots import find_spots


def read_batch(batch: Batch) -> BatchResult:
    keep_freed_memory()
    result, contents = BatchResult(), {}
    for row, file in zip(batch.rows, batch.files, strict=True):
        try:
            contents[row] = _read(file, batch.max_pixels)
            result.hashes[row] = hashlib.sha256(contents[row]).hexdigest()
        except (OSError, UnreadableError) as error:
            result.problems[row] = getattr(error, "strerror", None) or str(error)

    known = known_contents(batch.cache_file, list(result.hashes.values()))
    limit = batch.max_pixels if batch.alone else min(batch.max_pixels, SHARED_PIXELS)
    pictures: dict[str, Picture] = {}
    for row in batch.rows:
        sha256 = result.hashes.get(row)
        if sha256 is None or sha256 in known or sha256 in pictures:
            continue
        try:
            pictures[sha256] = decode(contents.pop(row), limit)
        except UnreadableError as error:
            del result.hashes[row]
            if isinstance(error, TooManyPixelsError) and limit < batch.max_pixels:
                result.too_large_to_share.append(row)
            else:
                result.problems[row] = str(error)
    result.pictures = _for_the_cache(pictures) if pictures else []
    return result


def _read(file: str, max_pixels: int) -> bytes:
    with open(file, "rb", buffering=0) as stream:
        # No picture within the limit needs more than four 16-bit channels and some metadata.
        if os.fstat(stream.fileno()).st_size > 8 * max_pixels + 2**26:
            raise UnreadableError("the file is larger than --max-pixels allows")
        return stream.readall()


def _for_the_cache(by_hash: dict[str, Picture]) -> list[CachedPicture]:
    pictures = list(by_hash.values())
    thumbnails = [picture.thumbnail for picture in pictures]
    all_spots, is_painted = find_spots([one.grey for one in thumbnails], [one.width / one.height for one in pictures])
    measured, columns = np.zeros(len(pictures), MEASURED), {**measure(pictures), "is_painted": is_painted}
    for name, _ in MEASURED:
        measured[name] = columns[name] if name in columns else [getattr(p, name) for p in pictures]
    return [
        CachedPicture(
            sha256,
            record.tobytes(),
            " ".join(map(str, picture.mask_values)),
            signature.tobytes(),
            spots.tobytes(),
            picture.thumbnail.to_bytes(),
        )
        for (sha256, picture), record, signature, spots in zip(
            by_hash.items(), measured, signatures(thumbnails), all_spots, strict=True
        )
    ]
