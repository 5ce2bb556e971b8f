"""The thumbnails: runtime images, linked images, odd images, and a sample of each class in each split."""

from bisect import bisect_left
from collections.abc import Sequence

import numpy as np

from dl_split.checks.assessment import Assessment
from dl_split.checks.coverage.model import OddImages
from dl_split.checks.coverage.novelty import Against
from dl_split.checks.population import Entries, Population, scrambled, some_of, union
from dl_split.core.columns import Ints, places_in_runs, split_values
from dl_split.core.paths import file_name
from dl_split.core.phrases import count
from dl_split.core.splits import SPLITS
from dl_split.core.states import Basis
from dl_split.core.table import ImageTable
from dl_split.report.coverage_tables import comparison_note
from dl_split.report.html.markup import Content, Html, breakable, card, choice, el
from dl_split.report.html.shared_part import outlines
from dl_split.report.html.sheet import Sheet
from dl_split.scan.pictures import Pictures

_SAMPLE = 150
_MOST_OF_A_CELL = 12
_MOST_CLASSES = 50
_MOST_SETS = 12
_MOST_GROUPS = 9
_MOST_OF_A_GROUP = 4
_MOST_OF_A_KIND = 8
_MOST_PAIRS = 12


class ThumbnailCards:
    def __init__(self, population: Population, sheet: Sheet) -> None:
        self._population = population
        self._table = population.table
        self._sheet = sheet

    def cards(self, assessment: Assessment, against: Against | None) -> list[Html]:
        outside = next((found.paths for found in assessment.findings if found.code == "outside-train"), ())
        cards = (
            against and self._strangers(against),
            self._linked(),
            self._similar(),
            self._outside(outside),
            self._odd(assessment.coverage.odd),
            self._gallery(),
        )
        return [one for one in cards if one]

    def _tile(self, row: int, *words: Content, over: Html | None = None, **attributes: str) -> Html:
        split, label = self._population.splits[self._table.split[row]], ", ".join(split_values(self._table.label[row]))
        caption = el(f"i.key.{split}"), el("b", split), f" {label}", words
        return self._figure(self._table, self._population.pictures, row, caption, attributes, over)

    def _figure(
        self,
        table: ImageTable,
        pictures: Pictures,
        row: int,
        caption: Content,
        attributes: dict[str, str],
        over: Html | None = None,
    ) -> Html:
        assert table.measured is not None
        path, record = table.path[row], table.measured[row]
        picture = self._sheet.picture(pictures, row, int(record["width"]), int(record["height"]), path, over)
        words = el("figcaption", el("div", caption), el("div.name", breakable(file_name(path))))
        return el("figure.tile", picture, words, title=path, **attributes)

    def _strangers(self, against: Against) -> Html:
        table, pairs = against.table, []
        for one in against.comparison.least_represented[:_MOST_PAIRS]:
            caption = el("i.key.runtime"), el("b", "runtime")
            new = self._figure(table, against.pictures, _row_of(table, one.path), caption, {})
            tiles = el("div.tiles", new, self._tile(_row_of(self._table, one.nearest)))
            pairs.append(el("div.group", el("h4", f"{one.novelty:.1f}: {one.reason}"), tiles))
        note = f"{comparison_note(against.comparison)} Each is beside the image in train that is most like it."
        return card("Runtime images that train represents least", el("div.groups.pairs", pairs), note=note)

    def _linked(self) -> Html | None:
        """Groups that leak come first, then the largest, then those that only their pixels link."""
        population = self._population
        group, rows = population.group, np.flatnonzero(population.present)
        sizes = np.bincount(group[rows], minlength=len(group))
        if not len(linked := np.flatnonzero(sizes > 1)):
            return None
        leaks = np.bincount(group[population.sampled], minlength=len(group)) > 1
        by_pixels = np.isin(linked, group[population.links.similar.first])
        order = np.lexsort((scrambled(linked), ~by_pixels, linked != sizes.argmax(), ~leaks[linked]))
        shown = linked[order[:_MOST_GROUPS]]
        blocks = []
        for one in shown.tolist():
            members = rows[group[rows] == one]
            tiles = el("div.tiles", map(self._tile, self._telling(members)))
            heading = f"{count(len(members), 'image')}, {self._kinds(members)}"
            blocks.append(el("div.group", el("h4", el("b.lacking", "Leak: ") if leaks[one] else None, heading), tiles))
        sample = f"A sample of {len(shown)} of " if len(shown) < len(linked) else ""
        note = f"{sample}{count(len(linked), 'group')}, with up to {_MOST_OF_A_GROUP} images each."
        return card("Linked images", el("div.groups", blocks), note=f"{note} A group belongs in one split.")

    def _telling(self, members: Ints) -> list[int]:
        """Some of a group's images: first those whose links cross splits, and one from each split."""
        split, links = self._table.split, self._population.links
        chosen = members[self._population.sampled[members]]
        if len(chosen) > 1:
            first = np.concatenate([members, links.similar.first])
            second = np.concatenate([links.copy[members], links.similar.second])
            is_across = split[first] != split[second]
            crosses = np.flatnonzero(np.isin(first, members) & np.isin(second, members) & is_across)[:2]
            pairs = np.stack([first[crosses], second[crosses]], axis=1).ravel()
            chosen = np.concatenate([pairs, chosen[~np.isin(split[chosen], split[pairs])]])
        return list(dict.fromkeys([*chosen.tolist(), *some_of(members, _MOST_OF_A_GROUP).tolist()]))[:_MOST_OF_A_GROUP]

    def _kinds(self, members: Ints) -> str:
        links, group = self._population.links, self._population.group
        kinds = {
            "same object id": any((partner[members] != members).any() for partner in links.objects),
            "copies": (links.copy[members] != members).any(),
            "similar": (group[links.similar.first] == group[members[0]]).any(),
        }
        return ", ".join(kind for kind, is_there in kinds.items() if is_there)

    def _similar(self) -> Html | None:
        """Links that cross splits come first. Then the weakest of each basis take turns, as the ones to doubt."""
        present, links = self._population.present, self._population.links.recorded
        if not len(links := links.take(present[links.first] & present[links.second] & ~np.isnan(links.overlap))):
            return None
        crosses = links.crosses(self._table.split)
        weakest = np.argsort(links.strength, kind="stable")
        by_look = links.basis[weakest] == Basis.LOOK
        turn = np.where(by_look, np.cumsum(by_look), np.cumsum(~by_look))
        blocks = []
        for at in weakest[np.lexsort((turn, ~crosses[weakest]))][:_MOST_PAIRS].tolist():
            link, (one, other) = links.spelled(at, self._table.path), outlines(links.warp[at])
            tiles = el("div.tiles", self._tile(links.first[at], over=one), self._tile(links.second[at], over=other))
            heading = (
                el("b.lacking", "Across splits: ") if crosses[at] else None,
                f"{link.basis}, {link.overlap:.0%} shared",
            )
            how = el("p.note", f"{link.transform}; strength {link.strength:.2f}")
            blocks.append(el("div.group", el("h4", heading), tiles, how))
        shown = f"The {len(blocks)} most doubtful of " if len(blocks) < len(links) else ""
        note = (
            f"{shown}{count(len(links), 'link')}, with the shared part outlined."
            " By pixels, two images come from one exposure. By look, they show one object."
        )
        return card("Similar images", el("div.groups.pairs", blocks), note=note)

    def _outside(self, paths: Sequence[str]) -> Html | None:
        if not paths:
            return None
        shown = [paths[at] for at in some_of(np.arange(len(paths)), _MOST_OF_A_KIND).tolist()]
        tiles = (self._tile(_row_of(self._table, path)) for path in shown)
        return card("Images outside what train covers", el("div.tiles", tiles), note=_showing(len(shown), len(paths)))

    def _odd(self, kinds: Sequence[OddImages]) -> Html | None:
        tiles = [
            self._tile(_row_of(self._table, path), el("div.flagged", odd.kind))
            for odd in kinds
            for path in odd.paths[:_MOST_OF_A_KIND]
        ]
        note = _showing(len(tiles), sum(len(odd.paths) for odd in kinds))
        return card("Odd images", el("div.tiles", tiles), note=note) if tiles else None

    def _gallery(self) -> Html | None:
        population, label, split = self._population, self._table.label, self._table.split
        if not (images := int(population.present.sum())):
            return None
        bare = np.flatnonzero(population.present & (label == ""))
        labels, sets = population.labels, population.sets
        classes = Entries(
            np.concatenate([labels.rows, bare]),
            np.concatenate([labels.codes, np.full(len(bare), len(labels.names))]),
            [*labels.names, "(no label)"],
        )
        class_codes, set_codes = classes.commonest(_MOST_CLASSES), sets.commonest(_MOST_SETS)
        each = min(_MOST_OF_A_CELL, max(1, _SAMPLE // (len(class_codes) * len(population.splits))))
        rows = union([self._sample(classes, class_codes, each), self._sample(sets, set_codes, 1)])
        rows = np.array(sorted(rows.tolist(), key=lambda row: (not label[row], label[row], split[row])))
        of_class, of_set = (_codes_by_row(entries, rows) for entries in (classes, sets))
        tiles = (
            self._tile(row, data_split=population.splits[split[row]], data_label=of_class[row], data_set=of_set[row])
            for row in rows.tolist()
        )
        filters = {
            "split": [(population.splits[at], population.splits[at]) for at in np.unique(split[rows]).tolist()],
            "label": [(str(code), classes.names[code]) for code in class_codes.tolist()],
            "set": [(str(code), sets.names[code]) for code in set_codes.tolist()],
        }
        choices = [choice(name, name.title(), options) for name, options in filters.items() if options]
        note = _showing(len(rows), images)
        if (every_class := np.count_nonzero(classes.sizes())) > len(class_codes):
            note += f" They are of the {len(class_codes)} largest of {every_class:,} classes."
        controls = el("div.filters", choices, el("output", aria_live="polite"), hidden=True)
        return card("Each class in each split", controls, el("div.tiles", tiles, id="gallery"), note=note)

    def _sample(self, entries: Entries, codes: Ints, each: int) -> Ints:
        """Some rows of each of these values in each split, from different groups where there are enough."""
        wanted = np.isin(entries.codes, codes)
        rows = entries.rows[wanted]
        cell = entries.codes[wanted] * len(SPLITS) + self._table.split[rows]
        order = np.argsort((cell * 2 + ~self._population.sampled[rows]) * 2**32 + scrambled(rows))
        return rows[order][places_in_runs(cell[order]) < each]


def _row_of(table: ImageTable, path: str) -> int:
    return bisect_left(table.path, path)


def _codes_by_row(entries: Entries, rows: Ints) -> dict[int, str]:
    codes: dict[int, list[str]] = {row: [] for row in rows.tolist()}
    wanted = np.isin(entries.rows, rows)
    for row, code in zip(entries.rows[wanted].tolist(), entries.codes[wanted].tolist(), strict=True):
        codes[row].append(str(code))
    return {row: " ".join(of_row) for row, of_row in codes.items()}


def _showing(shown: int, total: int) -> str:
    return f"A sample of {shown:,} of {count(total, 'image')}." if shown < total else f"{count(total, 'image')}."
