"""Paths cut into tokens. The tokens at one position of many paths are a column, whose kind is decided once."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice, zip_longest
from string import ascii_letters, digits
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from dl_split.core.columns import Bools, Ints, any_in_group, ints, least_in_group

MOST_NUMBERS = 10
FEW = 8
"""So many values may be views or conditions. More are numbers of things."""
VIEW = re.compile(r"(?<![a-z])(?:cam(?:era)?|view|top|side|bottom|left|right|front|back)(?![a-z])", re.IGNORECASE)
_UUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
_CHUNK = re.compile(r"(?<![A-Za-z0-9])[A-Za-z0-9]{6,}")
_HEX = re.compile("[0-9a-fA-F]+")
_CLASSES = str.maketrans(dict.fromkeys(ascii_letters, "a") | dict.fromkeys(digits, "0"))
_SAMPLE = 2000

# Dates and times, over the numbers of a name with a space after each.
_YEAR, _MONTH, _DAY = r"(?:19[89]|20[0-4])\d", "(?:0[1-9]|1[0-2])", r"(?:0[1-9]|[12]\d|3[01])"
_SHORT = r"(?:0?[1-9]|[12]\d|3[01]) "
_DATES = rf"{_YEAR} {_SHORT}{_SHORT}|{_SHORT}{_SHORT}{_YEAR} |(?:{_YEAR}{_MONTH}{_DAY}|{_DAY}{_DAY}{_YEAR}) ?"
_SHORT_DATE = rf"[12]\d{_MONTH}{_DAY} ?"
_CLOCK = r"(?:[0-2]?\d [0-5]\d [0-5]\d|[0-2]\d[0-5]\d[0-5]\d\d*) "
_MOMENT = re.compile(rf"(?:{_DATES}|{_SHORT_DATE}|\d\d \d\d \d\d ){_CLOCK}")
_LONG_DATE = re.compile(rf"(?:{_DATES})(?<= )")
_ANY_DATE = re.compile(rf"(?:{_DATES}|{_SHORT_DATE})(?<= )|{_YEAR}(?:{_MONTH})? ")


class Column(NamedTuple):
    """Each path's token at one position, as an index into `values`. A path that has none has the empty text."""

    codes: Ints
    values: list[str]

    @classmethod
    def of(cls, cells: Iterable[str]) -> Column:
        index: dict[str, int] = {}
        return cls(ints([index.setdefault(cell, len(index)) for cell in cells]), list(index))

    def among(self, rows: Ints) -> list[str]:
        """The distinct values of some rows."""
        return [self.values[code] for code in np.flatnonzero(np.bincount(self.codes[rows])).tolist()]

    def each(self, function: Callable[[str], Any], rows: Ints) -> NDArray[Any]:
        """`function` of the value in each of some rows."""
        used, code = np.unique(self.codes[rows], return_inverse=True)
        return np.array([function(self.values[one]) for one in used.tolist()])[code]


