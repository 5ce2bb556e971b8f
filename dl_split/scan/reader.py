"""The work done for each file: read it once, hash it and, if its content is new, measure it."""

import hashlib
import os

import numpy as np

from dl_split.scan.batch import Batch, BatchResult
from dl_split.scan.cache import CachedPicture, known_content
from dl_split.scan.decode import Picture, TooManyPixelsError, UnreadableError, decode
from dl_split.scan.measured import MEASURED, PROPERTIES
from dl_split.scan.properties import measure
from dl_split.scan.signature import signatures

SHARED_PIXELS = 64_000_000
"""Larger images are read one at a time, so that memory does not grow with the number of workers."""


def read_batch(batch: Batch) -> BatchResult:
    result = BatchResult()
    pictures: dict[str, Picture] = {}
    limit = batch.max_pixels if batch.alone else min(batch.max_pixels, SHARED_PIXELS)
    with known_content(batch.cache_file) as is_known:
        for row, file, may_be_mask in zip(batch.rows, batch.files, batch.may_be_mask, strict=True):
            try:
                data = _read(file, batch.max_pixels)
                sha256 = hashlib.sha256(data).hexdigest()
                if (may_be_mask or sha256 not in pictures) and not is_known(sha256, may_be_mask):
                    pictures[sha256] = decode(data, limit, may_be_mask)
                result.hashes[row] = sha256
            except OSError as error:
                result.problems[row] = error.strerror or str(error)
            except UnreadableError as error:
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
    measured = np.zeros(len(pictures), MEASURED)
    properties = measure(pictures)
    for name in MEASURED.names or ():
        measured[name] = properties[name] if name in PROPERTIES else [getattr(p, name) for p in pictures]
    thumbnails = [picture.thumbnail for picture in pictures]
    return [
        CachedPicture(
            sha256,
            record.tobytes(),
            None if picture.mask_values is None else " ".join(map(str, picture.mask_values)),
            signature.tobytes(),
            picture.thumbnail.to_bytes(),
        )
        for (sha256, picture), record, signature in zip(by_hash.items(), measured, signatures(thumbnails), strict=True)
    ]
