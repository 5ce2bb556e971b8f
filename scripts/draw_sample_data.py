"""Draw the sample data: steel flanges on two inspection lines, each seen from three sides.

Usage: python scripts/draw_sample_data.py FOLDER
"""

import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFilter

SEED = 7
SIDE = 224
DAYS = ("2026-03-02", "2026-03-03", "2026-03-04")
TINTS = {"line1": (0.96, 1.0, 1.05), "line2": (1.04, 1.0, 0.94)}
PARTS_PER_DAY = 10
BAD_PER_DAY = 3
UNLABELLED_PARTS = (20, 50)

Pixels = NDArray[np.float64]
Random = np.random.RandomState  # Frozen by NumPy, so that the seed always draws the same parts.

Y, X = np.mgrid[-1 : 1 : SIDE * 1j, -1 : 1 : SIDE * 1j]


@dataclass(frozen=True)
class Face:
    shape: Pixels
    """1 on the part and 0 beside it."""
    shade: Pixels


def noise(random: Random, across: int, down: int) -> Pixels:
    coarse = Image.fromarray(random.normal(size=(down, across)).astype(np.float32))
    return np.asarray(coarse.resize((SIDE, SIDE), Image.Resampling.BICUBIC), float)


def inside(distance: Pixels) -> Pixels:
    """A soft-edged shape from its signed distance."""
    return np.clip(0.5 - distance * SIDE / 2, 0, 1)


def round_face(random: Random, hub: float) -> Face:
    x, y = X - random.uniform(-0.04, 0.04), Y - random.uniform(-0.04, 0.04)
    radius, angle = np.hypot(x, y), np.arctan2(y, x)
    shape = inside(radius - 0.82) * inside(0.2 - radius)
    for bolt in random.uniform(0, np.pi) + np.arange(6) * np.pi / 3:
        shape *= inside(0.075 - np.hypot(x - 0.62 * np.cos(bolt), y - 0.62 * np.sin(bolt)))
    turning_marks = np.interp(radius, np.linspace(0, 1, 90), random.normal(size=90))
    sheen = np.cos(2 * angle - 0.8)
    step = hub * (0.07 * inside(radius - 0.4) - 0.2 * inside(np.abs(radius - 0.41) - 0.012))
    chamfer = 0.14 * inside(0.78 - radius) * np.cos(angle + 2.3)
    return Face(shape, 0.6 + 0.09 * sheen + 0.012 * turning_marks + step + chamfer)


def side_face(random: Random) -> Face:
    x, y = X - random.uniform(-0.04, 0.04), Y - random.uniform(-0.04, 0.04)
    plate = inside(np.maximum(np.abs(x) - 0.82, np.abs(y - 0.25) - 0.24))
    hub = inside(np.maximum(np.abs(x) - 0.4, np.abs(y + 0.2) - 0.3))
    roundness = np.where(plate > 0, x / 0.82, x / 0.4)
    shade = 0.38 + 0.34 * np.exp(-2.5 * (roundness + 0.2) ** 2) + 0.015 * noise(random, 3, 110)
    return Face(np.maximum(plate, hub), shade - 0.18 * inside(np.abs(y - 0.01) - 0.01))


def defect(random: Random, shape: Pixels) -> Pixels:
    """A scratch or a patch of pits, somewhere on the part."""
    marks = Image.new("L", (SIDE, SIDE))
    pen = ImageDraw.Draw(marks)
    spots = np.argwhere(shape == 1)[:, ::-1]
    start = spots[random.randint(len(spots))]
    if random.rand() < 0.5:
        path = start + np.cumsum(random.normal(random.uniform(-6, 6, 2), 1.5, (9, 2)), axis=0)
        pen.line([tuple(point) for point in path], fill=230, width=2)
    else:
        for centre in start + random.normal(0, 7, (9, 2)):
            pen.circle(tuple(centre), random.uniform(1.5, 4), fill=200)
    return np.asarray(marks.filter(ImageFilter.GaussianBlur(0.7))) / 255


def photograph(random: Random, view: str, is_bad: bool, tint: tuple[float, ...]) -> Image.Image:
    face = side_face(random) if view == "side" else round_face(random, hub=float(view == "top"))
    steel = face.shade + 0.02 * noise(random, 56, 56) + 0.015 * noise(random, 12, 12)
    if is_bad:
        steel *= 1 - 0.7 * defect(random, face.shape)
    belt = (0.16 + 0.012 * noise(random, 40, 40)) * (1 - 0.5 * np.roll(face.shape, (6, 5), (0, 1)))
    scene = (steel * face.shape + belt * (1 - face.shape)) * (1 - 0.12 * (X**2 + Y**2)) * random.uniform(0.92, 1.08)
    pixels = 255 * scene[..., None] * tint + random.normal(0, 1.2, (SIDE, SIDE, 1))
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def main(folder: Path) -> None:
    random = Random(SEED)
    files = []
    for shift, (line, day) in enumerate((line, day) for line in TINTS for day in DAYS):
        (folder / line / day).mkdir(parents=True, exist_ok=True)
        for slot, is_bad in enumerate(random.permutation(PARTS_PER_DAY) < BAD_PER_DAY):
            part = shift * PARTS_PER_DAY + slot + 1
            verdict = "" if part in UNLABELLED_PARTS else "_bad" if is_bad else "_good"
            for view in ("top", "side", "bottom"):
                files.append(folder / line / day / f"p{part:03}_{view}{verdict}.jpg")
                photograph(random, view, is_bad, TINTS[line]).save(files[-1], quality=80)

    # What happens on real shares: images copied, and re-saved smaller, under names that hide their part.
    for number, source in enumerate((files[9], files[66], files[102], files[135]), 1):
        target = source.with_name(f"recheck{number}_{source.name.rpartition('_')[2]}")
        if number <= 2:
            shutil.copyfile(source, target)
        else:
            Image.open(source).resize((180, 180), Image.Resampling.LANCZOS).save(target, quality=70)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
