"""Score dl-split's `similar` links beside imagededup and cleanvision, on folders of your own.

    python benchmarks/similarity.py PHOTOS CELLS --seeds 3 --peers .venv-bench/bin/python
    python benchmarks/similarity.py TILES --truth tiles.csv --views 6

Without --truth, edited copies are planted among a folder's images. Either way the tools see the images
under meaningless names. A pair is found if it ends in one group of at most 24 images.
"""

import argparse
import csv
import io
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import combinations
from pathlib import Path
from unittest.mock import Mock

import numpy as np
from PIL import Image, ImageEnhance

LARGEST_GROUP = 24
COPIES_PER_EDIT = 30
SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp"}
PHASH_THRESHOLDS = range(0, 21, 2)

Random = np.random.Generator
Groups = dict[str, str]
"""The group of each file name. A file that is left out is alone."""


def as_jpeg(image: Image.Image, quality: int) -> Image.Image:
    saved = io.BytesIO()
    image.save(saved, "JPEG", quality=quality)
    return Image.open(saved)


def noisy(image: Image.Image, random: Random, sigma: float = 4) -> Image.Image:
    pixels = np.asarray(image)
    return Image.fromarray((pixels + random.normal(0, sigma, pixels.shape)).round().clip(0, 255).astype(np.uint8))


def cropped(image: Image.Image, random: Random) -> Image.Image:
    left, top, right, bottom = (random.uniform(0.01, 0.05, 4) * (image.size * 2)).round()
    return image.crop((left, top, image.width - right, image.height - bottom))


def tilted(image: Image.Image, random: Random) -> Image.Image:
    return image.rotate(random.uniform(1, 5) * random.choice([-1, 1]), Image.Resampling.BILINEAR)


EDITS: dict[str, Callable[[Image.Image, Random], Image.Image]] = {
    "png": lambda image, _: image,
    "jpeg": lambda image, _: as_jpeg(image, 70),
    "resize": lambda image, _: image.resize((round(image.width * 0.6), round(image.height * 0.6))),
    "flip": lambda image, random: image.transpose(Image.Transpose(random.integers(2))),
    "turn": lambda image, random: image.rotate(90 * int(random.integers(1, 4)), expand=True),
    "brightness": lambda image, random: ImageEnhance.Brightness(image).enhance(random.uniform(0.7, 1.15)),
    "noise": noisy,
    "crop": cropped,
    "tilt": tilted,
}


@dataclass
class Trial:
    """A folder of images under meaningless names, and what is known about them."""

    folder: Path
    random: Random
    subject: dict[str, str] = field(default_factory=dict)
    """The original or the object that each file shows."""
    pairs: dict[str, list[tuple[str, str]]] = field(default_factory=lambda: defaultdict(list))
    """The pairs to find, by kind."""

    def add(self, content: bytes, suffix: str, subject: str) -> str:
        name = "".join(self.random.choice(list("bcdfhjlmpqrstvwxz"), 16)) + suffix.lower()
        (self.folder / name).write_bytes(content)
        self.subject[name] = subject
        return name


def plant_copies(trial: Trial, images: Path) -> None:
    originals = sorted(path for path in images.rglob("*") if path.suffix.lower() in SUFFIXES)
    if not originals:
        sys.exit(f"No images in {images}")
    names = [trial.add(path.read_bytes(), path.suffix, str(path)) for path in originals]
    edits = list(EDITS) * COPIES_PER_EDIT
    for edit, index in zip(edits, np.resize(trial.random.permutation(len(names)), len(edits)), strict=True):
        with Image.open(originals[index]) as image:
            copy = EDITS[edit](image.convert("L" if image.mode == "L" else "RGB"), trial.random)
        saved = io.BytesIO()
        # The JPEG edit has had its loss already; all others but the PNG one get a little.
        file_format = "PNG" if edit in ("png", "jpeg") else "JPEG"
        copy.save(saved, file_format, quality=90, compress_level=1)
        name = trial.add(saved.getvalue(), f".{file_format}", str(originals[index]))
        trial.pairs[edit].append((names[index], name))


def read_truth(trial: Trial, images: Path, table: Path, views: int | None) -> None:
    shots = defaultdict(list)
    with table.open(newline="", encoding="utf-8") as rows:
        for path, subject, *_ in list(csv.reader(rows))[1:]:
            shots[subject].append(trial.add((images / path).read_bytes(), Path(path).suffix, subject))
    for names in shots.values():
        if views in (None, len(names)):
            trial.pairs["same object"] += combinations(names, 2)


def run_dl_split(folder: Path) -> Groups:
    import dl_split

    with tempfile.TemporaryDirectory() as scratch:
        os.environ["DL_SPLIT_CACHE_DIR"] = str(Path(scratch, "cache"))
        dl_split.split(folder, out=Path(scratch, "splits"))
        with Path(scratch, "splits", "manifest.csv").open(newline="", encoding="utf-8") as manifest:
            return {row["path"]: row["group"] for row in csv.DictReader(manifest)}


