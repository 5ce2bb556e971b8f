"""Time dl-split beside its peers, and print a Markdown table.

Usage: python benchmarks/speed.py --peers PYTHON [--folder IMAGES]... [CASE]...

PYTHON has benchmarks/peers.txt installed. With no case named, all run; the inputs take about 20 GB.
"""

import argparse
import compileall
import csv
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from inputs import Input
from timing import Timing, once, timed

HERE = Path(__file__).resolve().parent
DL_SPLIT = Path(sys.executable).with_name("dl-split")
PHOTO, LARGE, SMALL, TINY = (500, 375), (2592, 1944), (224, 224), (32, 32)

CLEANVISION = """
import os, sys
from cleanvision import Imagelab
Imagelab(sys.argv[1], verbose=False).find_issues(
    {"exact_duplicates": {}, "near_duplicates": {}}, n_jobs=os.cpu_count(), verbose=False
)
"""
SPLIT_FOLDERS = "import sys, splitfolders; splitfolders.ratio(sys.argv[1], sys.argv[2], ratio=(.7, .2, .1), move={!r})"


@dataclass(frozen=True)
class Row:
    work: str
    ours: Timing
    peer: str
    theirs: Timing
    target: float | None = None
    """How many times as fast we mean to be. Below 1, how much slower we may be."""

    def __str__(self) -> str:
        def spelled(speed: float) -> str:
            return f"{speed:.1f}x faster" if speed > 1 else f"{1 / speed:.1f}x the time"

        speed = self.theirs.seconds / self.ours.seconds
        goal = f"{spelled(self.target)}: {'met' if speed >= self.target else 'missed'}" if self.target else ""
        return f"| {self.work} | {self.ours} | {self.peer} | {self.theirs} | {spelled(speed)} | {goal} |"


