"""Labels from annotations: an image has the classes of its objects."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache

from dl_split.annotations.model import Annotations, BrokenError
from dl_split.core.columns import Texts, blank, join_values, texts
from dl_split.core.findings import Finding, finding
from dl_split.core.phrases import count, some
from dl_split.core.table import BACKGROUND
from dl_split.dataset.labels.model import Labels

_MOST_NAMED = 20


def read_annotations(formats: Sequence[Annotations], paths: Texts, with_fields: bool = True) -> Labels:
    """Read the first of the formats. An image whose annotation is broken keeps it, but has no label."""
    used, *others = formats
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
        if objects.odd_boxes:
            odd[row] = [f"{file}, {where}" for where in objects.odd_boxes]
    findings = [*_broken(broken, paths), *unpaired_findings(used), *_unused_formats(used, others)]
    if places := [place for places in odd.values() for place in places]:
        message = f"{count(len(places), 'box is', 'boxes are')} empty or outside the image: {_listed(places)}."
        findings.append(finding("odd-box", message, "They are kept as they are. Correct them.", paths[list(odd)]))
    return Labels(
        "annotations",
        f"{used.title} annotations{used.remark}",
        label,
        {
            name: texts(cells.get(row, "") for row in range(len(paths)))
            for name, cells in used.fields().items()
            if with_fields
        },
        findings=tuple(findings),
        companions=tuple(used.companions),
        instances=instances,
        annotation=annotation,
        rows_of_file=used.rows_of_file,
    )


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
