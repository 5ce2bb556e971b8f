"""Score dl-split's `similar` links beside imagededup, cleanvision and DINOv2, on folders of your own.

    python benchmarks/similarity.py PHOTOS CELLS --half 2 --peers .venv-peers/bin/python
    python benchmarks/similarity.py PHOTOS --ground bench.jpg
    python benchmarks/similarity.py PHOTOS --tiles 0.25
    python benchmarks/similarity.py PHOTOS --shots 12
    python benchmarks/similarity.py TILES --objects tiles.csv --views 6
    python benchmarks/similarity.py STEEL --pairs overlaps.csv --largest 60

By default, edited copies are planted among a folder's images. The tools always see the images under meaningless
names. A pair is found if it ends in one group with at most --largest of the folder's own images.
"""

import argparse
import csv
import hashlib
import io
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import combinations
from pathlib import Path
from unittest.mock import Mock

import numpy as np
from edits import HARD, MILD, Random, from_the_hand, on_ground, three_at_once, tiles
from PIL import Image

SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp"}
GROUND_SIZE = 640, 480
PHASH_THRESHOLDS = range(0, 21, 2)
COSINE_THRESHOLDS = (0.999, 0.995, 0.99, 0.98, 0.97, 0.96, 0.95, 0.93, 0.9, 0.87, 0.84, 0.8, 0.75, 0.7, 0.6, 0.5)
SIDE_BY_SIDE = [(at, at + step) for at in range(9) for step in (1, 3) if at + step < 9 and (step == 3 or at % 3 < 2)]

Groups = dict[str, str]
"""The group of each file name. A file that is left out is alone."""


@dataclass
class Trial:
    """A folder of images under meaningless names, and what is known about them."""

    folder: Path
    random: Random
    subject: dict[str, str] = field(default_factory=dict)
    """The original or the object that each file shows."""
    pairs: dict[str, list[tuple[str, str]]] = field(default_factory=lambda: defaultdict(list))
    """The pairs to find, by kind."""
    planted: set[str] = field(default_factory=set)

    def add(self, content: bytes, suffix: str, subject: str) -> str:
        name = "".join(self.random.choice(list("bcdfhjlmpqrstvwxz"), 16)) + suffix.lower()
        (self.folder / name).write_bytes(content)
        self.subject[name] = subject
        return name

    def add_image(self, image: Image.Image, file_format: str, subject: str) -> str:
        saved = io.BytesIO()
        image.save(saved, file_format, quality=90, compress_level=1)
        return self.add(saved.getvalue(), f".{file_format}", subject)


def opened(path: Path) -> Image.Image:
    with Image.open(path) as image:
        return image.convert("L" if image.mode == "L" else "RGB")


def originals_in(images: Path, half: int | None) -> list[Path]:
    """All images, or every other one."""
    if not (originals := sorted(path for path in images.rglob("*") if path.suffix.lower() in SUFFIXES)):
        sys.exit(f"No images in {images}")
    return originals[half - 1 :: 2] if half else originals


def add_original(trial: Trial, path: Path, ground: str | None) -> str:
    if not ground:
        return trial.add(path.read_bytes(), path.suffix, str(path))
    behind = Image.new("RGB", GROUND_SIZE, "#ebebeb") if ground == "plain" else opened(Path(ground)).resize(GROUND_SIZE)
    return trial.add_image(on_ground(opened(path), behind, trial.random), "JPEG", str(path))


