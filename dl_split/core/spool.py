"""Texts that wait in a temporary file, once there are too many for memory."""

from array import array
from collections.abc import Iterable, Iterator
from tempfile import SpooledTemporaryFile
from weakref import finalize

_IN_MEMORY = 2**25
_PIECE = 2**22


class Spool:
    """Texts by their numbers."""

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115
        self._starts = array("q", [0])
        finalize(self, self._file.close)

    def add(self, pieces: Iterable[bytes]) -> int:
        self._file.seek(self._starts[-1])
        self._starts.append(self._starts[-1] + sum(map(self._file.write, pieces)))
        return len(self._starts) - 2

    def size(self, number: int) -> int:
        return self._starts[number + 1] - self._starts[number]

    def read(self, number: int) -> bytes:
        self._file.seek(self._starts[number])
        return self._file.read(self.size(number))

    def pieces(self, number: int) -> Iterator[bytes]:
        end = self._starts[number + 1]
        for start in range(self._starts[number], end, _PIECE):
            self._file.seek(start)
            yield self._file.read(min(_PIECE, end - start))
