"""Train a small CNN on a split folder, and write its predictions for `dl-split score`.

    pip install . torch
    python examples/train_cnn.py splits predictions.csv
    dl-split score splits predictions.csv

It needs one label for each image and holds all images in memory, so it suits a few thousand of them.
"""

import argparse
import copy
import csv

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn

import dl_split

SIDE = 64
BATCH = 32


def read_images(paths: list[str]) -> Tensor:
    """Grey squares, each standardised so that the exposure does not matter."""
    squares = []
    for path in paths:
        with Image.open(path) as image:
            squares.append(np.asarray(image.convert("F").resize((SIDE, SIDE))))
    images = torch.from_numpy(np.stack(squares))[:, None]
    return (images - images.mean((2, 3), keepdim=True)) / (images.std((2, 3), keepdim=True) + 1e-6)


def small_cnn(classes: int) -> nn.Module:
    layers: list[nn.Module] = []
    for before, after in ((1, 8), (8, 16), (16, 32), (32, 32)):
        layers += [nn.Conv2d(before, after, 3, padding=1), nn.BatchNorm2d(after), nn.ReLU(), nn.MaxPool2d(2)]
    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(32 * (SIDE // 16) ** 2, classes))


@torch.no_grad()
def logits(model: nn.Module, images: Tensor) -> Tensor:
    model.eval()
    return torch.cat([model(batch) for batch in images.split(BATCH)])


def train(model: nn.Module, images: dict[str, Tensor], targets: dict[str, Tensor], epochs: int) -> None:
    """Leave the model as it was after the epoch with the lowest validation loss. Test plays no part."""
    optimiser, loss = torch.optim.Adam(model.parameters()), nn.CrossEntropyLoss()
    lowest, best = float("inf"), model.state_dict()
    for epoch in range(1, epochs + 1):
        model.train()
        for rows in torch.randperm(len(targets["train"])).split(BATCH):
            optimiser.zero_grad()
            loss(model(images["train"][rows]), targets["train"][rows]).backward()
            optimiser.step()
        val_loss = loss(logits(model, images["val"]), targets["val"]).item()
        print(f"epoch {epoch:2}: validation loss {val_loss:.3f}{', the lowest so far' * (val_loss < lowest)}")
        if val_loss < lowest:
            lowest, best = val_loss, copy.deepcopy(model.state_dict())
    model.load_state_dict(best)


def main() -> None:
    parser = argparse.ArgumentParser(description="Train a small CNN on a split folder.")
    parser.add_argument("splits", help="the split folder")
    parser.add_argument("predictions", help="the CSV file to write")
    parser.add_argument("--epochs", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    torch.manual_seed(arguments.seed)

    samples = {split: dl_split.load(arguments.splits, split) for split in ("train", "val", "test")}
    images = {split: read_images(one.paths) for split, one in samples.items()}
    classes = samples["train"].classes
    model = small_cnn(len(classes))
    train(model, images, {split: torch.tensor(one.targets) for split, one in samples.items()}, arguments.epochs)

    with open(arguments.predictions, "w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["path", "prediction", "confidence"])
        for split, one in samples.items():
            confidence, best = logits(model, images[split]).softmax(1).max(1)
            for path, index, sureness in zip(one.paths, best.tolist(), confidence.tolist(), strict=True):
                writer.writerow([path, classes[index], f"{sureness:.4f}"])


if __name__ == "__main__":
    main()
