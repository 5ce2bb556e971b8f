"""Each image's object id: as it was given, as an earlier run guessed it, or as the evidence has it."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from dl_split.core.columns import Ints, Texts, blank, factorize, first_rows, per_value, texts
from dl_split.core.errors import UsageError
from dl_split.core.phrases import count
from dl_split.core.settings import Settings
from dl_split.core.sizes import sizes_of
from dl_split.core.splits import NOWHERE
from dl_split.core.table import ImageTable, is_in_split
from dl_split.core.text import UsersRegex
from dl_split.dataset.decisions import IdGuess
from dl_split.dataset.evidence import Evidence
from dl_split.dataset.folder_levels import FolderRole
from dl_split.dataset.objects.candidate import Candidate
from dl_split.dataset.objects.choice import Pairs, choose
from dl_split.dataset.objects.first_reader import ids_by_depth
from dl_split.dataset.objects.in_fields import field_candidates
from dl_split.dataset.objects.in_folders import folder_candidates
from dl_split.dataset.objects.in_names import NameSearch
from dl_split.dataset.objects.origins import Origins, roboflow_sources
from dl_split.dataset.offers import Offer
from dl_split.dataset.patterns import pattern_of
from dl_split.dataset.tokens import Tokens, joined, spanning
from dl_split.dataset.values import Values, free_name


@dataclass(frozen=True, slots=True)
class Ids:
    column: Texts | None = None
    how: str = ""
    guess: IdGuess | None = None
    are_guessed: bool = False
    """Then they join images, but never keep look-alikes apart."""
    offers: tuple[Offer, ...] = ()


def given_ids(table: ImageTable, settings: Settings) -> Ids | None:
    """None where they are left to a guess."""
    if named := [name for name in settings.object if name.casefold() != "none"]:
        values = Values(table)
        fields = (free_name(name) if free_name(name) in table.fields else name for name in named)
        columns = [values.column(values.before_draw(name, "--object")) for name in fields]
        for name in {name.casefold() for name in named} & {"sets", "group"} - set(table.fields):
            raise UsageError(f"--object cannot use '{name}', which is worked out after the ids.", "Name a field.")
        ids = texts("/".join(cells) if all(cells) else "" for cells in zip(*columns, strict=True))
        return Ids(ids, f"from {', '.join(named)}")
    if "object" in table.fields and not settings.object_regex:
        return Ids(table.fields["object"], "from the object field")
    return Ids() if settings.object else None


@dataclass(frozen=True)
class IdFinder:
    """Guesses object ids. What it has found is kept, so that it can weigh again once the links are known."""

    evidence: Evidence
    table: ImageTable
    settings: Settings

    def ids(self, linked: Pairs | None = None) -> Ids:
        if self.settings.object_regex:
            column = self._column(IdGuess(regexes=self.settings.object_regex, affixes=self._known.affixes))
            return Ids(column, "from --object-regex", are_guessed=True)
        known, is_choosing = self._known, self.evidence.is_choosing
        taken, passed_over = choose(
            self._candidates, self._label, self._shares, linked and self._between_sources(linked)
        )
        guess = IdGuess(
            known.field or next((one.field for one in taken if one.field), ""),
            tuple(dict.fromkeys([*known.regexes, *(one.regex for one in taken if one.regex)])),
            known.affixes,
        )
        column = self._column(guess) if taken else self._known_column
        offers = [self._offer(one, guess, is_doubt) for one, is_doubt in passed_over if is_choosing]
        if self._upsets_first_reading(column):
            why = "images in different splits show one object, by ids that an older dl-split did not see"
            offers = [Offer({"object_regex": guess.regexes} if guess.regexes else {"labels": "auto"}, why, True)]
            guess = self.evidence.decisions.ids or IdGuess()
            column = self._column(guess)
        if not column.any():
            return Ids(offers=tuple(offers))
        example = Counter(filter(None, column[:5000].tolist())).most_common(1)
        source = f"the column {guess.field}" if guess.field else "paths"
        how = (
            f"guessed from {source}{''.join(f', such as {name}' for name, _ in example)}; --object none turns this off"
        )
        return Ids(column, how, guess, True, (*offers, Offer({"object": ("none",)}, "each image shows another object")))

    @cached_property
    def _known(self) -> IdGuess:
        known = self.evidence.decisions.ids or IdGuess()
        return replace(known, affixes=(*known.affixes, *self._origins.affixes(known.affixes)))

    @cached_property
    def _known_column(self) -> Texts:
        return self._column(self._known)

    @cached_property
    def _origins(self) -> Origins:
        tokens = self.evidence.tokens
        if self._roboflow.any():
            tokens = replace(
                tokens,
                stems=np.where(
                    self._roboflow != "", roboflow_sources(self.table.path, False), texts(tokens.stems)
                ).tolist(),
            )
        return Origins(tokens, self.table.label)

    @cached_property
    def _roboflow(self) -> Texts:
        return roboflow_sources(self.table.path, with_extension=self.evidence.decisions.reader > 1)

    @cached_property
    def _sources(self) -> tuple[Tokens, Ints]:
        """Each image under the name of its source, and the first image that has that source."""
        tokens = self._origins.tokens
        if affixes := self._known.affixes:
            folders, stems = zip(*self._origins.sources(affixes), strict=True)
            tokens = replace(tokens, folders=folders, stems=stems)
        elif not self._roboflow.any():
            return tokens, np.arange(len(self.table))
        return tokens, first_rows(self._names_of(tokens))

    def _names_of(self, sources: Tokens) -> Texts:
        """Roboflow spreads a source's copies over several folders, and tells `026.jpg` from `026.png`."""
        names = texts(_paths(sources))
        for row in np.flatnonzero(self._roboflow != "").tolist():
            names[row] = sources.stems[row] + self._roboflow[row][len(self._origins.tokens.stems[row]) :]
        return names

    @cached_property
    def _candidates(self) -> list[Candidate]:
        """Among the images that what is known gives no id. Copies are left to their sources."""
        (tokens, source), evidence = self._sources, self.evidence
        rows = np.flatnonzero((source == np.arange(len(source))) & (self._by_rules(self._known) == ""))
        rows = np.sort(
            rows[np.unique(joined(tokens.folder.codes[rows], tokens.stem.codes[rows]), return_index=True)[1]]
        )
        if len(rows) < 2:
            return []
        names = NameSearch(tokens, self._label + 1, evidence.words, evidence.levels.names_with(FolderRole.VIEWS))
        # What a pattern reads from the paths is weighed as part of those.
        from_paths = pattern.regex.groupindex if (pattern := pattern_of(self.settings)) else ()
        fields = {name: cells for name, cells in self.table.fields.items() if name not in from_paths}
        return [
            *(field_candidates(fields) if evidence.is_choosing else ()),
            *folder_candidates(tokens, rows, evidence.levels),
            *names.candidates(rows),
        ]

    @cached_property
    def _label(self) -> Ints:
        return np.where(self.table.label == "", -1, factorize(self.table.label)[0])

    @cached_property
    def _shares(self) -> list[float]:
        return [quota / len(self.table) for quota in sizes_of(self.settings).quotas(len(self.table))]

    def _between_sources(self, linked: Pairs) -> Pairs:
        first, second = (self._sources[1][end] for end in linked)
        return first[first != second], second[first != second]

    def _by_rules(self, guess: IdGuess) -> Texts:
        tokens, source = self._sources
        column = self.table.fields.get(guess.field, blank(len(source))).copy()
        if depth := self.evidence.decisions.object_depth:
            column = ids_by_depth(self.table.path, depth)
        paths = _paths(tokens) if guess.regexes else []
        for text in guess.regexes:
            regex = UsersRegex(text, f"--object-regex {text}", 'Write it like --object-regex "(SN\\d+)".')
            rows = np.flatnonzero(column == "")
            column[rows] = [_id_in(regex.search(paths[row])) for row in source[rows].tolist()]
        if guess.regexes == self.settings.object_regex != () and not column.any() and self.evidence.is_choosing:
            raise UsageError(
                f"--object-regex {guess.regexes[0]} matches none of the {count(len(paths), 'path')}.",
                f"It is tried on text such as: {', '.join(paths[:3])}. The extension is not part of it.",
            )
        return column

    def _column(self, guess: IdGuess) -> Texts:
        """By the rules, or else the source that several images are named after."""
        (tokens, source), column = self._sources, self._by_rules(guess)
        is_shared = (np.bincount(source)[source] > 1) & bool(guess.affixes)
        if len(rows := np.flatnonzero((column == "") & (is_shared | (self._roboflow != "")))):
            column[rows] = np.where(column[source] != "", column[source], self._names_of(tokens)[source])[rows]
        return column

    def _upsets_first_reading(self, column: Texts) -> bool:
        """A format 1 split folder keeps its reading, so a better guess must not move its images."""
        homes, decisions = self.evidence.homes, self.evidence.decisions
        if homes is None or decisions.reader > 1:
            return False
        home = per_value(self.table.path, lambda path: homes.get(path, NOWHERE), np.int64)
        placed = is_in_split(home)

        def torn(ids: Texts) -> int:
            return int(spanning(first_rows(ids[placed]), home[placed]).sum())

        return torn(column) > torn(self._column(decisions.ids or IdGuess()))

    def _offer(self, one: Candidate, guess: IdGuess, is_doubt: bool) -> Offer:
        settings = {"object": (one.field,)} if one.field else {"object_regex": (one.regex, *guess.regexes)}
        if one.regex and 10 * len(one.rows) >= 9 * len(np.unique(self._sources[1])):
            settings = {"object_regex": (one.regex,)}
        return Offer(settings, f"the object id is {one.what}, which makes {count(len(one.sizes), 'object')}", is_doubt)


def _paths(tokens: Tokens) -> list[str]:
    return [f"{folder}/{stem}" if folder else stem for folder, stem in zip(tokens.folders, tokens.stems, strict=True)]


def _id_in(match: Any) -> str:
    return "/".join([part.strip("/_-. ") for part in match.groups() or (match[0],) if part]) if match else ""
