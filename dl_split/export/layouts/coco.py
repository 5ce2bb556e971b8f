"""`train/`, with the images and one COCO file that names them."""

from dl_split.annotations.coco import Coco
from dl_split.annotations.coco_writing import CocoWriter
from dl_split.annotations.model import Edit
from dl_split.core.splits import SPLITS
from dl_split.export.names import NOT_TEXT
from dl_split.export.plan import Plan


def lay_out(plan: Plan) -> None:
    assert isinstance(plan.annotations, Coco)
    writer = CocoWriter(plan.annotations, plan.renaming)
    edits: dict[int, list[tuple[int, Edit]]] = {split: [] for split in plan.splits}
    for item, stem, name in plan.named(plan.items, unsafe=NOT_TEXT):
        plan.add_image(item, f"{SPLITS[item.split]}/{name}")
        plan.add_masks(item, f"masks/{SPLITS[item.split]}", stem)
        edits[item.split].append((item.row, plan.edit(item, name)))
    for split, images in edits.items():
        plan.add_data(f"{SPLITS[split]}/_annotations.coco.json", writer.document(images))
    plan.classes = writer.classes
