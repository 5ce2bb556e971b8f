"""The formats that have one file for each image."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import ClassVar

from dl_split.annotations.model import Annotations, BrokenError, Edit
from dl_split.annotations.pairing import ImageIndex, is_annotation_folder
from dl_split.core.paths import folder_of, stem
from dl_split.core.text_files import CodePage

_SAMPLE = 100
_START_BYTES = 65536


class Sidecars(Annotations):
    extension: ClassVar[str]

    def __init__(self, root: Path, images: ImageIndex, files: Sequence[str], code_page: CodePage) -> None:
        super().__init__(root, code_page)
        self._last = (("", 0), b"")
        candidates = [file for file in files if file.lower().endswith(self.extension)]
        # Captions and camera metadata share their images' stems too.
        if any(self._sample(candidates)):
            self._pair(images, candidates)
        verdicts = list(self._sample(list(self.file_of.values())))
        if verdicts.count(False) > 4 * verdicts.count(True):
            self.file_of.clear()

    @abstractmethod
    def looks_right(self, start: str) -> bool:
        """Whether a file that starts like this is meant to be of this format, be it broken."""

    @abstractmethod
    def rewritten(self, row: int, edit: Edit) -> bytes:
        """The annotation for an export: byte for byte, where nothing has to change. An image that has
        no annotation gets one with no objects."""

    def usual_file(self, image: str) -> str:
        """Where the format's own tools look for an image's annotation. That outranks any likeness of folders."""
        return ""

    def read(self, file: str, limit: int = -1) -> bytes:
        """The last file is remembered, since checking and rewriting it follow one another."""
        if self._last[0] == (file, limit):
            return self._last[1]
        try:
            with open(f"{self.root}/{file}", "rb", buffering=0) as stream:
                self._last = (file, limit), stream.read(limit)
            return self._last[1]
        except OSError as error:
            raise BrokenError(error.strerror or str(error)) from None

    def _sample(self, files: Sequence[str]) -> Iterator[bool]:
        """Whether files from all over the list are of this format. Nearly all may be empty, and those don't count."""
        step = 1 + len(files) // _SAMPLE
        verdicts = (self._is_of_format(file) for start in range(step) for file in files[start::step])
        return islice((verdict for verdict in verdicts if verdict is not None), _SAMPLE)

    def _is_of_format(self, file: str) -> bool | None:
        """None for a file that shows nothing either way."""
        try:
            start = self.read(file, _START_BYTES)
        except BrokenError:
            return None
        # What gives a format away is ASCII, whatever the encoding.
        text = start.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xfe\xff").decode("latin-1")
        return self.looks_right(text) if text.strip() else None

    def _pair(self, images: ImageIndex, files: Sequence[str]) -> None:
        claims: dict[int, tuple[int, bool, str]] = {}
        ambiguous, orphans = set(), set()
        listed = set(files)
        claims |= {
            row: (-1, False, file) for row, path in enumerate(images.paths) if (file := self.usual_file(path)) in listed
        }
        for file in listed - {claim[2] for claim in claims.values()}:
            match = images.find(stem(file), folder_of(file))
            if match.is_ambiguous:
                ambiguous.add(file)
            elif not match.rows:
                orphans.add(file)
            else:
                claim = (match.distance, not is_annotation_folder(folder_of(file)), file)
                claims |= {row: min(claim, claims.get(row, claim)) for row in match.rows}
        self.file_of = {row: claims[row][2] for row in sorted(claims)}
        self.companions = set(self.file_of.values())
        folders = set(map(folder_of, self.companions))
        for file in files:
            if file in self.companions:
                continue
            verdict = self._is_of_format(file)
            if verdict or (verdict is None and folder_of(file) in folders):
                (self.ambiguous if file in ambiguous else self.orphans if file in orphans else self.repeated).append(
                    file
                )
