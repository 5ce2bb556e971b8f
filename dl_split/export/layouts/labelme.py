"""`train/`, with each image's LabelMe file beside it."""

from dl_split.annotations.labelme import LabelMe
from dl_split.annotations.writing.labelme import labelme_text
from dl_split.core.splits import SPLITS
from dl_split.export.columns import classes_of
from dl_split.export.conversion import Conversion
from dl_split.export.plan import Plan


def lay_out(plan: Plan) -> None:
    conversion = None if isinstance(plan.annotations, LabelMe) else Conversion(plan)
    for item, stem, name in plan.named(plan.items):
        folder = SPLITS[item.split]
        plan.add_image(item, f"{folder}/{name}")
        if conversion:
            plan.add_data(
                f"{folder}/{stem}.json",
                labelme_text(conversion.shapes(item), name, plan.size_of(item.row), conversion.scheme),
            )
        else:
            plan.add_annotation(item, f"{folder}/{stem}", name)
        plan.add_masks(item, f"masks/{folder}", stem)
    plan.findings += conversion.findings("LabelMe") if conversion else ()
    plan.add_classes(plan.in_earlier_order(classes_of(plan.table)))