def run_peers(folder: Path) -> dict[str, list[Groups]]:
    """Each peer's groups, at each setting worth trying. Runs in the peers' environment."""
    from cleanvision import Imagelab
    from scipy.sparse.csgraph import connected_components

    # imagededup imports PyTorch for its neural network, which pHash doesn't use.
    for module in ("methods.cnn", "utils.models"):
        sys.modules[f"imagededup.{module}"] = Mock()
    from imagededup.methods import PHash

    lab = Imagelab(data_path=str(folder), verbose=False)
    lab.find_issues({"exact_duplicates": {}, "near_duplicates": {}}, verbose=False)
    sets = lab.info["exact_duplicates"]["sets"] + lab.info["near_duplicates"]["sets"]
    cleanvision = {Path(path).name: str(number) for number, paths in enumerate(sets) for path in paths}

    hashes = PHash(verbose=False).encode_images(str(folder))
    bits = np.array([int(each, 16) for each in hashes.values()], np.uint64)
    distances = np.bitwise_count(bits[:, None] ^ bits)
    labels = (connected_components(distances <= limit)[1] for limit in PHASH_THRESHOLDS)
    imagededup = [dict(zip(hashes, map(str, each), strict=True)) for each in labels]
    return {"imagededup pHash, best threshold": imagededup, "cleanvision": [cleanvision]}


def ask_peers(python: Path, folder: Path) -> dict[str, list[Groups]]:
    answer = folder.parent / "peers.json"
    run = subprocess.run([python, __file__, folder, "--answer", answer], capture_output=True, text=True)
    if run.returncode:
        sys.exit(f"The peers failed:\n{run.stderr}")
    return json.loads(answer.read_text())


@dataclass(frozen=True)
class Score:
    found: Counter[str]
    largest: int
    merged: int
    """Subjects that share a group with another."""

    @classmethod
    def of(cls, trial: Trial, groups: Groups) -> "Score":
        group = {name: groups.get(name) or name for name in trial.subject}
        sizes = Counter(group.values())
        found = Counter(
            kind
            for kind, pairs in trial.pairs.items()
            for one, other in pairs
            if group[one] == group[other] and sizes[group[one]] <= LARGEST_GROUP
        )
        subjects = defaultdict(set)
        for name, subject in trial.subject.items():
            subjects[group[name]].add(subject)
        merged = set().union(*(each for each in subjects.values() if len(each) > 1))
        return cls(found, max(sizes.values()), len(merged))


def benchmark(images: Path, options: argparse.Namespace) -> None:
    wanted: Counter[str] = Counter()
    scores = defaultdict(list)
    for seed in range(options.seeds):
        with tempfile.TemporaryDirectory() as scratch:
            trial = Trial(Path(scratch, "images"), np.random.default_rng(seed))
            trial.folder.mkdir()
            if options.truth:
                read_truth(trial, images, options.truth, options.views)
            else:
                plant_copies(trial, images)
            results = {"dl-split": [run_dl_split(trial.folder)]}
            if options.peers:
                results |= ask_peers(options.peers, trial.folder)
        wanted.update({kind: len(pairs) for kind, pairs in trial.pairs.items()})
        for tool, settings in results.items():
            tried = (Score.of(trial, groups) for groups in settings)
            scores[tool].append(max(tried, key=lambda score: score.found.total()))
    print_table(images.name, wanted, scores)


def print_table(title: str, wanted: Counter[str], scores: dict[str, list[Score]]) -> None:
    found = [sum((score.found for score in each), Counter()) for each in scores.values()]
    rows = [[title, *scores], ["---"] * (len(scores) + 1)]
    rows += [[kind, *(f"{each[kind] / count:.1%}" for each in found)] for kind, count in wanted.items()]
    if len(wanted) > 1:
        rows.append(["**all**", *(f"**{each.total() / wanted.total():.1%}**" for each in found)])
    rows.append(["largest group", *(str(max(one.largest for one in each)) for each in scores.values())])
    rows.append(["originals merged", *(str(max(one.merged for one in each)) for each in scores.values())])
    print(*(f"| {' | '.join(row)} |" for row in rows), sep="\n", end="\n\n", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--truth", type=Path, help="a CSV with a header: path in the folder, then object")
    parser.add_argument("--views", type=int, help="with --truth, score only objects with this many images")
    parser.add_argument("--seeds", type=int, default=1, help="how many times to plant copies")
    parser.add_argument("--peers", type=Path, help="a Python that has imagededup and cleanvision")
    parser.add_argument("--answer", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.answer:
        options.answer.write_text(json.dumps(run_peers(options.folders[0])))
        return
    for images in options.folders:
        benchmark(images, options)


if __name__ == "__main__":
    main()
