"""How well `pick` covers a pool, and how soon the review page shows wrong labels.

Usage: python benchmarks/curation.py DATA

DATA holds the data sets that docs/similarity.md credits, in folders of their names, and truth/magnetic-tile.csv.
"""

import csv
import random
import shutil
import sys
from collections import Counter
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import dl_split
from dl_split.core.options import Options
from dl_split.curation.suspects import suspects
from dl_split.manifest.target import open_target
from dl_split.scan.run import carry_out

SEEDS = 20


def paths_in(folder: Path) -> list[str]:
    return dl_split.ls(folder, labels="none").columns["path"]


def rare_kinds(data: Path, pool: Path) -> None:
    for kind, number in {"solar-cells": 1000, "steel": 10, "screws": 10, "casting": 10}.items():
        for at, path in enumerate(random.Random(0).sample(paths_in(data / kind), number)):
            shutil.copy(data / kind / path, pool / f"{kind} {at}{Path(path).suffix}")
    picked = dl_split.pick(pool, number=30, labels="none", object="none").columns["path"]
    print("30 picks among 1,030:", dict(Counter(path.split()[0] for path in picked)))


def coverage(data: Path) -> None:
    with open(data / "truth/magnetic-tile.csv", newline="") as truth:
        tile = {row["path"]: row["tile"] for row in csv.DictReader(truth)}

    def reached(paths: list[str]) -> tuple[int, int]:
        return len({path.split("/")[0] for path in paths}), len({tile[path] for path in paths})

    picked = dl_split.pick(data / "magnetic-tile", number=50, labels="none").columns["path"]
    by_chance = [reached(random.Random(seed).sample(sorted(tile), 50)) for seed in range(SEEDS)]
    print("Classes and tiles in 50 picks:", reached(picked), "at random:", *map(mean, zip(*by_chance, strict=True)))


def flipped_labels(data: Path, table: Path, seed: int) -> float:
    """Of the flipped images that have a linked one, the share among as many of the first suspects."""
    images = dl_split.ls(data / "casting", show="path,label,group").columns
    paths, labels = images["path"], images["label"]
    flipped = set(random.Random(seed).sample(range(len(paths)), len(paths) // 20))
    other = dict(zip(sorted(set(labels)), sorted(set(labels), reverse=True), strict=True))
    rows = (f"{path},{other[labels[row]] if row in flipped else labels[row]}\n" for row, path in enumerate(paths))
    table.write_text("path,label\n" + "".join(rows))
    queue = carry_out(
        lambda run: suspects(open_target(run, [data / "casting"], {"group"})), Options.of({"labels": table})
    )
    sizes = Counter(images["group"])
    findable = {row for row in flipped if sizes[images["group"][row]] > 1}
    return len(findable & {one.row for one in queue[: len(findable)]}) / len(findable)


def main() -> None:
    data = Path(sys.argv[1]).resolve()
    with TemporaryDirectory() as pool, TemporaryDirectory() as tables:
        rare_kinds(data, Path(pool))
        coverage(data)
        shares = [flipped_labels(data, Path(tables, f"{seed}.csv"), seed) for seed in range(5)]
        print("Flipped labels that lead the queue:", *(f"{share:.0%}" for share in shares))


if __name__ == "__main__":
    main()
