"""Findings on the sizes of the splits and on the classes in them."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from dl_split.checks.population import Population
from dl_split.core.columns import explode, first_rows
from dl_split.core.findings import Finding, finding
from dl_split.core.phrases import count, some
from dl_split.core.splits import SPLITS, TEST, TRAIN, VAL
from dl_split.core.summaries import Count, Tally
from dl_split.core.table import ImageTable, is_trained
from dl_split.dataset.objects.origins import roboflow_sources

_AUGMENTED_NAME = re.compile(r"(?:^|[-_/])aug(?:mented[^/]*|[-_]?\d{1,3}(?:_[^/]*)?)?\.\w+$")


def balance_findings(population: Population, tally: Tally) -> Iterator[Finding]:
    yield from _sizes(population, tally.total)
    yield from _classes(population, tally)
    yield from _augmented(population.table)
    table = population.table
    if paths := table.path[table.unlabelled & is_trained(table.split)].tolist():
        yield finding(
            "unlabelled-trained",
            f"{count(len(paths), 'unlabelled image')} in train or val: {some(paths)}.",
            "Label them, or move them to test.",
            paths,
        )


def _sizes(population: Population, total: Count) -> Iterator[Finding]:
    if total.target is None or not (images := sum(total.images)):
        return
    asked = np.asarray(population.target.shares.any(axis=0)) if population.target else np.zeros(len(SPLITS), bool)
    off = []
    for split, (name, actual, wanted) in enumerate(zip(SPLITS, total.images, total.target, strict=True)):
        if asked[split] and not np.any(population.table.split == split):
            remedy = "Every class goes to train first, and groups stay whole. Add images or, after moves, --redraw."
            yield finding("split-empty", f"{name} was asked for, and has no images.", remedy)
        elif abs(actual - wanted) > max(1, population.limits.tolerance * images / 100):
            off.append((abs(actual - wanted), f"{name} holds {actual / images:.1%} rather than {wanted / images:.1%}"))
    if not off:
        return
    sizes = np.bincount(population.group[population.counted])
    if sizes.max() > max(off)[0]:
        largest = population.table.path[np.argmax(sizes)]
        remedy = f"Groups stay whole, and that of {largest} has {sizes.max():,} images. See `dl-split ls --group-of`."
    else:
        remedy = "Small classes reach every split first. After moves or deletions, --redraw restores the sizes."
    yield finding("size-off", f"Of the images, {', '.join(words for _, words in off)}.", remedy)


def _classes(population: Population, tally: Tally) -> Iterator[Finding]:
    rows, classes, names = explode(population.table.label)

    def paths(lacking: list[Count]) -> list[str]:
        wanted = {row.name for row in lacking}
        is_wanted = np.array([name in wanted for name in names])
        found: list[str] = population.table.path[
            np.unique(rows[is_wanted[classes] & population.counted[rows]])
        ].tolist()
        return found

    def lacks(row: Count, split: int) -> bool:
        is_asked = row.target[split] > 0 if row.target else tally.total.images[split] > 0
        return is_asked and not row.images[split]

    def listed(lacking: list[Count]) -> str:
        return some(
            [f"{r.name} ({count(sum(r.images), 'image')}, {count(sum(r.groups), 'group')})" for r in lacking],
            4,
        )

    if untrained := [row for row in tally.classes if lacks(row, TRAIN)]:
        message = f"train lacks {listed(untrained)}."
        remedy = "A model cannot learn it. Move some of its images to train, or draw again with --redraw."
        found = finding("class-not-trained", message, remedy, paths(untrained))
        # In someone else's split this may be the point, as it is in anomaly detection.
        yield found if population.target and not population.settings.adopt else replace(found, severity="warning")
    for splits in ((VAL, TEST), (VAL,), (TEST,)):
        if lacking := [row for row in tally.classes if tuple(s for s in (VAL, TEST) if lacks(row, s)) == splits]:
            is_too_rare = all(sum(row.groups) < len(SPLITS) for row in lacking)
            yield finding(
                "class-missing",
                f"{' and '.join(SPLITS[s] for s in splits)} lack{'s' * (len(splits) == 1)} {listed(lacking)}.",
                "A class needs three groups to reach all three splits: add images of other objects."
                if is_too_rare
                else "Add images of it, move some there, or draw again with --redraw.",
                paths(lacking),
            )
    if few := [row for row in tally.classes if sum(row.images) < population.limits.min_per_class]:
        message = f"Fewer than {population.limits.min_per_class} images: {listed(few)}."
        yield finding("too-few-images", message, "Add images, or merge classes with --map OLD=NEW.", paths(few))


def _augmented(table: ImageTable) -> Iterator[Finding]:
    """They make results look steadier than they are. One Roboflow image of a source may be the original."""
    paths = table.path[np.isin(table.split, (VAL, TEST))]
    source = first_rows(roboflow_sources(paths))
    is_copy = np.bincount(source, minlength=len(paths))[source] > 1
    if "aug" in "".join(paths.tolist()):
        is_copy |= [bool(_AUGMENTED_NAME.search(path)) for path in paths.tolist()]
    if copies := paths[is_copy].tolist():
        yield finding(
            "augmented-evaluated",
            f"{count(len(copies), 'image')} in val or test are augmented copies: {some(copies, 1)}.",
            "They do not leak, but count one picture several times. Split the originals, and export with --augment.",
            copies,
        )
