"""How evenly dl-split and iterative-stratification divide the classes of multi-label data.

    python -m venv .venv-multilabel && .venv-multilabel/bin/pip install . iterative-stratification
    .venv-multilabel/bin/python benchmarks/multilabel.py [SPLITS ...]

Each SPLITS is a split folder whose labels and groups are added to the drawn cases. The figure is the worst
deviation of any class's share in any split from 70/20/10, in percentage points: the mean over the seeds,
and the highest. The peer knows no groups, so it is free to break them, and the last column counts that.
"""

import sys
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import numpy as np
from iterstrat.ml_stratifiers import IterativeStratification
from threadpoolctl import threadpool_limits

import dl_split
from dl_split.core.columns import first_rows, join_values, texts
from dl_split.core.sizes import Ratio
from dl_split.core.splits import NOWHERE, SPLITS
from dl_split.core.table import ImageTable
from dl_split.selection.draw import Draw, Strata
from dl_split.selection.targets import target_of

SHARES = np.array([0.7, 0.2, 0.1])
SEEDS = range(5)


def drawn(images: int, classes: int, mean_group: float) -> tuple[ImageTable, np.ndarray]:
    """Long-tailed classes that come in correlated pairs. The images of a group show much the same."""
    random = np.random.RandomState(images + classes)
    group = first_rows(texts(map(str, np.cumsum(random.rand(images) < 1 / mean_group))))
    chance = np.maximum(0.5 / np.arange(1, classes + 1) ** 0.9, 20 / images)
    has = (random.rand(images, classes) < chance)[group] & (random.rand(images, classes) < 0.9)
    has[:, 1::2] |= has[:, : classes - 1 : 2] & (random.rand(images, classes // 2) < 0.2)
    present = [np.flatnonzero(row) for row in has]
    label = texts(join_values(f"c{number:03}" for number in row) or "background" for row in present)
    instances = texts(join_values(map(str, random.geometric(0.6, len(row)))) or "0" for row in present)
    return ImageTable.of(Path(), texts(map(str, range(images))), label=label, instances=instances), group


def cases(folders: list[str]) -> Iterator[tuple[str, ImageTable, np.ndarray]]:
    for images, classes in ((300, 8), (2_000, 20), (20_000, 80)):
        for mean_group in (1, 3):
            yield f"drawn, {classes} classes", *drawn(images, classes, mean_group)
    for folder in folders:
        columns = dl_split.ls(folder, show=["path", "split", "label", "instances", "group"]).columns
        rows = np.isin(columns["split"], SPLITS) & (texts(columns["label"]) != "")
        path, label, instances, group = (texts(columns[name])[rows] for name in ("path", "label", "instances", "group"))
        yield Path(folder).name, ImageTable.of(Path(), path, label=label, instances=instances), first_rows(group)


def ours(table: ImageTable, group: np.ndarray, seed: int) -> np.ndarray:
    everyone = np.ones(len(table), bool)
    target = target_of(table, Ratio(tuple(Fraction(str(share)) for share in SHARES)), everyone, ~everyone)
    keys = np.arange(len(table), dtype=np.uint64)
    allowed = np.tile([True, True, True, False], (len(table), 1))
    return Draw(Strata.of(table), target, keys, np.full(len(table), NOWHERE), allowed, seed).run(group)


def theirs(has: np.ndarray, seed: int) -> np.ndarray:
    random = np.random.RandomState(seed)
    order = random.permutation(len(has))  # As the peer's own splitters do.
    return IterativeStratification(has[order], SHARES, random)[np.argsort(order)]


def worst_deviation(has: np.ndarray, split: np.ndarray) -> float:
    shares = np.array([has[split == one].sum(axis=0) for one in range(3)]) / has.sum(axis=0)
    return 100 * float(np.abs(shares - SHARES[:, None]).max())


def main(folders: list[str]) -> None:
    print("| Data | Images | Groups | dl-split | iterative-stratification | Groups broken (ours, theirs) |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, table, group in cases(folders):
        rows, classes, _, names = table.label_entries()
        has = np.zeros((len(table), len(names)), bool)
        has[rows, classes] = True
        draws = [ours(table, group, seed) for seed in SEEDS], [theirs(has, seed) for seed in SEEDS]
        worst = [[worst_deviation(has, split) for split in splits] for splits in draws]
        broken = [np.mean([len(set(group[split != split[group]])) for split in splits]) for splits in draws]
        figures = " | ".join(f"{np.mean(one):.2f} ({max(one):.2f})" for one in worst)
        print(f"| {name} | {len(table):,} | {len(set(group)):,} | {figures} | {broken[0]:,.0f}, {broken[1]:,.0f} |")


if __name__ == "__main__":
    with threadpool_limits(1):
        main(sys.argv[1:])
