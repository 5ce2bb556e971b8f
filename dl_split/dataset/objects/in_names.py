"""Candidates for the object id among the numbers of file names.

Names have one shape as far as their separators agree. Each number of a shape is a candidate: a serial by itself,
and a counter together with whatever it starts anew in.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np

from dl_split.core.columns import Bools, Ints, least_in_group, rows_by_code
from dl_split.core.phrases import ordinal
from dl_split.dataset.labels.words import VerdictWords
from dl_split.dataset.objects.candidate import Belief, Candidate, recur
from dl_split.dataset.tokens import (
    FEW,
    VIEW,
    Column,
    Tokens,
    are_serials,
    chance_of_repeat,
    distinct,
    joined,
    spanning,
    stride_of,
)

_LETTER, _TEXT = r"[^\W\d_]", r"[^\d/]*"
_LAST_WORD = re.compile(rf"[A-Z]?[a-z]*$|[A-Z]+$|{_LETTER}+$")
_LONG_DATE = re.compile(r"(?:19|20)\d\d[01]\d[0-3]\d\d*")
_YEAR, _MONTH_OR_DAY = re.compile(r"(?:19|20)\d\d"), re.compile(r"[0-3]?\d")
_NO_DATE = r"(?!(?:19|20)\d\d\D?[01]\d\D?[0-3]\d)"
_VIEW_NUMBER = re.compile(r"(?:cam(?:era)?|view)[-_ ]?$", re.IGNORECASE)
_LEADING_WORDS = re.compile(r"(?:^|/)([^\d/]*[^\W\d_])(?:[-_ .(]*\d[^/]*|[-_ .][^\W\d_]+)$")
_FEWEST_NAMES = 4
_MOST_TAGS = 1000


class _Part(NamedTuple):
    """What stands before a number: one position of the name, or those that spell one time."""

    positions: range
    is_time: bool = False


@dataclass(frozen=True)
class NameSearch:
    tokens: Tokens
    label: Ints
    """From 1, or 0 for none."""
    words: VerdictWords
    view_folders: Collection[str]
    _dated: dict[int, Ints] = field(default_factory=dict)

    def candidates(self, rows: Ints) -> Iterator[Candidate]:
        yield from self._from(rows, 1, ())
        yield from self._leading_words(rows)
        tagged: dict[str, list[tuple[Ints, int]]] = defaultdict(list)
        for at, column in list(enumerate(self.tokens.in_name))[1::2]:
            text, own = self.tokens.in_name[at - 1], rows[column.each(str.isdecimal, rows)]
            if len(own) and len(text.values) <= _MOST_TAGS:
                tags = Column.of(map(_last_word, text.values))
                for positions in rows_by_code(codes := tags.codes[text.codes[own]]):
                    code: int = codes[positions[0]]
                    tagged[tags.values[code]].append((own[positions], at))
        for tag, places in tagged.items():
            if len(tag) > 1 and len(places) > 1 and not self.words.within(tag):
                yield from self._across_shapes(tag, places)

    def _from(self, rows: Ints, at: int, before: tuple[_Part, ...]) -> Iterator[Candidate]:
        """The candidates from the position `at` on, in rows that have one shape so far."""
        columns = self.tokens.in_name
        if at >= len(columns) or len(rows := rows[columns[at].each(bool, rows)]) < _FEWEST_NAMES:
            return
        shape = columns[at - 1].each(lambda text: ord(_joint(text, at == 1) or "\0"), rows) * 3
        shape += self._date_form(at)[rows]
        for alike in (rows[positions] for positions in rows_by_code(shape)):
            if len(alike) < _FEWEST_NAMES:
                continue
            head = (*before, _Part(range(at - 1, at)))
            numbers, is_moment = self.tokens.time_at(at, alike)
            own = _Part(range(at, at + max(1, 2 * numbers - 1)), is_time=numbers > 0)
            if is_moment:
                yield from self._moment(alike, own)
            elif not numbers and not self._numbers_views(alike, at):
                yield from self._number(alike, at, head)
            yield from self._from(alike, own.positions.stop + 1, (*head, own))

    def _date_form(self, at: int) -> Ints:
        """For each row, whether a date plainly starts at a position: 1 for 20240301, 2 for 2024-03-01, or else 0."""
        number, *later = self.tokens.in_name[at::2][:3]

        def fits(column: Column, form: re.Pattern[str]) -> Bools:
            return np.array([bool(form.fullmatch(value)) for value in column.values])[column.codes]

        if at not in self._dated:
            is_year = fits(number, _YEAR) if len(later) == 2 else np.zeros(len(number.codes), bool)
            for column in later if is_year.any() else ():
                is_year &= fits(column, _MONTH_OR_DAY)
            self._dated[at] = fits(number, _LONG_DATE) + 2 * is_year
        return self._dated[at]

    def _moment(self, rows: Ints, moment: _Part) -> Iterator[Candidate]:
        """A day is no object, but the second in which several cameras fired is."""
        family = self._codes(rows, moment.positions)
        if self._repeats(rows, family, moment.positions.stop):
            regex = self._regex(rows, moment.positions.stop, set(moment.positions))
            what = f"the time in {self._example(rows, family)}"
            yield Candidate(rows, family, Belief.LIKELY, what, regex, values=distinct(family))

    def _number(self, rows: Ints, at: int, before: Sequence[_Part]) -> Iterator[Candidate]:
        values, own = self.tokens.in_name[at].among(rows), self._codes(rows, [at])
        if not 1 < len(values) < len(rows):
            return
        tail = self._codes(rows, range(at + 1, len(self.tokens.in_name)))

        def candidate(family: Ints, belief: Belief, regex: str, is_serial: bool = False) -> Candidate:
            what = f"the {ordinal((at + 1) // 2)} number of names such as {self._example(rows, family)}"
            has_views = recur(family, tail)
            return Candidate(
                rows, family, belief, what, regex, values=len(values), is_serial=is_serial, has_views=has_views
            )

        if are_serials(values, chance_of_repeat(own)) and self._may_stand_alone(rows, at, values, before):
            if self._repeats(rows, own, at + 1, by_label=False):
                tag = self._tag(rows, at) if all(map(str.isdecimal, values)) else ""
                is_first = tag and not any(tag in self._tags(rows, other) for other in range(1, at, 2))
                yield candidate(
                    own, Belief.LIKELY, _tag_regex(tag) if is_first else self._regex(rows, at + 1, {at}), True
                )
            return
        # A counter means something only among names that follow a scheme.
        if len(np.unique(self._template.codes[rows])) > max(FEW * distinct(self.label[rows]), len(rows) // FEW):
            return
        levels, kept, restarting = self._scope(rows, at, before, own, tail)
        folders = [level.codes[rows] for level, is_kept in zip(self.tokens.levels, levels, strict=True) if is_kept]
        family = joined(*folders, self._codes(rows, sorted(kept)))
        if self._repeats(rows, family, at + 1):
            found = candidate(family, Belief.LIKELY, self._regex(rows, at + 1, kept, levels))
            yield found if found.has_views or len(values) > FEW else replace(found, belief=Belief.POSSIBLE)
        # What a counter starts anew in may be a view instead, if each number has its full share of them.
        if restarting and self._repeats(rows, own, at + 1):
            sizes = np.bincount(own)
            is_even = np.mean(sizes == np.median(sizes)) >= 0.9 and 1 < np.median(sizes) <= FEW < len(values)
            yield candidate(own, Belief.PLAUSIBLE if is_even else Belief.POSSIBLE, self._regex(rows, at + 1, {at}))

    def _may_stand_alone(self, rows: Ints, at: int, values: list[str], before: Sequence[_Part]) -> bool:
        """After another number, a sparse one is more often a size, an angle or a place than a serial."""
        earlier = [part.positions[0] for part in before if not part.is_time and part.positions[0] % 2]
        most = max((len(self.tokens.in_name[position].among(rows)) for position in earlier), default=1)
        is_long = min(map(len, values)) >= 5 or bool(self._tag(rows, at))
        return most == 1 or (stride_of(values) == 1 and (len(values) > most or (is_long and len(values) > FEW)))

    def _scope(
        self, rows: Ints, at: int, before: Sequence[_Part], own: Ints, tail: Ints
    ) -> tuple[list[bool | None], set[int], bool]:
        """What a counter's id takes in: for each level of folders whether it does, or None if that makes no
        difference; the positions of the name; and whether the counter starts anew in one of those."""
        numbers = self.tokens.in_name[at].each(lambda value: int(value[-12:]) if value.isdecimal() else 0, rows)
        is_view = [set(level.among(rows)) <= {*self.view_folders, ""} for level in self.tokens.levels]
        is_view += [self._are_views(rows, part) for part in before]
        columns = [level.codes[rows] for level in self.tokens.levels] + [
            self._codes(rows, one.positions) for one in before
        ]
        verdicts: list[bool | None] = [None] * len(columns)
        scope = {place for place, column in enumerate(columns) if np.ptp(column)}
        for place in sorted(scope, key=lambda place: (not is_view[place], place)):
            others = [columns[other] for other in scope - {place}]
            verdicts[place] = False if is_view[place] else _restarts(numbers, own, tail, columns[place], others)
            if verdicts[place] is False or (verdicts[place] is None and place < len(self.tokens.levels)):
                scope.remove(place)
        depth = len(self.tokens.levels)
        kept = {at}
        for part, verdict, may_vary in zip(before, verdicts[depth:], is_view[depth:], strict=True):
            if verdict or (verdict is None and not may_vary and not self._has_verdicts(rows, part)):
                kept.update(part.positions)
        return verdicts[:depth], kept, any(verdicts[depth:])

    def _repeats(self, rows: Ints, family: Ints, end: int, by_label: bool = True) -> bool:
        """Whether enough families have several images. `p1_good` and `p1_bad` are two parts, each counted in its
        class."""
        label = self.label[rows] * by_label
        cell = joined(family, np.where(label > 0, label, least_in_group(label, family, label > 0, 0)))
        if (shared := np.bincount(cell)).max() < 2:
            return False
        if np.sum(shared > 1) >= 3 and 20 * np.sum(shared[cell] > 1) >= len(rows):
            return True
        # Where a few endings such as `top` and `side` end all names, one family with two of them is sign enough.
        tail = self._codes(rows, range(end, len(self.tokens.in_name)))
        return bool(tail.max() < min(FEW, len(rows) // 2) and spanning(family, tail).any())

    def _across_shapes(self, tag: str, places: list[tuple[Ints, int]]) -> Iterator[Candidate]:
        """A serial such as `SN48100` may stand at another place in each camera's names."""
        columns = self.tokens.in_name
        rows, first = np.unique(np.concatenate([rows for rows, _ in places]), return_index=True)
        own = Column.of(np.concatenate([columns[at].each(str, rows) for rows, at in places])[first].tolist())
        is_day = all(map(_LONG_DATE.match, own.values))
        if FEW < len(own.values) < len(rows) and not is_day and are_serials(own.values, chance_of_repeat(own.codes)):
            what = f"the number after {tag}"
            yield Candidate(
                rows, own.codes, Belief.LIKELY, what, _tag_regex(tag), values=len(own.values), is_serial=True
            )

    def _leading_words(self, rows: Ints) -> Iterator[Candidate]:
        """A person or a part may go by a word, as in `smith_left` and `smith_2`."""
        text = self.tokens.in_name[0]
        if len(text.values) <= FEW:
            return
        word = Column.of(
            match[1] if (match := _LEADING_WORDS.search(self.tokens.stems[row])) else "" for row in rows.tolist()
        )
        has_one = word.each(bool, np.arange(len(rows)))
        if len(rows := rows[has_one]) < _FEWEST_NAMES:
            return
        family = joined(word.codes[has_one])
        lengths = word.each(len, np.flatnonzero(has_one)).tolist()
        tail = Column.of(self.tokens.stems[row][length:] for row, length in zip(rows.tolist(), lengths, strict=True))
        sizes = np.bincount(family)
        if len(sizes) > FEW and np.median(sizes) > 1 and 2 * len(tail.values) < len(rows) and recur(family, tail.codes):
            # Without other labels, a word that many images share is more likely their class.
            most, otherwise = (2 * FEW, Belief.PLAUSIBLE) if self.label[rows].all() else (FEW // 2, Belief.POSSIBLE)
            belief = Belief.LIKELY if np.median(sizes) <= most else otherwise
            what = f"the start of names such as {self._example(rows, family)}"
            yield Candidate(
                rows,
                family,
                belief,
                what,
                _LEADING_WORDS.pattern,
                values=len(sizes),
                has_views=True,
                may_be_classes=True,
            )

    @cached_property
    def _template(self) -> Column:
        return Column.of(self.tokens.templates)

    def _codes(self, rows: Ints, positions: Iterable[int]) -> Ints:
        return joined(np.zeros(len(rows), np.int64), *(self.tokens.in_name[at].codes[rows] for at in positions))

    def _tags(self, rows: Ints, at: int) -> set[str]:
        return {_last_word(text) for text in self.tokens.in_name[at - 1].among(rows)}

    def _tag(self, rows: Ints, at: int) -> str:
        """The letters that always stand right before a number, as `SN` may."""
        tag, *others = self._tags(rows, at)
        return tag if not others and len(tag) > 1 and not self.words.within(tag) else ""

    def _numbers_views(self, rows: Ints, at: int) -> bool:
        texts_before = self.tokens.in_name[at - 1].among(rows)
        is_named = all(_VIEW_NUMBER.search(text) for text in texts_before)
        return is_named and all(len(value) <= 2 for value in self.tokens.in_name[at].among(rows))

    def _are_views(self, rows: Ints, part: _Part) -> bool:
        if (at := part.positions[0]) % 2:
            return not part.is_time and self._numbers_views(rows, at)
        return all(map(VIEW.search, self.tokens.in_name[at].among(rows)))

    def _has_verdicts(self, rows: Ints, part: _Part) -> bool:
        return part.positions[0] % 2 == 0 and all(
            map(self.words.within, self.tokens.in_name[part.positions[0]].among(rows))
        )

    def _example(self, rows: Ints, family: Ints) -> str:
        return self.tokens.stems[int(rows[np.argmax(np.bincount(family)[family] > 1)])]

    def _regex(self, rows: Ints, end: int, kept: Collection[int], levels: Sequence[bool | None] = ()) -> str:
        """For the names of this shape up to `end`, with a group around each run of the positions `kept`."""
        pieces = []
        for is_kept, positions in groupby(range(end), kept.__contains__):
            text = "".join(self._piece(rows, at) for at in positions)
            pieces.append(f"({text})" if is_kept and text else text)
        return f"{_folders_regex(levels)}{''.join(pieces)}[^/]*$"

    def _piece(self, rows: Ints, at: int) -> str:
        values = self.tokens.in_name[at].among(rows)
        if at % 2:
            guard = _NO_DATE if self._date_form(at).any() and not self._date_form(at)[rows].any() else ""
            return guard + (r"\d+" if all(map(str.isdecimal, values)) else f"(?:{self.tokens.hashes}|\\d+)")
        if len(values) == 1 and not (self.words.within(values[0]) or VIEW.search(values[0])):
            return re.escape(values[0])
        joint = _joint(values[0], at == 0)
        if at == 0:
            return _TEXT + (_LETTER if joint == "a" else re.escape(joint))
        return f"{_LETTER}+" if joint == "a" else f"{_LETTER}*{re.escape(joint)}{_TEXT}"


def _last_word(text: str) -> str:
    return word[0] if (word := _LAST_WORD.search(text)) else ""


def _joint(text: str, is_first: bool) -> str:
    """The separator that sets a number apart from what precedes it, or `a` where only letters do."""
    signs = (sign for sign in (text[-1:] if is_first else text) if not sign.isalpha())
    return next(signs, "a" if text else "")


def _restarts(numbers: Ints, own: Ints, tail: Ints, column: Ints, others: list[Ints]) -> bool | None:
    """Whether a counter starts anew for each value of a column. None if no number occurs with two of its values."""
    without = joined(own, *others)
    if not (crossings := distinct(without, column) - distinct(without)):
        return None
    if recur(own, tail):
        # The views of one object complete each other. Two objects with one number have the same views twice.
        return 2 * (distinct(without, column, tail) - distinct(without, tail)) >= crossings
    cell = joined(column, *others)
    highest = np.zeros(cell.max() + 1, np.int64)
    np.maximum.at(highest, cell, numbers)
    return bool(distinct(cell, own) >= 0.8 * np.sum(highest - numbers.min() + 1.0))


def _tag_regex(tag: str) -> str:
    return rf"({re.escape(tag)}\d+)[^/]*$"


def _folders_regex(levels: Sequence[bool | None]) -> str:
    if not any(levels):
        return "(?:^|/)"
    if False not in levels:
        return "^(.*/)?"
    last = max(at for at, is_kept in enumerate(levels) if is_kept)
    return "^" + "".join("([^/]*/)?" if is_kept else "(?:[^/]*/)?" for is_kept in levels[: last + 1]) + "(?:.*/)?"
