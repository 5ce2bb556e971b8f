"""`train/`, with each image's LabelMe file beside it."""

from dl_split.core.splits import SPLITS
from dl_split.export.columns import classes_of
from dl_split.export.plan import Plan


def lay_out(plan: Plan) -> None:
    for item, stem, name in plan.named(plan.items):
        folder = SPLITS[item.split]
        plan.add_image(item, f"{folder}/{name}")
        plan.add_annotation(item, f"{folder}/{stem}", name)
        plan.add_masks(item, f"masks/{folder}", stem)
    plan.add_classes(classes_of(plan.table))