@dataclass(frozen=True)
class Bench:
    peers: Path
    inputs: Path

    def wipe(self, *names: str) -> None:
        for name in names:
            shutil.rmtree(name, ignore_errors=True)

    def first_run(self, images: Path) -> Timing:
        return timed([DL_SPLIT, "split", images], lambda: self.wipe("cache", "splits"))

    def floor(self, images: Path) -> Timing:
        """It runs first, and so brings the files into memory for all."""
        once([sys.executable, HERE / "floor.py", images])
        return timed([sys.executable, HERE / "floor.py", images])

    def split_folders(self, images: Path, how: str | bool) -> Timing:
        return timed([self.peers, "-c", SPLIT_FOLDERS.format(how), images, "peer"], lambda: self.wipe("peer"))

    def cold(
        self, name: str, source: Input | Path, over_peer: float | None, floor: float | None = None
    ) -> Iterator[Row]:
        images = source.build(self.inputs) if isinstance(source, Input) else source
        least, ours = self.floor(images), self.first_run(images)
        yield Row(f"`split`, {name}", ours, "Pillow floor", least, floor)
        if over_peer:
            yield Row(
                f"`split`, {name}", ours, "cleanvision", timed([self.peers, "-c", CLEANVISION, images]), over_peer
            )

    def everyday(self, count: int) -> Iterator[Row]:
        source, is_large = Input(count, SMALL, "jpg"), count >= 50_000
        images, name = source.build(self.inputs), f"{count:,} JPEG of 224 px"
        least, first = self.floor(images), self.first_run(images)
        yield Row(f"`split`, {name}", first, "Pillow floor", least, 1 / 2 if is_large else None)
        linking = self.split_folders(images, "symlink")
        for work, command in {
            "`split` unchanged": [DL_SPLIT, "split", images],
            "`update` unchanged": [DL_SPLIT, "update", "splits"],
            "`dl_split.update()` unchanged": [sys.executable, "-c", "import dl_split; dl_split.update('splits')"],
        }.items():
            yield Row(f"{work}, {name}", timed(command), "split-folders, symlinks", linking, 2 if is_large else None)
        for work in ("check splits", "report splits", f"scan {images}"):
            yield Row(f"`{work.split()[0]}`, {name}", timed([DL_SPLIT, *work.split(" ", 1)]), "first `split`", first)
        export = timed([DL_SPLIT, "export", "splits", "-o", "export", "--as", "folders"], lambda: self.wipe("export"))
        yield Row(
            f"`export`, {name}", export, "split-folders", self.split_folders(images, False), 2 if is_large else None
        )
        yield Row(f"`split` after 1% more, {name}", self.grown(source), "first `split`", first, 4 if is_large else None)
        self.wipe("export", "peer")

    def grown(self, source: Input) -> Timing:
        """Add a hundredth to the images that were just split."""
        images = source.build(self.inputs)
        added = [source.draw(images, source.images + number) for number in range(source.images // 100)]
        try:
            return once([DL_SPLIT, "split", images])
        finally:
            for file in added:
                file.unlink()

    def growth(self) -> Iterator[Row]:
        sources, name = [Input(count, SMALL, "jpg") for count in (10_000, 100_000)], "100,000 JPEG of 224 px"
        tenth, whole = (self.first_run(source.build(self.inputs)) for source in sources)
        yield Row(f"`split`, {name}", whole, "10,000 of them", tenth, 1 / 12)
        yield Row(f"`split` after 1% more, {name}", self.grown(sources[1]), "first `split`", whole, 4)

    def rows(self) -> Iterator[Row]:
        images = Input(100_000, TINY, "jpg").build(self.inputs)
        self.wipe("splits", "before")
        once([DL_SPLIT, "split", images])
        unchanged = timed([DL_SPLIT, "split", images])
        shutil.copytree("splits", "before")
        with open("splits/manifest.csv", newline="") as manifest, open("predictions.csv", "w") as predictions:
            rows = list(csv.DictReader(manifest))
            predictions.write("path,prediction\n" + "".join(f"{row['path']},{row['label']}\n" for row in rows))
        tested = next(row["path"] for row in rows if row["split"] == "test")
        for arguments in (
            ["ls", "splits"],
            ["move", "splits", "--to", "train", tested],
            ["diff", "before", "splits"],
            ["score", "splits", "predictions.csv"],
            ["lock", "splits"],
        ):
            restore = (
                partial(shutil.copytree, "before", "splits", dirs_exist_ok=True) if arguments[0] == "move" else list
            )
            yield Row(
                f"`{arguments[0]}`, 100,000 rows",
                timed([DL_SPLIT, *arguments], restore),
                "unchanged `split`",
                unchanged,
                1,
            )

    def million(self) -> Iterator[Row]:
        tenth, whole = (self.first_run(Input(count, TINY, "jpg").build(self.inputs)) for count in (100_000, 1_000_000))
        yield Row("`split`, 1,000,000 JPEG of 32 px", whole, "100,000 of them", tenth, 1 / 12)

    def help(self) -> Iterator[Row]:
        yield Row(
            "`--help`",
            timed([DL_SPLIT, "--help"]),
            "`import click`",
            timed([sys.executable, "-c", "import click"]),
            1 / 2,
        )

    def draw(self) -> Iterator[Row]:
        from sklearn.model_selection import StratifiedGroupKFold

        from dl_split.core.columns import texts
        from dl_split.core.settings import Settings
        from dl_split.core.sizes import sizes_of
        from dl_split.core.table import ImageTable
        from dl_split.selection.draw import Draw, Strata
        from dl_split.selection.targets import target_of

        random, count = np.random.default_rng(0), 100_000
        members = np.concatenate([np.arange(30_000), random.integers(0, 30_000, count - 30_000)])
        labels, everyone = random.integers(0, 10, count), np.ones(count, bool)
        table = ImageTable.of(Path(), texts(map(str, range(count))), label=texts(map(str, labels)))
        start = time.perf_counter()
        target = target_of(table, sizes_of(Settings()), everyone, ~everyone)
        keys = np.arange(count, dtype=np.uint64)
        Draw(Strata.of(table), target, keys, np.full(count, -1), np.ones((count, 4), bool), seed=0).run(members)
        middle = time.perf_counter()
        list(StratifiedGroupKFold(10).split(labels, labels, members))
        ours, theirs = Timing(middle - start, 0), Timing(time.perf_counter() - middle, 0)
        yield Row("The draw, 100,000 images in 30,000 groups", ours, "`StratifiedGroupKFold`", theirs, 50)

    def cases(self) -> dict[str, Callable[[], Iterator[Row]]]:
        return {
            "help": self.help,
            "draw": self.draw,
            "photos-1000": partial(self.cold, "1,000 JPEG of 500 px", Input(1000, PHOTO, "jpg"), 2),
            "photos-10000": partial(self.cold, "10,000 JPEG of 500 px", Input(10_000, PHOTO, "jpg"), 2),
            "png": partial(self.cold, "3,000 PNG of 300 px", Input(3000, (300, 300), "png"), 2),
            "tiny": partial(self.cold, "60,000 JPEG of 32 px", Input(60_000, TINY, "jpg"), 8),
            "large-jpeg": partial(self.cold, "300 JPEG of 5 MP", Input(300, LARGE, "jpg"), 4, 1 / 1.5),
            "large-png": partial(self.cold, "300 PNG of 5 MP", Input(300, LARGE, "png"), 2, 1 / 1.5),
            "large-bmp": partial(self.cold, "300 BMP of 5 MP", Input(300, LARGE, "bmp"), None, 1 / 1.5),
            "everyday-1000": partial(self.everyday, 1000),
            "everyday-50000": partial(self.everyday, 50_000),
            "rows": self.rows,
            "growth": self.growth,
            "million": self.million,
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--peers", type=os.path.abspath, required=True)
    parser.add_argument("--folder", type=os.path.abspath, action="append", default=[], help="your own images")
    parser.add_argument("cases", nargs="*")
    arguments = parser.parse_args()
    bench = Bench(Path(arguments.peers), HERE.parent / ".bench" / "inputs")
    cases = bench.cases()
    if unknown := set(arguments.cases) - cases.keys():
        parser.error(f"there is no case {unknown.pop()}; choose from {', '.join(cases)}")
    chosen = [cases[name] for name in arguments.cases or (() if arguments.folder else cases)]
    chosen += [partial(bench.cold, Path(folder).name, Path(folder), 1) for folder in arguments.folder]

    compileall.compile_dir(HERE.parent / "dl_split", quiet=1)  # As an install does.
    scratch = HERE.parent / ".bench" / "scratch"
    scratch.mkdir(parents=True, exist_ok=True)
    os.chdir(scratch)
    os.environ["DL_SPLIT_CACHE_DIR"] = str(scratch / "cache")
    print("| Work | dl-split | Beside | Its time | Result | Target |\n|---|---|---|---|---|---|")
    for case in chosen:
        for row in case():
            print(row, flush=True)


if __name__ == "__main__":
    main()