def plant_copies(trial: Trial, images: Path, options: argparse.Namespace, edits: dict) -> None:
    """Only the images of one half get copies, but all are there to be mistaken for them."""
    names = {path: add_original(trial, path, options.ground) for path in originals_in(images, None)}
    originals, kinds = originals_in(images, options.half), list(edits) * options.copies * (len(HARD) // len(edits))
    for kind, index in zip(kinds, np.resize(trial.random.permutation(len(originals)), len(kinds)), strict=True):
        original = originals[index]
        # The JPEG edit has had its loss already; all others but the PNG one get a little.
        file_format = "PNG" if kind in ("png", "jpeg") else "JPEG"
        name = trial.add_image(
            edits[kind](opened(trial.folder / names[original]), trial.random), file_format, str(original)
        )
        trial.planted.add(name)
        trial.pairs[kind].append((names[original], name))


def cut_tiles(trial: Trial, images: Path, options: argparse.Namespace) -> None:
    for path in originals_in(images, options.half)[:80]:
        names = [trial.add_image(tile, "JPEG", str(path)) for tile in tiles(opened(path), options.tiles)]
        trial.pairs["side by side"] += [(names[one], names[other]) for one, other in SIDE_BY_SIDE]


def shoot_bursts(trial: Trial, images: Path, options: argparse.Namespace) -> None:
    for path in originals_in(images, options.half)[:80]:
        shots = (from_the_hand(opened(path), trial.random) for _ in range(options.shots))
        trial.pairs["same scene"] += combinations([trial.add_image(shot, "JPEG", str(path)) for shot in shots], 2)


def read_objects(trial: Trial, images: Path, options: argparse.Namespace) -> None:
    shots = defaultdict(list)
    for path, subject, *_ in rows_of(options.objects):
        shots[subject].append(trial.add((images / path).read_bytes(), Path(path).suffix, subject))
    for subject in sorted(shots)[options.half - 1 :: 2] if options.half else shots:
        if options.views in (None, len(shots[subject])):
            trial.pairs["same object"] += combinations(shots[subject], 2)


def read_pairs(trial: Trial, images: Path, options: argparse.Namespace) -> None:
    names = {path: trial.add(path.read_bytes(), path.suffix, str(path)) for path in originals_in(images, None)}
    for first, second, overlap in rows_of(options.pairs):
        if float(overlap) >= 0.25:
            trial.pairs["overlap of a quarter"].append((names[images / first], names[images / second]))


def rows_of(table: Path) -> list[list[str]]:
    with table.open(newline="", encoding="utf-8") as rows:
        return list(csv.reader(rows))[1:]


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
    files = sorted(folder.iterdir())
    cosines = (vectors := dino_vectors(files)) @ vectors.T
    labels = (connected_components(cosines >= limit)[1] for limit in COSINE_THRESHOLDS)
    dino = [{file.name: str(label) for file, label in zip(files, each, strict=True)} for each in labels]
    return {"DINOv2-small": dino, "imagededup pHash": imagededup, "cleanvision": [cleanvision]}


def dino_vectors(files: list[Path]) -> np.ndarray:
    """Of length 1. They take 50 ms each, so they are kept by content between trials."""
    import torch
    from transformers import AutoImageProcessor, AutoModel

    prepare, model = (kind.from_pretrained("facebook/dinov2-small") for kind in (AutoImageProcessor, AutoModel))
    (kept := Path(__file__).parents[1] / ".bench" / "dinov2").mkdir(parents=True, exist_ok=True)
    vectors = []
    for file in files:
        if not (stored := kept / f"{hashlib.sha256(file.read_bytes()).hexdigest()}.npy").exists():
            with torch.inference_mode():
                np.save(
                    stored, model(**prepare(opened(file).convert("RGB"), return_tensors="pt")).pooler_output[0].numpy()
                )
        vectors.append(np.load(stored))
    return np.array(vectors) / np.linalg.norm(vectors, axis=1, keepdims=True)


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
    def of(cls, trial: Trial, groups: Groups, most: int) -> Score:
        group = {name: groups.get(name) or name for name in trial.subject}
        sizes = Counter(own for name, own in group.items() if name not in trial.planted)
        found = Counter(
            kind
            for kind, pairs in trial.pairs.items()
            for one, other in pairs
            if group[one] == group[other] and sizes[group[one]] <= most
        )
        subjects = defaultdict(set)
        for name, subject in trial.subject.items():
            subjects[group[name]].add(subject)
        merged = set().union(*(each for each in subjects.values() if len(each) > 1))
        return cls(found, max(sizes.values()), len(merged))


def benchmark(title: str, fill: Callable[[Trial], None], options: argparse.Namespace) -> None:
    """A peer with a threshold gets the one that finds the most in each trial."""
    wanted: Counter[str] = Counter()
    scores = defaultdict(list)
    for seed in range(options.seeds):
        with tempfile.TemporaryDirectory() as scratch:
            trial = Trial(Path(scratch, "images"), np.random.default_rng(seed))
            trial.folder.mkdir()
            fill(trial)
            results = {"dl-split": [run_dl_split(trial.folder)]}
            if options.peers:
                results |= ask_peers(options.peers, trial.folder)
        wanted.update({kind: len(pairs) for kind, pairs in trial.pairs.items()})
        for tool, settings in results.items():
            tried = (Score.of(trial, groups, options.largest) for groups in settings)
            scores[tool].append(max(tried, key=lambda score: score.found.total()))
    print_table(title, wanted, scores)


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
    parser.add_argument("--tiles", type=float, help="cut 80 images into 3x3 tiles that overlap by this share")
    parser.add_argument("--shots", type=int, help="make this many shots from the hand of each of 80 images")
    parser.add_argument("--ground", help="make each image a small part on this picture, or on a `plain` ground")
    parser.add_argument("--objects", type=Path, help="a CSV with a header: path in the folder, then object")
    parser.add_argument("--views", type=int, help="with --objects, score only objects with this many images")
    parser.add_argument("--pairs", type=Path, help="a CSV with a header: two paths, then the share that they overlap")
    parser.add_argument("--half", type=int, choices=(1, 2), help="score only every other image or object")
    parser.add_argument("--largest", type=int, default=24, help="the largest group in which a pair counts as found")
    parser.add_argument("--copies", type=int, default=30, help="how many copies to make with each edit")
    parser.add_argument("--seeds", type=int, default=1, help="how many times to plant copies")
    parser.add_argument("--peers", type=Path, help="a Python that has benchmarks/similarity-peers.txt installed")
    parser.add_argument("--answer", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.answer:
        options.answer.write_text(json.dumps(run_peers(options.folders[0])))
        return
    kinds = {"tiles": cut_tiles, "shots": shoot_bursts, "objects": read_objects, "pairs": read_pairs}
    known = next((fill for option, fill in kinds.items() if getattr(options, option)), None)
    for images in options.folders:
        if known:
            benchmark(images.name, partial(known, images=images, options=options), options)
        for name, edits in (
            () if known else (("mild", MILD), ("hard", HARD), ("stacked", {"three at once": three_at_once}))
        ):
            benchmark(
                f"{images.name}, {name}", partial(plant_copies, images=images, options=options, edits=edits), options
            )


if __name__ == "__main__":
    main()
