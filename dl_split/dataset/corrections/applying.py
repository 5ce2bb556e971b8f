"""Finding the images that corrections name, and giving them their labels and marks."""

import hashlib
import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from operator import itemgetter
from typing import NamedTuple

from dl_split.core.columns import Texts, blank, join_values, split_values, texts
from dl_split.core.findings import Finding, finding
from dl_split.core.paths import PathMatcher, file_name, without_extension
from dl_split.core.phrases import count, some
from dl_split.core.settings import LABEL_SOURCES, Settings
from dl_split.core.table import ImageTable
from dl_split.dataset.corrections.file import Correction, Corrections, Kind, Named
from dl_split.dataset.corrections.marks import APART
from dl_split.dataset.identity import recognise
from dl_split.dataset.labels.verdicts import verdicts_of, words_of
from dl_split.scan.fingerprints import Fingerprints

CORRECTED = "to:"
_LEAST_LIKENESS = 0.8
"""A correction must never fall on a mere look-alike, so it asks more than a manifest does."""


class _Names(NamedTuple):
    path: Texts
    sha256: Texts


def rows_of(entries: Iterable[Correction], table: ImageTable, fingerprints: Fingerprints) -> dict[Named, int]:
    """The row of each image that is named and can be found."""
    named = sorted({image for one in entries for image in one.images})
    keys = list(dict.fromkeys(image[:2] for image in named if image.sha256))
    written = {image.sha256: image.fingerprint for image in named if image.fingerprint}

    def prints(hashes: Sequence[str]) -> list[str]:
        return [written.get(one, made) for one, made in zip(hashes, fingerprints.of(hashes), strict=True)]

    # One image may have been corrected under two names, and a table may hold it under either.
    found: dict[tuple[str, ...], int] = {}
    at_path = dict(zip(table.path.tolist(), range(len(table)), strict=True)) if named else {}
    found |= {key: at_path[key[0]] for key in keys if key[0] in at_path and table.sha256[at_path[key[0]]] == key[1]}
    for _ in range(2):
        if rest := [key for key in keys if key not in found]:
            names = _Names(texts(key[0] for key in rest), texts(key[1] for key in rest))
            rows = recognise(table, names, prints, _LEAST_LIKENESS).same.tolist()
            found |= {key: row for key, row in zip(rest, rows, strict=True) if row >= 0}
        if len(found) == len(keys) or len(set(map(itemgetter(1), keys))) == len(keys):
            break
    result, matcher = {}, PathMatcher(table.root, table.path.tolist()) if not all(one.sha256 for one in named) else None
    for image in named:
        if not image.sha256 and matcher and len(rows := matcher.find(image.path)) == 1:
            result[image] = rows[0]
        elif (row := found.get(image[:2])) is not None and _is_itself(image, table.path[row], table.sha256[row]):
            result[image] = row
    return result


def _is_itself(image: Named, path: str, sha256: str) -> bool:
    """When a duplicate that was excluded is deleted, its exclusion must not pass to the one that was kept."""
    if not image.alike or without_extension(path) == without_extension(image.path):
        return True
    return sha256 == image.sha256 and (image.alike != "copy" or file_name(path) == file_name(image.path))


def source_of(settings: Settings, source: str) -> str:
    """A short name for a way to read the labels."""
    shaping = (
        settings.map,
        settings.default_label,
        settings.label_column,
        source == "auto" and settings.pattern + settings.regex,
    )
    name = source if source in LABEL_SOURCES else "tables"
    return f"{name}-{zlib.crc32(ascii(shaping).encode()):08x}" if any(shaping) else name


def corrected(
    table: ImageTable, corrections: Corrections, settings: Settings, source: str, fingerprints: Fingerprints
) -> tuple[ImageTable, tuple[Finding, ...]]:
    """The table with the corrections in force. `source` is that of its labels, as `source_of` names it."""
    if not corrections.entries and not table.corrections.any():
        return table, ()
    row_of = rows_of(corrections.entries, table, fingerprints)
    label, instances, cells = table.label.copy(), table.instances.copy(), blank(len(table))
    marks: dict[int, set[str]] = defaultdict(set)
    outdated, disputed = [], []
    for one in corrections.entries:
        rows = [row_of.get(image) for image in one.images]
        if (row := rows[0]) is not None and one.kind == Kind.LABEL:
            cell = join_values(sorted({settings.map.get(name, name) for name in split_values(one.value)} - {""}))
            if one.source == source and not table.corrected[row] and table.label[row] not in (one.was, cell, ""):
                outdated.append(table.path[row])
            elif cells[row] not in ("", CORRECTED + cell):
                disputed.append(table.path[row])
            else:
                label[row], instances[row], cells[row] = cell, "", CORRECTED + cell
        elif row is not None and one.kind == Kind.EXCLUDE:
            marks[row].add(f"{one.kind}:{one.value}")
        elif row is not None and one.kind == Kind.UNLINK and (other := rows[1]) is not None:
            name = _name_of(*one.images)
            marks[row].add(f"{one.kind}:{name}")
            marks[other] |= {f"{one.kind}:{name}", f"{APART}:{name}"}
    for row, name in _link_names(corrections.entries, row_of).items():
        marks[row].add(f"{Kind.LINK}:{name}")
    column = blank(len(table))
    column[list(marks)] = [join_values(sorted(own)) for own in marks.values()]
    verdict = verdicts_of(label, settings, words_of(settings)) if cells.any() else table.verdict
    unmatched = sorted({image.path for one in corrections.entries for image in one.images if image not in row_of})
    findings = (
        finding(code, f"{count(len(paths), noun)} {problem}: {some(paths)}.", remedy, paths)
        for paths, code, noun, problem, remedy in (
            (
                outdated,
                "correction-outdated",
                "label",
                "changed at the source after being corrected, and the source holds",
                "Correct them again, or take the corrections back with `dl-split label --undo`.",
            ),
            (
                disputed,
                "correction-outdated",
                "image",
                "corrected to two labels, of which the first holds",
                "Decide with `dl-split label`.",
            ),
            (
                unmatched,
                "correction-unmatched",
                "corrected image",
                "not among these",
                "They apply again if the images return.",
            ),
        )
        if paths
    )
    return replace(
        table, label=label, verdict=verdict, instances=instances, corrected=cells, corrections=column
    ), tuple(findings)


def _name_of(*images: Named) -> str:
    return hashlib.sha256(ascii(sorted(image[:2] for image in images)).encode()).hexdigest()[:10]


def _link_names(entries: Iterable[Correction], row_of: Mapping[Named, int]) -> dict[int, str]:
    """Links join through an image that is gone too, so the names follow from the corrections alone."""
    nodes: dict[int | Named, set[Named]] = {}
    for one in (one for one in entries if one.kind == Kind.LINK):
        ends = [nodes.get(row_of.get(image, image), set()) | {image} for image in one.images]
        both = ends[0] | ends[1]
        nodes |= dict.fromkeys((row_of.get(image, image) for image in both), both)
    return {node: _name_of(min(images)) for node, images in nodes.items() if isinstance(node, int)}
