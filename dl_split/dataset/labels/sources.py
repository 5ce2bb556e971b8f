"""Choosing where the labels come from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from dl_split.annotations.detection import find_annotations
from dl_split.core.columns import Texts, blank, join_values, per_value, texts
from dl_split.core.errors import InputError, UnclearLabelsError, UsageError
from dl_split.core.findings import Finding, finding
from dl_split.core.paths import stem
from dl_split.core.phrases import count, some
from dl_split.core.settings import Settings
from dl_split.dataset.decisions import FolderChoice
from dl_split.dataset.labels.annotations import read_annotations, unpaired_findings
from dl_split.dataset.labels.folders import folder_levels, read_class_folders
from dl_split.dataset.labels.masks import read_masks
from dl_split.dataset.labels.names import folder_verdicts, name_families, name_verdicts, read_names, verdict_folders
from dl_split.dataset.labels.reading import Reading
from dl_split.dataset.labels.tables import read_table
from dl_split.dataset.labels.words import BAD, VerdictWords
from dl_split.dataset.patterns import Pattern, match_path, pattern_of, read_part

_TABLE_EXTENSIONS = (".csv", ".tsv", ".tab", ".txt", ".json", ".jsonl", ".ndjson", ".dat", ".lst", ".xlsx", ".xls")
_SOURCES_HINT = "Use --labels annotations, names, folders, masks or none, or name a table file."


@dataclass(frozen=True, slots=True)
class Evidence:
    """What there is to read labels from. Every array has one entry per image."""

    root: Path
    paths: Texts
    telling_paths: Texts
    """The paths that are read for meaning: for a folder outside the root, as if it lay inside."""
    other_files: Sequence[str]
    mask: Texts
    mask_values: Mapping[str, tuple[int, ...]]
    """By the mask's path."""
    folder_choice: FolderChoice | None = None
    named_splits: frozenset[str] = frozenset()
    """Folders that the user has named as splits, and which are therefore no classes."""


def read_labels(evidence: Evidence, settings: Settings, words: VerdictWords) -> Reading:
    """Labels from the source that the settings name, or the first that fits, with the pattern's fields."""
    if not (pattern := pattern_of(settings)):
        return _from_source(evidence, settings, words)
    fields, findings = read_fields(pattern, evidence.telling_paths)
    if "label" in fields and settings.labels == "auto":
        label = per_value(fields.pop("label"), lambda name: join_values([name]))
        folders = frozenset(label.tolist())
        reading = Reading("auto", f"the label field of {pattern.option}", label, class_folders=folders)
    else:
        reading = _from_source(evidence, settings, words)
    return replace(reading, fields=reading.fields | fields, findings=(*findings, *reading.findings))


def _from_source(evidence: Evidence, settings: Settings, words: VerdictWords) -> Reading:
    paths = evidence.telling_paths
    match settings.labels:
        case "auto":
            return _from_first_that_fits(evidence, settings, words)
        case "annotations":
            formats = find_annotations(evidence.root, evidence.paths.tolist(), evidence.other_files)
            if formats and formats[0].file_of:
                return read_annotations(formats, evidence.paths)
            unpaired = "".join(f" {found.message}" for one in formats for found in unpaired_findings(one))
            raise InputError(
                f"No image has a YOLO, COCO, VOC or LabelMe annotation.{unpaired}",
                "Name the folder that holds both images and annotations. They are paired by their stems.",
            )
        case "masks":
            return read_masks(evidence.mask, evidence.mask_values)
        case "names":
            reading = read_names(paths, name_verdicts(paths, words), words)
            if not reading.label.any() and not reading.findings and not settings.default_label:
                raise InputError(
                    f"No name has a verdict word: {some(paths[:4].tolist())}.",
                    "List your own under good-words and bad-words in dl-split.yaml, or use --pattern.",
                )
            return reading
        case "folders":
            if reading_folders := _from_folders(evidence, words):
                return reading_folders
            raise InputError(
                "There are no class folders: no level has two names other than splits, dates or serials.",
                'To read the folder above each image regardless, use --pattern "{label}/*".',
            )
        case "none":
            return Reading("none", "none", blank(len(paths)))
        case table:
            if not Path(table).is_file():
                raise InputError(f"--labels {table} is neither a source of labels nor a file.", _SOURCES_HINT)
            if reading_table := read_table(Path(table), evidence.root, evidence.paths, settings.columns):
                return reading_table
            raise InputError(
                f"No row of {table} names one of the {count(len(paths), 'image')}.",
                f"Give each row a path such as {evidence.paths[0]}, or the file's name, and then its label.",
            )


