"""Copies that are named after their source: `rotated_IMG_7` after `IMG_7`, and as Roboflow names them."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from dl_split.core.columns import Texts, blank, texts
from dl_split.core.splits import folders_along
from dl_split.dataset.labels.words import BAD, GOOD
from dl_split.dataset.tokens import FEW, Tokens

_ROBOFLOW = re.compile(r"((?:_(?:jpe?g|png|bmp|tiff?|webp))*)\.rf\.[0-9a-f]{32}", re.IGNORECASE)
_TOKEN = re.compile(r"#|[^\W\d_]+")
_MOST_TEMPLATES = 2000
_MOST_AFFIXES = 40
_MOST_TOKENS = 16

Affix = tuple[str, str]


def roboflow_sources(paths: Texts, with_extension: bool = True) -> Texts:
    """The name that each image had before Roboflow made augmented copies of it, or nothing."""
    if ".rf." not in "".join(paths.tolist()):
        return blank(len(paths))
    pieces = (_ROBOFLOW.split(path.rpartition("/")[2], maxsplit=1) for path in paths.tolist())
    return texts("".join(parts[: 1 + with_extension]) if len(parts) > 1 else "" for parts in pieces)


@dataclass(frozen=True)
class Origins:
    tokens: Tokens
    label: Texts

    def affixes(self, known: Collection[Affix]) -> list[Affix]:
        """What names have before and after another file's whole name, where that holds for most such names."""
        templates, proposed = list(self._rows_of_template), Counter[Affix]()
        for template in templates[:: 1 + len(templates) // _MOST_TEMPLATES] if len(templates) > 1 else ():
            spans = [token.span() for token in _TOKEN.finditer(template)][:_MOST_TOKENS]
            starts, ends = {0, *(span[0] for span in spans)}, {len(template), *(span[1] for span in spans)}
            for start, end in product(sorted(starts), sorted(ends)):
                if 0 < end - start < len(template) and template[start:end] in self._rows_of_template:
                    proposed[template[:start], template[end:]] += len(self._rows_of_template[template])
        support = {
            affix: self._support(affix) for affix, _ in proposed.most_common(_MOST_AFFIXES) if affix not in known
        }
        return sorted((affix for affix in support if support[affix]), key=lambda affix: (-support[affix], affix))

    def sources(self, affixes: Sequence[Affix]) -> list[tuple[str, str]]:
        """For each image, the folder and the stem of its source, or its own."""
        found = list(zip(self.tokens.folders, self.tokens.stems, strict=True))
        source = np.arange(len(found))
        folders, is_near = self.tokens.folders, np.zeros(len(found), bool)
        for affix in reversed(affixes):
            for row, stem in self._stripped(affix):
                if (other := self._source(row, stem, affix)) is not None:
                    # A source in the copy's own folder, or above it, outranks a namesake in another class.
                    is_above = f"{folders[row]}/".startswith(f"{folders[other]}/".lstrip("/"))
                    if is_above or not is_near[row]:
                        source[row], is_near[row] = other, is_above
                elif source[row] == row and stem not in self._rows_of_stem and self.tokens.number.search(stem):
                    found[row] = (folders[row], stem)  # Its source is gone, but its fellows are not.
        while not np.array_equal(source, further := source[source]):
            source = further
        return [found[row] for row in source.tolist()]

    def _support(self, affix: Affix) -> int:
        """How many sources an affix leads to, or 0 if that may be chance."""
        stripped = list(self._stripped(affix))
        sources = [other for row, stem in stripped if (other := self._source(row, stem, affix)) is not None]
        stems = {self.tokens.stems[row] for row in sources}
        if not sources or 2 * len(sources) < len(stripped):
            return 0
        # `dent.png` beside `dent (1).png` to `dent (90).png` is how Windows renames a whole folder.
        is_numbering = "#" in "".join(affix) and not all(map(self.tokens.number.search, stems))
        fewest = FEW if is_numbering else 1 if min(map(len, stems)) > 4 else 2
        return len(stems) if len(stems) >= fewest else 0

    def _stripped(self, affix: Affix) -> Iterator[tuple[int, str]]:
        """The rows that have an affix around the shape of another name, and what it leaves of their stems."""
        number = f"(?:{self.tokens.number.pattern[1:-1]})"
        before, after = (number.join(re.escape(text.replace("\0", "#")) for text in side.split("#")) for side in affix)
        regex = re.compile(f"(?>{before})(.+?){after}", re.DOTALL)
        for template, rows in self._rows_of_template.items():
            inner = template[len(affix[0]) : len(template) - len(affix[1])]
            if template.startswith(affix[0]) and template.endswith(affix[1]) and inner in self._rows_of_template:
                yield from ((row, match[1]) for row in rows if (match := regex.fullmatch(self.tokens.stems[row])))

    def _source(self, row: int, stem: str, affix: Affix) -> int | None:
        folders, namesakes = self.tokens.folders, self._rows_of_stem.get(stem, {})
        for folder in reversed(["", *folders_along(folders[row])]):
            if folder in namesakes:
                return namesakes[folder] if self._may_be_copy(row, namesakes[folder], affix) else None
        # In another branch of the folders, a small number alone is no evidence.
        if not namesakes or (stem.isdecimal() and len(stem.lstrip("0")) < 5):
            return None
        alike = [other for other in namesakes.values() if self.label[other] == self.label[row]]
        other, *more = alike or namesakes.values()
        return other if not more and self._may_be_copy(row, other, affix) else None

    def _may_be_copy(self, row: int, source: int, affix: Affix) -> bool:
        """`not_good_1` is no copy of `good_1`, nor `apple_scab_1` of `scab_1`: the affix is what gives its label."""
        own, other = self.label[row], self.label[source]
        words = {word.casefold() for word in _TOKEN.findall(" ".join(affix))}
        return own == other or not ({own, other} <= {GOOD, BAD, ""} or words & set(_TOKEN.findall(own.casefold())))

    @cached_property
    def _rows_of_template(self) -> dict[str, list[int]]:
        rows = defaultdict(list)
        for row, template in enumerate(self.tokens.templates):
            rows[template].append(row)
        return dict(rows)

    @cached_property
    def _rows_of_stem(self) -> dict[str, dict[str, int]]:
        rows: dict[str, dict[str, int]] = defaultdict(dict)
        for row, (folder, stem) in enumerate(zip(self.tokens.folders, self.tokens.stems, strict=True)):
            rows[stem].setdefault(folder, row)
        return dict(rows)
