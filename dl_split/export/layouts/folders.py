"""`train/<class>/`, as torchvision, Keras and Ultralytics' classifiers read it."""

import numpy as np

from dl_split.annotations.labelme import LabelMe
from dl_split.core.columns import split_values
from dl_split.core.errors import UsageError
from dl_split.core.findings import finding
from dl_split.core.phrases import count, some
from dl_split.core.splits import SPLITS
from dl_split.core.table import BACKGROUND
from dl_split.dataset.labels.words import BAD, GOOD
from dl_split.export.columns import classes_of
from dl_split.export.names import class_folders
from dl_split.export.plan import Plan

_ONLY_CLASS = "images"


def lay_out(plan: Plan) -> None:
    rows = [item.row for item in plan.items]
    labels, all_classes = plan.table.label[rows].tolist(), classes_of(plan.table)
    # LabelMe's files can lie beside the images, so its objects need not be lost while each image has one class.
    travel = isinstance(plan.annotations, LabelMe) and all(len(split_values(cell)) == 1 for cell in set(labels))
    if not travel and plan.sources.has_objects():
        labels, all_classes = _verdicts(plan, rows), [BAD, GOOD]
    _refuse_several_labels(plan, labels)
    folder_of = class_folders(all_classes or [_ONLY_CLASS])
    folder_of_cell = {cell: folder_of[(split_values(cell) or [_ONLY_CLASS])[0]] for cell in set(labels)}
    scopes = [folder_of_cell[cell] for cell in labels]
    used, has_masks = set(), plan.table.mask.any()
    for (item, stem, name), class_folder in zip(plan.named(plan.items, scopes), scopes, strict=True):
        used.add(folder := f"{SPLITS[item.split]}/{class_folder}")
        plan.add_image(item, f"{folder}/{name}")
        if has_masks:
            plan.add_masks(item, f"masks/{folder}", stem)
        if travel:
            plan.add_annotation(item, f"{folder}/{stem}", name)
    # Trainers number the folders that they find in each split, so a missing one would shift the rest.
    plan.folders = {f"{SPLITS[split]}/{name}" for split in plan.splits for name in folder_of.values()}
    classes = sorted(folder_of, key=folder_of.__getitem__)
    plan.add_classes(classes, folder=[folder_of[name] for name in classes])
    if empty := sorted(plan.folders - used):
        message = f"{count(len(empty), 'class folder is', 'class folders are')} empty: {some(empty)}."
        remedy = "They keep the class indices equal. Give torchvision's ImageFolder allow_empty=True."
        plan.findings.append(finding("class-folder-empty", message, remedy))


def _verdicts(plan: Plan, rows: list[int]) -> list[str]:
    """An image with no objects is good. One with objects is bad, unless they are all of good classes."""
    table = plan.table
    objects = sum(int(number) for cell in table.instances[sorted(set(rows))].tolist() for number in split_values(cell))
    message = f"The images are sorted by verdict, so their {count(objects, 'object')} were left out."
    plan.findings.append(finding("not-converted", message, "--good CLASS says which objects do not make an image bad."))
    verdicts: list[str] = np.where(
        (table.label[rows] == BACKGROUND) | (table.verdict[rows] == GOOD), GOOD, BAD
    ).tolist()
    return verdicts


def _refuse_several_labels(plan: Plan, labels: list[str]) -> None:
    if cell := min((cell for cell in set(labels) if len(split_values(cell)) > 1), default=""):
        path = plan.table.path[plan.items[labels.index(cell)].row]
        others = "voc, hf" if plan.table.mask.any() else "hf"
        raise UsageError(
            f"--as folders has one class for each image, and {path} has the labels {cell}.",
            f"Use --as {others} or lists.",
        )
