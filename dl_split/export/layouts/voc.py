"""`JPEGImages/`, `Annotations/` and `ImageSets/`, as in Pascal VOC."""

from collections import defaultdict

from dl_split.annotations.voc import Voc
from dl_split.annotations.writing.voc import voc_text
from dl_split.core.splits import SPLITS, TEST
from dl_split.export.columns import classes_of
from dl_split.export.conversion import Conversion
from dl_split.export.names import NOT_TEXT
from dl_split.export.plan import Item, Plan


def lay_out(plan: Plan) -> None:
    lists: dict[str, list[str]] = defaultdict(list)
    conversion = None if isinstance(plan.annotations, Voc) else Conversion(plan)
    for item, stem, name in plan.named(plan.items, unsafe=NOT_TEXT):
        plan.add_image(item, f"JPEGImages/{name}")
        tasks = ["Main"]
        if conversion:
            plan.add_data(
                f"Annotations/{stem}.xml",
                voc_text(conversion.shapes(item), name, plan.size_of(item.row), conversion.scheme),
            )
        else:
            plan.add_annotation(item, f"Annotations/{stem}", name)
        if _add_masks(plan, item, stem):
            tasks.append("Segmentation")
        for task in tasks:
            for split in (SPLITS[item.split], *(() if item.split == TEST else ("trainval",))):
                lists[f"ImageSets/{task}/{split}.txt"].append(f"{stem}\n")
    for path, lines in lists.items():
        plan.add_data(path, "".join(lines).encode())
    plan.findings += conversion.findings("Pascal VOC") if conversion else ()
    plan.add_classes(plan.in_earlier_order(classes_of(plan.table)))


def _add_masks(plan: Plan, item: Item, stem: str) -> bool:
    masks = plan.masks_of(item)
    folders = ["SegmentationObject" if "segmentationobject" in mask.lower() else "SegmentationClass" for mask in masks]
    if len(set(folders)) < len(folders):
        plan.add_masks(item, "SegmentationClass", stem)
    else:
        for mask, folder in zip(masks, folders, strict=True):
            plan.add_mask(item, mask, f"{folder}/{stem}")
    return bool(masks)
