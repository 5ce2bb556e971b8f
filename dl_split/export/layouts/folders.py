"""`train/<class>/`, as torchvision, Keras and Ultralytics' classifiers read it."""

from dl_split.core.columns import split_values
from dl_split.core.errors import UsageError
from dl_split.core.findings import finding
from dl_split.core.phrases import count, some
from dl_split.core.splits import SPLITS
from dl_split.export.columns import classes_of
from dl_split.export.names import class_folders
from dl_split.export.plan import Plan

_ONLY_CLASS = "images"


def lay_out(plan: Plan) -> None:
    labels = plan.table.label[[item.row for item in plan.items]].tolist()
    _refuse_several_labels(plan, labels)
    folder_of = class_folders(classes_of(plan.table) or [_ONLY_CLASS])
    folder_of_cell = {cell: folder_of[(split_values(cell) or [_ONLY_CLASS])[0]] for cell in set(labels)}
    scopes = [folder_of_cell[cell] for cell in labels]
    used, has_masks = set(), plan.table.mask.any()
    for (item, stem, name), class_folder in zip(plan.named(plan.items, scopes), scopes, strict=True):
        used.add(folder := f"{SPLITS[item.split]}/{class_folder}")
        plan.add_image(item, f"{folder}/{name}")
        if has_masks:
            plan.add_masks(item, f"masks/{folder}", stem)
        if plan.annotations:
            plan.add_annotation(item, f"{folder}/{stem}", name)
    # Trainers number the folders that they find in each split, so a missing one would shift the rest.
    plan.folders = {f"{SPLITS[split]}/{name}" for split in plan.splits for name in folder_of.values()}
    classes = sorted(folder_of, key=folder_of.__getitem__)
    plan.add_classes(classes, folder=[folder_of[name] for name in classes])
    if empty := sorted(plan.folders - used):
        message = f"{count(len(empty), 'class folder is', 'class folders are')} empty: {some(empty)}."
        remedy = "They keep the class indices equal. Give torchvision's ImageFolder allow_empty=True."
        plan.findings.append(finding("class-folder-empty", message, remedy))


def _refuse_several_labels(plan: Plan, labels: list[str]) -> None:
    if cell := min((cell for cell in set(labels) if len(split_values(cell)) > 1), default=""):
        path = plan.table.path[plan.items[labels.index(cell)].row]
        others = "labelme" if plan.annotations else "voc, hf" if plan.table.mask.any() else "hf"
        raise UsageError(
            f"--as folders has one class for each image, and {path} has the labels {cell}.",
            f"Use --as {others} or lists.",
        )
