"""Choosing where the labels come from, and offering the sources that were passed over."""

from dataclasses import replace

import numpy as np

from dl_split.annotations.detection import unread_findings
from dl_split.core.columns import Texts, blank, factorize, join_values, per_value
from dl_split.core.errors import InputError
from dl_split.core.paths import relative
from dl_split.core.phrases import count, some
from dl_split.core.settings import LABEL_SOURCES
from dl_split.dataset.decisions import FolderChoice
from dl_split.dataset.evidence import Evidence
from dl_split.dataset.fields import read_fields
from dl_split.dataset.folder_levels import FolderLevels
from dl_split.dataset.labels.annotations import read_annotations, unpaired_findings
from dl_split.dataset.labels.columns import label_columns
from dl_split.dataset.labels.folders import level_offer, read_class_folders
from dl_split.dataset.labels.masks import read_masks
from dl_split.dataset.labels.model import Labels
from dl_split.dataset.labels.names import folder_verdicts, name_families, name_verdicts, read_names, verdict_folders
from dl_split.dataset.labels.tables import read_tables
from dl_split.dataset.labels.words import BAD, GOOD
from dl_split.dataset.offers import Offer, UndecidedError
from dl_split.dataset.patterns import pattern_of
from dl_split.dataset.tables.join import fields_of
from dl_split.dataset.tokens import distinct


def read_labels(evidence: Evidence) -> Labels:
    """Labels from the source that the settings name, or the likeliest, with the fields of the pattern and the
    tables."""
    settings = evidence.settings
    fields, findings = read_fields(pattern, evidence.telling_paths) if (pattern := pattern_of(settings)) else ({}, [])
    if pattern and "label" in fields and settings.labels == "auto" and not settings.label_column:
        label = per_value(fields.pop("label"), lambda name: join_values([name]))
        labels = Labels("auto", f"the label field of {pattern.option}", label, class_folders=frozenset(label.tolist()))
    else:
        labels = _from_source(evidence)
    if settings.labels == "auto" or evidence.decisions.labels_guessed:
        findings += unread_findings(evidence.root, evidence.other_files, evidence.annotations)
    tables = evidence.tables
    columns = {
        name: cells for name, cells in fields_of(tables.joined, evidence.paths).items() if name not in labels.columns
    }
    findings += [*tables.findings, *(found for table in tables.joined if table.columns for found in table.findings)]
    return replace(
        labels,
        fields=labels.fields | columns | fields,
        findings=(*findings, *labels.findings),
        companions=(*labels.companions, *(relative(table.file, evidence.root) for table in tables.joined)),
    )


def _from_source(evidence: Evidence) -> Labels:
    settings, paths = evidence.settings, evidence.telling_paths
    match settings.labels:
        case "auto" if not settings.label_column:
            return _from_likeliest(evidence)
        case "annotations":
            formats = evidence.annotations
            if formats and formats[0].file_of:
                return read_annotations(evidence)
            unpaired = "".join(f" {found.message}" for one in formats for found in unpaired_findings(one))
            raise InputError(
                f"No image has an annotation in a known format.{unpaired}",
                "Name the folder that holds both images and annotations. They are paired by their stems.",
            )
        case "masks":
            return read_masks(evidence.mask, evidence.mask_values)
        case "names":
            labels = read_names(paths, name_verdicts(evidence.tokens, evidence.words), evidence.words)
            if not labels.label.any() and not labels.findings and not settings.default_label:
                raise InputError(
                    f"No name has a verdict word: {some(paths[:4].tolist())}.",
                    "List your own under good-words and bad-words in dl-split.yaml, or use --pattern.",
                )
            return labels
        case "folders":
            if by_folder := _from_folders(evidence):
                return by_folder
            raise InputError(
                "There are no class folders: no level has two names other than splits, dates, serials or views.",
                'To read the folder above each image regardless, use --pattern "{label}/*".',
            )
        case "none":
            return Labels("none", "none", blank(len(paths)))
        case _:
            if by_table := read_tables(evidence):
                return by_table
            what = (
                "No table among the images has"
                if settings.labels in LABEL_SOURCES
                else f"{settings.labels} lists images but has no"
            )
            raise InputError(f"{what} labels.", "Add a label column after the path, or name a table with --table.")


def _from_likeliest(evidence: Evidence) -> Labels:
    formats, images = evidence.annotations, len(evidence.paths)
    annotated = len(formats[0].file_of) if formats else 0
    if 10 * annotated >= images:
        labels = read_annotations(evidence)
        return labels if 10 * annotated >= 9 * images else replace(labels, offers=_offers_beside(evidence, annotated))
    # A few stray annotations do not outweigh labels that every image has.
    labels = _from_tables_or_paths(evidence)
    if annotated and labels.source == "none":
        return read_annotations(evidence)
    if annotated:
        return replace(labels, how=f"{labels.how}, not the {count(annotated, formats[0].title + ' annotation')}")
    return replace(labels, findings=(*labels.findings, *(f for one in formats for f in unpaired_findings(one))))


