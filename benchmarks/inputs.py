"""The image folders that the speed benchmark runs on, drawn from a seed."""

from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

CLASSES = 10
NAMES = [f"kind-{chr(97 + label)}" for label in range(CLASSES)]
COPY_EVERY = 100
"""One image in this many is a flipped copy of the one before it."""


@dataclass(frozen=True)
class Input:
    images: int
    size: tuple[int, int]
    extension: str
    kind: str = ""
    """`parts` look alike, `tiles` overlap, and `yolo` has boxes. Otherwise the pictures are unrelated."""

    def build(self, parent: Path) -> Path:
        """The folder, which is drawn the first time that it is needed."""
        folder = parent / f"{self.images}-{self.size[0]}x{self.size[1]}-{self.extension}{self.kind and '-' + self.kind}"
        if not (done := folder / ".done").exists():
            for name in ("images", "labels") if self.kind == "yolo" else NAMES:
                (folder / name).mkdir(parents=True, exist_ok=True)
            if self.kind == "yolo":
                (folder / "data.yaml").write_text(f"train: images\nnames: [{', '.join(NAMES)}]\n")
            with ProcessPoolExecutor() as pool:
                list(pool.map(partial(self.draw, folder), range(self.images), chunksize=1 + self.images // 100))
            done.touch()
        return folder

    def draw(self, folder: Path, number: int) -> Path:
        is_copy = number % COPY_EVERY == 1
        image = {"parts": part, "tiles": tile}.get(self.kind, photo)(number - is_copy, self.size)
        label = (number - is_copy) * 7 % 97 % CLASSES
        file = folder / ("images" if self.kind == "yolo" else NAMES[label]) / f"img{number:07}.{self.extension}"
        if self.kind == "yolo":
            (folder / "labels" / f"{file.stem}.txt").write_text(boxes(number))
        (image.transpose(Image.Transpose.FLIP_LEFT_RIGHT) if is_copy else image).save(
            file, quality=90, compress_level=3
        )
        return file


def photo(seed: int, size: tuple[int, int]) -> Image.Image:
    """Clouds of colour with detail at every scale, and grain, so that it compresses about as a photo does."""
    random = np.random.default_rng(seed)
    clouds = Image.fromarray(random.integers(0, 256, (3, 3, 3), np.uint8))
    for side, share in ((7, 0.4), (20, 0.25), (60, 0.15), (180, 0.08)):
        if side < max(size):
            detail = Image.fromarray(random.integers(0, 256, (side, side), np.uint8)).convert("RGB")
            clouds = Image.blend(clouds.resize((side, side), Image.Resampling.BICUBIC), detail, share)
    pixels = np.asarray(clouds.resize(size, Image.Resampling.BILINEAR))
    return Image.fromarray(np.minimum(pixels, 247) + random.integers(0, 9, (size[1], size[0], 1), np.uint8))


def part(seed: int, size: tuple[int, int]) -> Image.Image:
    """One design, as a camera on a line sees it: a little turned each time, and with a grain of its own."""
    design = photo(2**31, size).rotate(np.random.default_rng(seed).uniform(-3, 3), Image.Resampling.BILINEAR)
    return Image.blend(design, photo(seed, size), 0.4)


def tile(seed: int, size: tuple[int, int]) -> Image.Image:
    """One of four crops of a strip, each of which shares half of itself with the next."""
    left = seed % 4 * size[0] // 2
    return photo(seed // 4, (size[0] * 5 // 2, size[1])).crop((left, 0, left + size[0], size[1]))


def boxes(seed: int) -> str:
    random = np.random.default_rng(seed)
    return "".join(
        " ".join(
            [
                str(random.integers(CLASSES)),
                *(f"{v:.6f}" for v in random.uniform((0.2, 0.2, 0.1, 0.1), (0.8, 0.8, 0.4, 0.4))),
            ]
        )
        + "\n"
        for _ in range(random.integers(1, 10))
    )
