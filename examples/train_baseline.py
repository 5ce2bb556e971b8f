"""Train the simplest of models on an export, and write its predictions for `dl-split score`.

    dl-split export splits -o dataset --as folders
    python examples/train_baseline.py dataset predictions.csv
    dl-split score dataset predictions.csv

It gives each image the class of the train images that look most like it, and needs only what dl-split installs.
"""

import csv
import sys
from collections import Counter
from pathlib import Path

import numpy as np
from PIL import Image, ImageFilter

VOTERS = 5


def features(file: Path) -> np.ndarray:
    """How much darker, and how much brighter, the image's most striking spots are than their surroundings."""
    with Image.open(file) as image:
        grey = image.convert("L").resize((128, 128))
    detail = np.asarray(grey, float) - np.asarray(grey.filter(ImageFilter.MedianFilter(7)))
    return np.quantile(detail, (0.001, 0.003, 0.01, 0.99, 0.997, 0.999))


def main(export: Path, predictions: Path) -> None:
    files = {split: sorted(export.glob(f"{split}/*/*")) for split in ("train", "val", "test")}
    known = np.stack([features(file) for file in files["train"]])
    with predictions.open("w", newline="", encoding="utf-8") as stream:
        writer = csv.writer(stream)
        writer.writerow(["path", "prediction", "confidence"])
        for file in (file for of_split in files.values() for file in of_split):
            nearest = np.argsort(np.linalg.norm(known - features(file), axis=1))[:VOTERS]
            [(label, votes)] = Counter(files["train"][at].parent.name for at in nearest).most_common(1)
            writer.writerow([file.relative_to(export).as_posix(), label, votes / VOTERS])
    print(f"Trained on {len(known)} images, and wrote {predictions}.")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