def _offers_beside(evidence: Evidence, annotated: int) -> tuple[Offer, ...]:
    """Annotations of only some images may be an extra, beside classes that all images have."""
    try:
        other = _from_tables_or_paths(evidence)
    except UndecidedError as undecided:
        return tuple(undecided.offers)
    if other.source == "none":
        return tuple(name_families(evidence.tokens, None, evidence.levels, annotated))
    return (_as_offer(other, bool(other.label.all())),)


def _from_tables_or_paths(evidence: Evidence) -> Labels:
    tables = evidence.tables.joined
    by_table, columns = read_tables(evidence), label_columns(tables)
    if by_table and by_table.source != "tables":
        return by_table
    try:
        by_path = _from_paths(evidence)
    except UndecidedError as undecided:
        if not by_table:
            raise
        return replace(by_table, offers=(*by_table.offers, *undecided.offers))
    if not by_table:
        return by_path
    if by_path.source == "none":
        doubt = [] if columns[0].is_plain else [Offer({"labels": "none"}, f"{by_table.how} holds no labels", True)]
        return replace(by_table, offers=(*by_table.offers, *doubt))
    both = (by_table.label != "") & (by_path.label != "")
    codes = [factorize(labels.label[both])[0] for labels in (by_table, by_path)]
    agree = both.any() and distinct(*codes) == distinct(codes[0]) == distinct(codes[1])
    if columns[0].is_called_so and not agree:
        return replace(by_table, offers=(_as_offer(by_path, True), *by_table.offers))
    offers = [replace(offer, is_doubt=False) for offer in by_table.offers]
    return replace(
        by_path, offers=(*by_path.offers, *([] if agree else [_as_offer(by_table, columns[0].is_plain)]), *offers)
    )


def _as_offer(labels: Labels, is_doubt: bool) -> Offer:
    settings = {"label_column": labels.columns} if labels.columns else {"labels": labels.source}
    return Offer(settings, f"the labels are from {labels.how}", is_doubt)


def _from_paths(evidence: Evidence) -> Labels:
    paths, words, settings = evidence.telling_paths, evidence.words, evidence.settings
    in_name = name_verdicts(evidence.tokens, words)
    are_few_named = 10 * np.count_nonzero(in_name != "") < len(paths)
    if are_few_named and (by_folder := _from_folders(evidence)):
        return by_folder
    labels = read_names(paths, in_name, words)
    # A stray `lens_ok.png` among photos is no label. A few names marked bad may well be.
    are_stray = 10 * np.count_nonzero(labels.label != "") < len(paths) and BAD not in labels.label
    if not labels.findings and (not labels.label.any() or (are_stray and not settings.default_label)):
        return Labels("none", "none found", blank(len(paths)))
    if _follow_class_folders(evidence.levels, labels.label) and (
        by_folder := read_class_folders(evidence.levels, words)
    ):
        return by_folder
    marked = set(labels.label.tolist())
    if marked == {BAD, ""} and not settings.default_label:
        bad = paths[labels.label == BAD].tolist()
        raise UndecidedError(
            f"{len(bad):,} of {count(len(paths), 'image')} are marked bad, such as {bad[0]}, and none good.",
            [
                Offer({"default_label": GOOD}, "the others are good"),
                Offer({"labels": "names"}, "the others are unlabelled"),
                Offer({"labels": "none"}, "those names are no verdicts"),
                *(level_offer(evidence.levels, level) for level in evidence.levels.classes),
            ],
        )
    offers = (
        level_offer(evidence.levels, level, len(marked) == 1)
        for level in evidence.levels.classes
        if not all(map(words.within, level.names))
    )
    return replace(labels, offers=tuple(offers))


def _follow_class_folders(found: FolderLevels, verdict: Texts) -> bool:
    """As with `NORMAL` beside `PNEUMONIA`: the verdicts only echo some of the classes, and leave the others
    unlabelled."""
    seen = set(zip(found.folder.tolist(), (verdict != "").tolist(), strict=True))
    for level in found.classes:
        pairs = {(found.parts[place][level.depth : level.depth + 1], has_one) for place, has_one in seen}
        if len(pairs) == len(dict(pairs)) and any(name and not has_one for name, has_one in pairs):
            return True
    return False


def _from_folders(evidence: Evidence) -> Labels | None:
    paths, words, choice = evidence.telling_paths, evidence.words, evidence.decisions.folders
    levels, verdicts = evidence.levels, folder_verdicts(paths, words)
    # With one verdict only, classes such as `edge_defect` and `surface_defect` would become one label.
    tells_apart = len(set(verdicts.tolist())) > 1 or not levels.classes
    if not (choice.by_verdict if choice else verdicts.all() and tells_apart):
        return read_class_folders(levels, words, choice.classes if choice else ())
    offers = tuple(level_offer(levels, level) for level in levels.classes if len(level.names) > 2)
    how, folders, choice = "verdict words in folder names", verdict_folders(paths, words), FolderChoice(by_verdict=True)
    return Labels("folders", how, verdicts, class_folders=folders, folder_choice=choice, offers=offers)
