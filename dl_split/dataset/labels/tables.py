"""Labels and fields from a table."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from dl_split.core.columns import Texts, blank, join_values, split_values
from dl_split.core.errors import InputError
from dl_split.core.findings import Finding, finding
from dl_split.core.paths import PathMatcher, relative
from dl_split.core.phrases import count, some
from dl_split.dataset.labels.reading import Reading
from dl_split.dataset.labels.table_files import ImageRows, read_image_rows

_LABEL_NAMES = ("label", "labels", "class", "class_name", "category", "target", "verdict", "result", "klasse")


def read_table(file: Path, root: Path, paths: Texts, names: Sequence[str]) -> Reading | None:
    """The labels and fields that a table gives these images, or None if no row names one of them."""
    matcher = PathMatcher(root, paths.tolist())
    if (table := read_image_rows(file, matcher, names)) is None:
        return None
    if not table.columns:
        raise InputError(f"{file} lists images but no labels.", "Add a label column after the path.")
    label_name = next((name for name in _LABEL_NAMES if name in table.columns), None)
    if label_name is None and not names:
        label_name = next((name for name in table.columns if name != "object"), None)
    rows_of_image, findings = match_rows(table, matcher, file)
    columns = {name: blank(len(paths)) for name in table.columns}
    contradicted = set()
    for name, cells in table.columns.items():
        for image, rows in rows_of_image.items():
            values = {cells[row] for row in rows} - {""}
            if len(values) == 1:
                columns[name][image] = values.pop()
            elif values and name == "object":
                raise InputError(f"{file} gives {paths[image]} two object ids.", "Keep one row for it.")
            elif values and name == label_name:
                contradicted.add(paths[image])
    if contradicted:
        findings.append(
            finding(
                "contradicting-labels",
                f"{file.name} gives {count(len(contradicted), 'image')} different labels: unlabelled.",
                "Keep one row for each image. Join several labels with |, as in dent|rust.",
                sorted(contradicted),
            )
        )
    label = columns.pop(label_name) if label_name else blank(len(paths))
    tidy = {cell: join_values(sorted({v.strip() for v in split_values(cell)} - {""})) for cell in set(label)}
    label[:] = [tidy[cell] for cell in label]
    which = f"column '{label_name}'" if table.has_header else "the column after the path; --columns names them"
    how = f"the table {file.name} ({which if label_name else 'fields only'})"
    return Reading(str(file), how, label, columns, tuple(findings), (relative(file, root),))


def match_rows(table: ImageRows, matcher: PathMatcher, file: Path) -> tuple[dict[int, list[int]], list[Finding]]:
    """The table's rows for each image, and findings on the rows that match no image or several."""
    rows_of_image = defaultdict(list)
    unmatched: list[str] = []
    ambiguous: list[str] = []
    folder = file.parent
    for row, written in enumerate(table.paths):
        images = matcher.find(written, folder)
        if len(images) == 1:
            rows_of_image[images[0]].append(row)
        else:
            (ambiguous if images else unmatched).append(written or "(no path)")
    findings = [
        finding(code, f"{count(len(rows), 'row')} of {file.name} {problem}: {some(rows)}.", remedy, rows)
        for rows, code, problem, remedy in (
            (unmatched, "row-unmatched", "matched no image", "Mend the paths, or remove the rows."),
            (ambiguous, "row-ambiguous", "matched several images and went unused", "Give more of each path."),
        )
        if rows
    ]
    return rows_of_image, findings
