"""Time dl-split beside its peers, and print a Markdown table.

Usage: python benchmarks/speed.py --peers PYTHON [--folder IMAGES]... [CASE]...

PYTHON has benchmarks/peers.txt installed. With no case named, all run; the inputs take about 30 GB.
A time is the median of at least three runs, or of as many as the variable RUNS says.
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
from review_page import review_timings
from timing import Timing, Work, in_turn, once, timed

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
CONVERTERS = {
    "supervision": """
import sys, supervision
data = supervision.DetectionDataset.from_yolo(*(f"{sys.argv[1]}/{name}" for name in ("images", "labels", "data.yaml")))
data.as_coco("peer/images", "peer/annotations.json")
""",
    "Datumaro": """
import sys, datumaro
datumaro.Dataset.import_from(sys.argv[1], "yolo").export("peer", "coco_instances", save_media=True)
""",
}


@dataclass(frozen=True)
class Row:
    work: str
    ours: Timing
    peer: str
    theirs: Timing

    def __str__(self) -> str:
        speed = self.theirs.seconds / self.ours.seconds
        result = f"{speed:.1f}x faster" if speed > 1 else f"{1 / speed:.1f}x the time"
        if 0.85 < speed < 1.15:
            result = f"{1 / speed:.2f}x the time"
        return f"| {self.work} | {self.ours} | {self.peer} | {self.theirs} | {result} |"


def through_api(call: str) -> list[str]:
    return [sys.executable, "-c", f"import dl_split; dl_split.{call}"]


@dataclass(frozen=True)
class Bench:
    peers: Path
    inputs: Path

    def wipe(self, *names: str) -> None:
        for name in names:
            shutil.rmtree(name, ignore_errors=True)

    def first_split(self, images: Path) -> Work:
        return Work([DL_SPLIT, "split", images], lambda: self.wipe("cache", "splits"))

    def first_run(self, images: Path) -> Timing:
        return timed(*self.first_split(images))

    def floor(self, images: Path) -> Timing:
        """It runs first, and so brings the files into memory for all."""
        once([sys.executable, HERE / "floor.py", images])
        return timed([sys.executable, HERE / "floor.py", images])

    def split_folders(self, images: Path, how: str | bool) -> Timing:
        return timed([self.peers, "-c", SPLIT_FOLDERS.format(how), images, "peer"], lambda: self.wipe("peer"))

    def cold(self, name: str, source: Input | Path, has_peer: bool = True) -> Iterator[Row]:
        images = source.build(self.inputs) if isinstance(source, Input) else source
        least, peers = self.floor(images), [Work([self.peers, "-c", CLEANVISION, images])] * has_peer
        ours, *theirs = in_turn(self.first_split(images), *peers)
        for peer, timing in zip(("Pillow floor", "cleanvision"), (least, *theirs), strict=False):
            yield Row(f"`split`, {name}", ours, peer, timing)

    def everyday(self, count: int) -> Iterator[Row]:
        source = Input(count, SMALL, "jpg")
        images, name = source.build(self.inputs), f"{count:,} JPEG of 224 px"
        least, first = self.floor(images), self.first_run(images)
        yield Row(f"`split`, {name}", first, "Pillow floor", least)
        linking = self.split_folders(images, "symlink")
        for work, command in {
            "`split` unchanged": [DL_SPLIT, "split", images],
            "`dl_split.update()` unchanged": through_api("update('splits')"),
        }.items():
            yield Row(f"{work}, {name}", timed(command), "split-folders, symlinks", linking)
        for work in ("check splits", "report splits", f"scan {images}"):
            yield Row(f"`{work.split()[0]}`, {name}", timed([DL_SPLIT, *work.split(" ", 1)]), "first `split`", first)
        export = timed([DL_SPLIT, "export", "splits", "-o", "export", "--as", "folders"], lambda: self.wipe("export"))
        yield Row(f"`export`, {name}", export, "split-folders", self.split_folders(images, False))
        yield Row(f"`split` after 1% more, {name}", self.grown(source, count // 100), "first `split`", first)
        self.wipe("export", "peer")

    def grown(self, source: Input, more: int) -> Timing:
        """Each run adds other images to those that were just split."""
        images, added = source.build(self.inputs), list[Path]()

        def grow() -> None:
            start = source.images + len(added)
            added.extend(source.draw(images, number) for number in range(start, start + more))

        try:
            return timed([DL_SPLIT, "split", images], grow)
        finally:
            for file in added:
                file.unlink()

    def growth(self) -> Iterator[Row]:
        sources, name = [Input(count, SMALL, "jpg") for count in (10_000, 100_000)], "100,000 JPEG of 224 px"
        tenth, whole = (self.first_run(source.build(self.inputs)) for source in sources)
        yield Row(f"`split`, {name}", whole, "10,000 of them", tenth)
        yield Row(f"`split` after 1% more, {name}", self.grown(sources[1], 1000), "first `split`", whole)

    def rows(self) -> Iterator[Row]:
        images = Input(100_000, TINY, "jpg").build(self.inputs)
        self.wipe("splits", "before")
        once([DL_SPLIT, "split", images])
        unchanged = timed([DL_SPLIT, "split", images])
        shutil.copytree("splits", "before")
        with open("splits/manifest.csv", newline="") as manifest, open("predictions.csv", "w") as predictions:
            rows = list(csv.DictReader(manifest))
            predictions.write("path,prediction\n" + "".join(f"{row['path']},{row['label']}\n" for row in rows))
        one, other = [row["path"] for row in rows if row["split"] == "test"][:2]

        def restore() -> None:
            self.wipe("splits")
            shutil.copytree("before", "splits")
            Path("corrections.csv").unlink(missing_ok=True)

        for line, call in {
            "ls splits": "ls('splits')",
            f"move splits --to train {one}": f"move('splits', 'train', '{one}')",
            f"label splits --to other {one}": f"label('splits', 'other', '{one}')",
            f"exclude splits {one}": f"exclude('splits', '{one}')",
            f"link splits {one} {other}": f"link('splits', '{one}', '{other}')",
            "diff before splits": "diff('before', 'splits')",
            "score splits predictions.csv": "score('splits', 'predictions.csv')",
            "pick splits -n 500": "pick('splits', number=500)",
            "lock splits": "lock('splits')",
        }.items():
            by_command, by_function = timed([DL_SPLIT, *line.split()], restore), timed(through_api(call), restore)
            yield Row(f"`{line.split()[0]}`, 100,000 rows", by_command, "its function", by_function)
        restore()
        for work, timing in review_timings([DL_SPLIT, "review", "splits", "--no-browser"], restore).items():
            yield Row(f"`review`, 100,000 rows: {work}", timing, "unchanged `split`", unchanged)
        restore()

    def conversion(self) -> Iterator[Row]:
        """The peers split nothing and look for no copies, so the `split` is timed apart, and without its search."""
        images, name = Input(20_000, SMALL, "jpg", "yolo").build(self.inputs), "20,000 images from YOLO to COCO"
        self.wipe("splits")
        once([DL_SPLIT, "split", images, "--similar", "off"])
        export = timed([DL_SPLIT, "export", "splits", "-o", "export", "--as", "coco"], lambda: self.wipe("export"))
        split = timed([DL_SPLIT, "split", images, "--similar", "off"], lambda: self.wipe("cache", "splits"))
        for peer, script in CONVERTERS.items():
            theirs = timed([self.peers, "-c", script, images], lambda: self.wipe("peer"))
            yield Row(f"`export`, {name}", export, peer, theirs)
            yield Row("The same after a first `split`", Timing(split.seconds + export.seconds, 0), peer, theirs)
        self.wipe("export", "peer")

    def million(self) -> Iterator[Row]:
        sources, name = [Input(count, TINY, "jpg") for count in (100_000, 1_000_000)], "1,000,000 JPEG of 32 px"
        tenth, whole = (self.first_run(source.build(self.inputs)) for source in sources)
        yield Row(f"`split`, {name}", whole, "100,000 of them", tenth)
        # A hardlink changes its file's stamp, so the export comes last.
        yield Row(f"`split` after one more, {name}", self.grown(sources[1], 1), "first `split`", whole)
        once([DL_SPLIT, "split", sources[1].build(self.inputs)])
        export = timed(
            [DL_SPLIT, "export", "splits", "-o", "export", "--files", "hardlink"], lambda: self.wipe("export")
        )
        yield Row(f"`export --files hardlink`, {name}", export, "first `split`", whole)
        self.wipe("export")

    def annotated_million(self) -> Iterator[Row]:
        """From YOLO's many files to COCO's few large ones, and then from those."""
        images = Input(1_000_000, TINY, "jpg", "yolo").build(self.inputs)
        for source, layout in (("YOLO", "coco"), ("COCO", "yolo")):
            self.wipe("splits")
            split = once([DL_SPLIT, "split", images, "--similar", "off"])
            command = [DL_SPLIT, "export", "splits", "-o", layout, "--as", layout, "--files", "hardlink"]
            work = f"`export --as {layout} --files hardlink`, 1,000,000 images from {source}"
            yield Row(work, timed(command, partial(self.wipe, layout)), "`split --similar off`", split)
            self.wipe(f"{layout}/.dl-split-export")
            images = Path(layout)
        self.wipe("coco", "yolo")

    def help(self) -> Iterator[Row]:
        yield Row(
            "`--help`",
            timed([DL_SPLIT, "--help"]),
            "`import click`",
            timed([sys.executable, "-c", "import click"]),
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
        yield Row("The draw, 100,000 images in 30,000 groups", ours, "`StratifiedGroupKFold`", theirs)

    def cases(self) -> dict[str, Callable[[], Iterator[Row]]]:
        return {
            "help": self.help,
            "draw": self.draw,
            "photos-1000": partial(self.cold, "1,000 JPEG of 500 px", Input(1000, PHOTO, "jpg")),
            "photos-10000": partial(self.cold, "10,000 JPEG of 500 px", Input(10_000, PHOTO, "jpg")),
            "png": partial(self.cold, "3,000 PNG of 300 px", Input(3000, (300, 300), "png")),
            "parts": partial(self.cold, "1,000 look-alike parts", Input(1000, (300, 300), "jpg", "parts")),
            "tiles": partial(self.cold, "1,000 overlapping tiles", Input(1000, SMALL, "jpg", "tiles")),
            "tiny": partial(self.cold, "60,000 JPEG of 32 px", Input(60_000, TINY, "jpg")),
            "large-jpeg": partial(self.cold, "300 JPEG of 5 MP", Input(300, LARGE, "jpg")),
            "large-png": partial(self.cold, "300 PNG of 5 MP", Input(300, LARGE, "png")),
            "large-bmp": partial(self.cold, "300 BMP of 5 MP", Input(300, LARGE, "bmp"), has_peer=False),
            "everyday-1000": partial(self.everyday, 1000),
            "everyday-50000": partial(self.everyday, 50_000),
            "rows": self.rows,
            "conversion": self.conversion,
            "growth": self.growth,
            "million": self.million,
            "annotated-million": self.annotated_million,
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
    chosen[:0] = [partial(bench.cold, Path(folder).name, Path(folder)) for folder in arguments.folder]

    compileall.compile_dir(HERE.parent / "dl_split", quiet=1)  # As an install does.
    scratch = HERE.parent / ".bench" / "scratch"
    scratch.mkdir(parents=True, exist_ok=True)
    os.chdir(scratch)
    os.environ["DL_SPLIT_CACHE_DIR"] = str(scratch / "cache")
    print("| Work | dl-split | Beside | Its time | Result |\n|---|---|---|---|---|")
    for case in chosen:
        for row in case():
            print(row, flush=True)


if __name__ == "__main__":
    main()