@dataclass(frozen=True)
class Tokens:
    """Paths without their extension."""

    folders: Sequence[str]
    stems: Sequence[str]
    hashes: str
    """A regular expression for the random ids in them, or nothing."""

    @classmethod
    def of(cls, paths: Sequence[str]) -> Self:
        folders, _, names = zip(*(path.rpartition("/") for path in paths), strict=True) if paths else ((), (), ())
        stems = [name.rpartition(".")[0] for name in names]
        return cls(
            folders, stems, _hashes([*stems[:: 1 + len(stems) // _SAMPLE], *islice(dict.fromkeys(folders), _SAMPLE)])
        )

    def take(self, rows: Ints) -> Self:
        chosen = rows.tolist()
        return replace(self, folders=[self.folders[at] for at in chosen], stems=[self.stems[at] for at in chosen])

    @cached_property
    def number(self) -> re.Pattern[str]:
        """A hash counts as one number."""
        return re.compile(f"({self.hashes}|\\d+)" if self.hashes else r"(\d+)")

    @cached_property
    def templates(self) -> list[str]:
        """Each stem with `#` for its numbers."""
        return self.number.sub("#", "/".join(self.stems).replace("#", "\0")).split("/")

    @cached_property
    def worded(self) -> Sequence[str]:
        """The stems without their hashes, in which letters fall together by chance."""
        return re.sub(self.hashes, " ", "/".join(self.stems)).split("/") if self.hashes else self.stems

    @cached_property
    def in_name(self) -> list[Column]:
        """Text, number, text and so on: the columns of the stems."""
        cut = self.number.split
        return list(map(Column.of, zip_longest(*[cut(stem, MOST_NUMBERS) for stem in self.stems], fillvalue="")))

    @cached_property
    def folder(self) -> Column:
        return Column.of(self.folders)

    @cached_property
    def stem(self) -> Column:
        return Column.of(self.stems)

    @cached_property
    def levels(self) -> list[Column]:
        """The columns of the folders, from the top."""
        levels = zip_longest(*(folder.split("/") if folder else [] for folder in self.folder.values), fillvalue="")
        return [Column(level.codes[self.folder.codes], level.values) for level in map(Column.of, levels)]

    def time_at(self, position: int, rows: Ints) -> tuple[int, bool]:
        """How many numbers from a position on spell a time in all these rows, and whether it is exact to a second."""
        sample, numbers = rows[:: 1 + len(rows) // 200], self.in_name[position::2][:6]
        spelled = {"".join(f"{one.values[one.codes[row]]} " for one in numbers) for row in sample.tolist()}
        # Six digits are a day, and four a year, only by their looks. After letters, or in a row, they are a serial.
        is_tagged = any(text[-1:].isalpha() for text in self.in_name[position - 1].among(sample))
        first = numbers[0].among(rows)
        is_serial = is_tagged or (len(first[0]) == 4 and len(first) > FEW)
        for form in (_MOMENT, _LONG_DATE if is_serial else _ANY_DATE):
            if all(matches := [form.match(text) for text in spelled]):
                return min(match[0].count(" ") for match in matches if match), form is _MOMENT
        return 0, False


def _hashes(names: Sequence[str]) -> str:
    """Chunks of one length are hashes if letters and digits fall in them at random. Then all of that length are."""
    text = "/".join(names)
    forms = [_UUID] if re.search(_UUID, text) else []
    by_length = defaultdict(set)
    for chunk in _CHUNK.findall(re.sub(_UUID, "", text)):
        by_length[len(chunk)].add(chunk)
    for length, chunks in sorted(by_length.items()):
        mixed = [chunk for chunk in chunks if len(re.findall("a0|0(?=a)", chunk.translate(_CLASSES))) >= 3]
        is_hex = all(map(_HEX.fullmatch, mixed))
        is_random = len({one.translate(_CLASSES) for one in mixed}) >= 4 and len({one[0] for one in mixed}) >= 4
        if is_random or (mixed and is_hex and length >= 16):
            forms.append(f"[0-9a-fA-F]{{{length}}}" if is_hex else f"(?=[A-Za-z]*[0-9])[A-Za-z0-9]{{{length}}}")
    return f"(?<![A-Za-z0-9])(?:{'|'.join(forms)})(?![A-Za-z0-9])" if forms else ""


def joined(*codes: Ints) -> Ints:
    """One code, counted from 0, for each combination of these."""
    together = np.zeros(len(codes[0]), np.int64)
    for one in codes:
        together = together * (int(one.max(initial=0)) + 1) + one
        if together.max(initial=0) > 2**40 or one is codes[-1]:
            together = np.unique(together, return_inverse=True)[1]
    return together


def distinct(*codes: Ints) -> int:
    return int(joined(*codes).max(initial=-1)) + 1


def spanning(family: Ints, other: Ints) -> Bools:
    """For each row, whether its family has several values of `other`."""
    return any_in_group(other != least_in_group(other, family, np.ones(len(family), bool), 0), family)


def stride_of(values: Sequence[str]) -> int:
    """The step in which numbers come: 12 for every twelfth frame."""
    numbers = [int(value) for value in values if value.isdecimal()]
    return math.gcd(*(number - numbers[0] for number in numbers)) or 1


def are_serials(values: Sequence[str], repeats: float) -> bool:
    """Whether numbers name things, so that the same number means the same thing wherever it stands.

    A counter starts at 0 or 1, in every folder anew. Numbers that are drawn at random meet by chance. Serials are
    neither: `repeats`, the chance that two paths have the same, is far above what their range would give.
    """
    if not all(map(str.isdecimal, values)):
        return True
    numbers = list(map(int, values))
    return min(numbers) > 1 and repeats * (max(numbers) // stride_of(values) + 1) >= 3


def chance_of_repeat(codes: Ints) -> float:
    sizes = np.bincount(codes)
    return float(sizes @ (sizes - 1) / max(len(codes) * (len(codes) - 1), 1))