def _from_first_that_fits(evidence: Evidence, settings: Settings, words: VerdictWords) -> Reading:
    formats = find_annotations(evidence.root, evidence.paths.tolist(), evidence.other_files)
    annotated = len(formats[0].file_of) if formats else 0
    if 10 * annotated >= len(evidence.paths):
        return read_annotations(formats, evidence.paths)
    # A few stray annotations do not outweigh labels that every image has.
    reading = _from_root_table(evidence, settings) or _from_paths(evidence, settings, words)
    if annotated and reading.source == "none":
        return read_annotations(formats, evidence.paths)
    if annotated:
        return replace(reading, how=f"{reading.how}, not the {count(annotated, formats[0].title + ' annotation')}")
    return replace(reading, findings=(*reading.findings, *(f for one in formats for f in unpaired_findings(one))))


def _from_root_table(evidence: Evidence, settings: Settings) -> Reading | None:
    tables = [
        path
        for path in evidence.other_files
        if "/" not in path and stem(path).casefold() == "labels" and path.lower().endswith(_TABLE_EXTENSIONS)
    ]
    for name in sorted(tables, key=lambda name: _TABLE_EXTENSIONS.index(Path(name).suffix.lower())):
        if reading := read_table(evidence.root / name, evidence.root, evidence.paths, settings.columns):
            return reading
    return None


def _from_paths(evidence: Evidence, settings: Settings, words: VerdictWords) -> Reading:
    paths = evidence.telling_paths
    in_name = name_verdicts(paths, words)
    are_few_named = 10 * np.count_nonzero(in_name != "") < len(paths)
    if are_few_named and (by_folder := _from_folders(evidence, words)):
        return by_folder
    reading, levels = read_names(paths, in_name, words), folder_levels(paths, evidence.named_splits)
    # A stray `lens_ok.png` among photos is no label. A few names marked bad may well be.
    are_stray = 10 * np.count_nonzero(reading.label != "") < len(paths) and BAD not in reading.label
    if not reading.findings and (not reading.label.any() or (are_stray and not settings.default_label)):
        return Reading("none", "none found", blank(len(paths)), findings=tuple(name_families(paths)))
    if _names_repeat_folders(paths, reading.label) and (by_folder := read_class_folders(levels)):
        return by_folder
    marked = set(reading.label.tolist())
    if marked == {BAD, ""} and not settings.default_label:
        raise UnclearLabelsError(
            f"{count(np.count_nonzero(reading.label == BAD), 'image')} of {len(paths):,} marked bad, and none good.",
            "If the others are good, add --default-label good. If they are unlabelled, add --labels names.",
        )
    if len(marked) == 1 and levels.levels:
        message = f"Every name reads as {reading.label[0] or 'unlabelled'}, though the images lie in different folders."
        note = finding("other-labels", message, "If those folders are the classes, add --labels folders.")
        return replace(reading, findings=(*reading.findings, note))
    return reading


def _names_repeat_folders(paths: Texts, verdict: Texts) -> bool:
    """As in `good/good1.png` and `dent/dent1.png`, where reading the names would leave every dent unlabelled."""
    steps = (path.casefold().rsplit("/", 2)[-2:] for path in paths.tolist())
    return not verdict.all() and all(len(step) == 2 and step[0] in step[1] for step in steps)


def _from_folders(evidence: Evidence, words: VerdictWords) -> Reading | None:
    paths, choice = evidence.telling_paths, evidence.folder_choice
    levels, verdicts = folder_levels(paths, evidence.named_splits), folder_verdicts(paths, words)
    # With one verdict only, classes such as `edge_defect` and `surface_defect` would become one label.
    tells_apart = len(set(verdicts.tolist())) > 1 or not levels.levels
    if not (choice.by_verdict if choice else verdicts.all() and tells_apart):
        return read_class_folders(levels, choice.classes if choice else ())
    how, folders = "verdict words in folder names", verdict_folders(paths, words)
    return Reading("folders", how, verdicts, class_folders=folders, folder_choice=FolderChoice(by_verdict=True))


def read_fields(pattern: Pattern, paths: Texts) -> tuple[dict[str, Texts], list[Finding]]:
    """A column for each field. A path that the pattern does not match has empty fields."""
    names = list(pattern.regex.groupindex)
    columns: dict[str, list[str]] = {name: [] for name in names}
    matched = np.zeros(len(paths), bool)
    for row, path in enumerate(paths.tolist()):
        values = match_path(pattern, path)
        matched[row] = bool(values)
        for name in names:
            columns[name].append(values.get(name, ""))
    if not matched.any():
        tried = [read_part(pattern, path) for path in paths[:4]]
        raise UsageError(
            f"{pattern.option} matches none of the {count(len(paths), 'path')}.",
            f"It is tried on text such as: {', '.join(tried)}. The extension is not part of it.",
        )
    findings = []
    if not matched.all():
        missed = paths[~matched].tolist()
        findings.append(
            finding(
                "pattern-unmatched",
                f"{pattern.option} does not match {count(len(missed), 'path')}, such as {some(missed, 1)}.",
                "Their fields are empty. Widen the pattern, or rename the files.",
                missed,
            )
        )
    return {name: texts(values) for name, values in columns.items()}, findings
