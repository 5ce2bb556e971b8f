"""`train/`, with the images and one COCO file that names them."""

import itertools

from dl_split.annotations.coco import Coco
from dl_split.annotations.coco_rewriting import CocoWriter
from dl_split.annotations.writing.coco import coco_document
from dl_split.core.splits import SPLITS
from dl_split.export.conversion import Conversion
from dl_split.export.names import NOT_TEXT
from dl_split.export.plan import Item, Plan


def lay_out(plan: Plan) -> None:
    named: dict[int, list[tuple[Item, str]]] = {split: [] for split in plan.splits}
    for item, stem, name in plan.named(plan.items, unsafe=NOT_TEXT):
        plan.add_image(item, f"{SPLITS[item.split]}/{name}")
        plan.add_masks(item, f"masks/{SPLITS[item.split]}", stem)
        named[item.split].append((item, name))
    if isinstance(plan.annotations, Coco):
        writer = CocoWriter(plan.annotations, plan.renaming)
        documents = (
            writer.document((item.row, plan.edit(item, name)) for item, name in images) for images in named.values()
        )
        plan.classes, conversion = writer.classes, None
    else:
        conversion, numbers = (own := Conversion(plan, keeps_holes=True)), (itertools.count(1), itertools.count(1))
        documents = (
            coco_document(
                [(name, plan.size_of(item.row)) for item, name in images],
                (own.shapes(item) for item, _ in images),
                own.scheme,
                numbers,
            )
            for images in named.values()
        )
        plan.classes = own.scheme.classes
    for split, document in zip(named, documents, strict=True):
        plan.add_pieces(f"{SPLITS[split]}/_annotations.coco.json", document)
    plan.findings += conversion.findings("COCO") if conversion else ()
