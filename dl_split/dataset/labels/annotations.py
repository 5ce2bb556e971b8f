"""Labels from annotations: an image has the classes of its objects."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from dl_split.annotations.declared import declared_splits
from dl_split.annotations.model import Annotations, BrokenError
from dl_split.core.columns import Bools, Texts, any_in_group, blank, join_values, texts
from dl_split.core.findings import Finding, finding
from dl_split.core.phrases import count, some
from dl_split.core.splits import split_places
from dl_split.core.table import BACKGROUND
from dl_split.dataset.evidence import Evidence
from dl_split.dataset.labels.model import Labels

_MOST_NAMED = 20


def read_annotations(evidence: Evidence) -> Labels:
    """Read the first of the formats. An image whose annotation is broken keeps it, but has no label."""
    (used, *others), paths, is_new_reading = evidence.annotations, evidence.paths, evidence.decisions.reader > 1
    resized: list[int] = []
    repeating: dict[int, int] = {}
    label, instances, annotation = (blank(len(paths)) for _ in range(3))
    broken: dict[int, str] = {}
    odd: dict[int, list[str]] = {}

    @cache
    def cells(classes: tuple[str, ...]) -> tuple[str, str]:
        counts = Counter(classes) or {BACKGROUND: 0}
        return join_values(counts), join_values(map(str, counts.values()))

    for row, file in used.file_of.items():
        annotation[row] = file
        try:
            objects = used.objects(row)
        except BrokenError as error:
            broken[row] = error.within(file)
            continue
        label[row], instances[row] = cells(tuple(sorted(objects.classes)))
        if objects.size and sorted(objects.size) != sorted(evidence.sizes[row]) and evidence.sizes[row][0]:
            resized.append(row)
        if objects.repeats:
            repeating[row] = objects.repeats
        if objects.odd_boxes:
            odd[row] = [f"{file}, {where}" for where in objects.odd_boxes]
    findings = [*_broken(broken, paths), *unpaired_findings(used), *_unused_formats(used, others)]
    if places := [place for places in odd.values() for place in places]:
        message = f"{count(len(places), 'box is', 'boxes are')} empty or outside the image: {_listed(places)}."
        findings.append(finding("odd-box", message, "They are kept as they are. Correct them.", paths[list(odd)]))
    if resized:
        (width, height), row = evidence.sizes[resized[0]], resized[0]
        declared = " x ".join(map(str, used.objects(row).size or ()))
        message = (
            f"{count(len(resized), 'annotation')} for another size than the image has: {paths[row]} is {width} x"
            f" {height}, not {declared}."
        )
        findings.append(
            finding(
                "annotation-size",
                message,
                "If the images were resized, a conversion scales the objects to them. Otherwise mend the files.",
                paths[resized],
            )
        )
    if repeating:
        message = (
            f"{count(sum(repeating.values()), 'object')} annotated twice:"
            f" {some(list(dict.fromkeys(annotation[list(repeating)])))}."
        )
        findings.append(
            finding(
                "annotation-repeated",
                message,
                "They are kept as they are. Remove the second ones.",
                paths[list(repeating)],
            )
        )
    remark = used.remark
    if used.format == "yolo" and is_new_reading and (empty := _without_label_file(evidence, annotation != "")).any():
        label[empty], instances[empty] = cells(())
        remark += f"; as in Ultralytics, {count(empty.sum(), 'image')} without a file counted as background"
    return Labels(
        "annotations",
        f"{used.title} annotations{remark}",
        label,
        {
            name: texts(cells.get(row, "") for row in range(len(paths)))
            for name, cells in used.fields().items()
            if is_new_reading
        },
        findings=tuple(findings),
        companions=tuple(used.companions),
        instances=instances,
        annotation=annotation,
        rows_of_file=used.rows_of_file,
    )


def _without_label_file(evidence: Evidence, has_file: Bools) -> Bools:
    """In a data set that is split for training, such an image has no objects; unless its whole folder's are
    withheld."""
    folders = evidence.tokens.folder
    is_split = (
        len(set(split_places(set(folders.values)).values())) > 1
        or len(declared_splits(evidence.root, evidence.other_files)) > 1
    )
    return np.asarray(~has_file & any_in_group(has_file, folders.codes) & (is_split or bool(evidence.named_splits)))


def _broken(problems: dict[int, str], paths: Texts) -> Iterator[Finding]:
    remedy = "Mend the annotation. Until then its image is unlabelled, and stays out of train and val."
    rows = list(problems)
    for row in rows[:_MOST_NAMED]:
        yield finding("annotation-broken", f"{problems[row]}.", remedy, [paths[row]])
    if rest := rows[_MOST_NAMED:]:
        message = f"{count(len(rest), 'more annotation')} cannot be read, such as {problems[rest[0]]}."
        yield finding("annotation-broken", message, remedy, paths[rest])


def unpaired_findings(annotations: Annotations) -> Iterator[Finding]:
    for code, places, problem, remedy in (
        ("annotation-orphaned", annotations.orphans, "without an image", "Restore the images, or remove these."),
        (
            "annotation-ambiguous",
            annotations.ambiguous,
            "that could belong to several images, and so to none",
            "Arrange the annotations in folders that are named like those of the images.",
        ),
        (
            "annotation-unused",
            annotations.repeated,
            "left unused, because the image has another",
            "Keep one annotation for each image.",
        ),
    ):
        if places:
            message = f"{count(len(places), f'{annotations.title} annotation')} {problem}: {_listed(places)}."
            yield finding(code, message, remedy)


def _unused_formats(used: Annotations, others: Sequence[Annotations]) -> Iterator[Finding]:
    for other in others:
        if files := sorted(set(other.file_of.values())):
            message = f"The {used.title} annotations are used, and not those in {other.title}: {some(files, 2)}."
            yield finding("annotation-unused", message, "To use the others, name folders that hold only those.")


def _listed(places: Sequence[str]) -> str:
    return "; ".join(places[:5]) + (f" and {len(places) - 5:,} more" if len(places) > 5 else "")
