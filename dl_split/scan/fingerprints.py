"""A few letters by which a picture is known again after it was converted, resized or re-saved, with no cache.

A fingerprint is the picture's size, and its signature in two bits for each coefficient.
"""

import base64
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, product

import numpy as np
from numpy.typing import NDArray

from dl_split.core.columns import ints
from dl_split.scan.scanner import Scanner
from dl_split.scan.signature import FREQUENCIES, SIGNATURE_BYTES, VIEWS

KEY_LENGTH = 16
"""So many digits of a hash name a content."""
_KEY = f"S{KEY_LENGTH}"
_LINE = re.compile(rb"^([0-9a-f]{%d},\d+x\d+:[\w-]*)\r?$" % KEY_LENGTH, re.MULTILINE)
_FEW = 10
_AT_ONCE = 20_000
_HEADER = b"content,fingerprint"
_SHIFTS = np.array([6, 4, 2, 0], np.uint8)
_LETTERS = SIGNATURE_BYTES // 3


@dataclass(frozen=True)
class Fingerprints:
    """Those that were recorded. Others come from the cache."""

    scanner: Scanner
    recorded: bytes = b""

    def of(self, hashes: Sequence[str]) -> list[str]:
        """Nothing for a content that was never seen."""
        known = self._known if len(hashes) > _FEW or "_known" in vars(self) else self._looked_up(hashes)
        known |= self._from_cache(sorted({one for one in hashes if one[:KEY_LENGTH] not in known}))
        return [known.get(one[:KEY_LENGTH], "") for one in hashes]

    def to_bytes(self, hashes: Sequence[str]) -> bytes:
        """The recorded lines that are still needed are passed on as they are."""
        lines = _LINE.findall(self.recorded)
        needs = np.array(hashes, _KEY)
        # Of equal keys, a recorded one comes first.
        keys, first, key_of = np.unique(np.append(np.array(lines, _KEY), needs), return_index=True, return_inverse=True)
        first = first[np.bincount(key_of[len(lines) :], minlength=len(keys)) > 0]
        lacking = [hashes[at - len(lines)] for at in np.sort(first[first >= len(lines)]).tolist()]
        lines = [lines[at] for at in first[first < len(lines)].tolist()]
        for start in range(0, len(lacking), _AT_ONCE):
            made = self._from_cache(lacking[start : start + _AT_ONCE])
            lines += (f"{key},{print_}".encode() for key, print_ in made.items())
        return b"\n".join([_HEADER, *sorted(lines), b""])

    def _from_cache(self, hashes: Sequence[str]) -> dict[str, str]:
        if not (ids := self.scanner.run.cache.ids(hashes)):
            return {}
        pictures = ints(ids.values())
        made = _spelled(self.scanner.signatures(pictures), self.scanner.recall(pictures)[1])
        return dict(zip((one[:KEY_LENGTH] for one in ids), made, strict=True))

    def _looked_up(self, hashes: Sequence[str]) -> dict[str, str]:
        starts = (self.recorded.find(f"\n{one[:KEY_LENGTH]},".encode()) for one in hashes)
        lines = b"\n".join(self.recorded[start + 1 : start + 200].partition(b"\n")[0] for start in starts if start >= 0)
        return _parsed(lines)

    @cached_property
    def _known(self) -> dict[str, str]:
        return _parsed(self.recorded)


def _parsed(data: bytes) -> dict[str, str]:
    """Damaged lines, and the marks of a merge, are passed over."""
    return {line[:KEY_LENGTH]: line[KEY_LENGTH + 1 :] for line in map(bytes.decode, _LINE.findall(data))}


def _spelled(signatures: NDArray[np.uint8], measured: NDArray[np.void]) -> list[str]:
    spelled = []
    for start in range(0, len(signatures), _AT_ONCE):
        values = signatures[start : start + _AT_ONCE].view(np.int8).reshape(-1, VIEWS, FREQUENCIES**2).astype(np.int32)
        is_large = values**2 * FREQUENCIES**2 >= np.sum(values**2, axis=2, keepdims=True)
        levels = np.where(values >= 0, 2 + is_large, 1 - is_large).astype(np.uint8).reshape(len(values), -1, 4)
        text = base64.urlsafe_b64encode(np.bitwise_or.reduce(levels << _SHIFTS, axis=2).tobytes()).decode()
        has_detail = np.asarray(values.any(axis=(1, 2))).tolist()
        spelled += [text[at * _LETTERS : (at + 1) * _LETTERS] * keep for at, keep in enumerate(has_detail)]
    sizes = zip(measured["width"].tolist(), measured["height"].tolist(), spelled, strict=True)
    return [f"{width}x{height}:{letters}" for width, height, letters in sizes]


def size_in(fingerprint: str) -> str:
    return fingerprint.partition(":")[0]


def vectors_of(fingerprints: Sequence[str]) -> NDArray[np.float32]:
    """Whole numbers, so that their products are exact. All zero for a flat picture, and for no fingerprint."""
    letters = [one.partition(":")[2] for one in fingerprints]
    has_one = np.array([len(one) == _LETTERS for one in letters], bool)
    packed = np.frombuffer(base64.urlsafe_b64decode("".join(compress(letters, has_one))), np.uint8)
    vectors = np.zeros((len(letters), SIGNATURE_BYTES), np.float32)
    vectors[has_one] = ((packed[:, None] >> _SHIFTS & 3).astype(np.float32) * 2 - 3).reshape(-1, SIGNATURE_BYTES)
    return vectors


def turned(vectors: NDArray[np.float32]) -> Iterator[NDArray[np.float32]]:
    """The vectors of the same pictures in each of the eight ways to flip them and turn them by a quarter."""
    grids, odd = vectors.reshape(-1, VIEWS, FREQUENCIES, FREQUENCIES), (-1.0) ** np.arange(FREQUENCIES)
    for grid, down, across in product((grids, grids.swapaxes(2, 3)), (0, 1), (0, 1)):
        yield (grid * odd[:, None] ** down * odd**across).reshape(len(vectors), -1).astype(np.float32)
