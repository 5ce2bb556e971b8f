"""Drawn photos and parts, and the search run on them through files."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from edits import noisy
from PIL import Image, ImageDraw
from PIL.PngImagePlugin import PngInfo
from support import read_csv

import dl_split


def grain(random, size, coarseness):
    """A random field of unit strength, with features about `coarseness` pixels wide."""
    knots = random.normal(size=(size[1] // coarseness + 2, size[0] // coarseness + 2)).astype(np.float32)
    field = np.asarray(Image.fromarray(knots).resize(size, Image.Resampling.BICUBIC))
    return field / field.std()


def grey(pixels):
    return Image.fromarray(pixels.round().clip(0, 255).astype(np.uint8))


def photo(random, size=(200, 150)):
    """Detail at every scale, as in nature."""
    return grey(120 + sum(4 * scale**0.5 * grain(random, size, scale) for scale in (2, 4, 8, 16, 32)))


def part(random, background=50, coarseness=4):
    """A washer in the one pose, with its own faint texture and now and then a small defect."""
    y, x = np.mgrid[-96:96, -96:96]
    is_part = (np.hypot(x, y) < 74) & (np.hypot(x, y) > 20) & (np.hypot(x - 45, y) > 8)
    surface = 160 + 4 * grain(random, (192, 192), coarseness)
    if random.random() < 0.15:
        surface -= 70 * (np.hypot(x - random.uniform(-40, 40), y - random.uniform(25, 50)) < 4)
    return grey(np.where(is_part, surface, background))


def cell(random, coarseness, strength):
    """A solar cell: dark bars and a dark rim, which all have, on a faint surface of its own."""
    y, x = np.mgrid[-100:100, -100:100]
    design = 150 - 70 * (abs((y + 100) % 66 - 33) < 2) - 90 * (np.maximum(abs(x), abs(y)) > 96)
    return noisy(grey(design + strength * grain(random, (200, 200), coarseness)), random, 1)


def shot(subject, random):
    """The camera's view: a little more or less light, and sensor noise."""
    return noisy(grey(np.asarray(subject) * random.uniform(0.95, 1.05)), random, 2)


def disc(surface, background, random, radius=0.35):
    """A noisy shot of a round part, which lies within two pixels of the middle."""
    y, x = np.indices(surface.shape) - len(surface) / 2
    shift = random.integers(-2, 3, 2)
    is_part, surface = (np.roll(each, shift, (0, 1)) for each in (np.hypot(x, y) < radius * len(surface), surface))
    return grey(np.where(is_part, 165 + surface, background) + random.normal(0, 3, surface.shape))


def drawing(colour):
    image = Image.new("RGB", (128, 128), "white")
    pen = ImageDraw.Draw(image)
    pen.ellipse((20, 30, 80, 100), fill=colour)
    pen.rectangle((70, 20, 110, 50), fill=colour)
    return image


@dataclass
class Found:
    groups: list
    """For each image, the first image of its group."""
    links: dict
    """The rows of links.csv, by the numbers of their two images in the order of the file."""

    @property
    def pairs(self):
        return sorted(tuple(sorted(pair)) for pair in self.links)


def search(images, **options):
    """Split the images, under names that say nothing, all into train."""
    folder = Path(tempfile.mkdtemp(dir="."))
    (folder / "images").mkdir()
    for number, image in enumerate(images):
        # The note keeps equal pixels from being equal bytes, which would need no search.
        (note := PngInfo()).add_text("number", str(number))
        image.save(folder / "images" / f"{number:05}.png", compress_level=1, pnginfo=note)
    dl_split.split(folder / "images", folder / "splits", object="none", ratio="100/0/0", **options)
    names, first = [row["group"] for row in read_csv(folder / "splits" / "manifest.csv")], {}
    links = read_csv(folder / "splits" / "links.csv")
    return Found(
        [first.setdefault(name, number) for number, name in enumerate(names)],
        {(int(link["first"][:5]), int(link["second"][:5])): link for link in links},
    )


def groups(images):
    return search(images).groups


def with_copies(originals, edits, per_edit, random):
    """Append edited copies of the first originals. Also returns the groups that should form."""
    copies = [edit(one, random) for edit, one in zip(list(edits.values()) * per_edit, originals, strict=False)]
    return originals + copies, [*range(len(originals)), *range(len(copies))]
