"""`images/train/`, `labels/train/` and `data.yaml`, as Ultralytics reads them."""

from typing import Any

from dl_split.annotations.writing.yolo import is_pose, yolo_text
from dl_split.annotations.yolo import Yolo
from dl_split.annotations.yolo_classes import kept_settings
from dl_split.core.findings import finding
from dl_split.core.phrases import count
from dl_split.core.splits import SPLITS
from dl_split.core.yaml_files import to_yaml
from dl_split.export.conversion import Conversion
from dl_split.export.plan import Plan


def lay_out(plan: Plan) -> None:
    source, conversion = plan.annotations, None
    if isinstance(source, Yolo):
        plan.classes = source.number_classes(plan.renaming)
        settings: dict[str, Any] = kept_settings(source.class_lists[0]) if source.class_lists else {}
    else:
        conversion = Conversion(plan)
        plan.classes = conversion.scheme.classes
        settings = {"kpt_shape": [len(conversion.scheme.keypoints), 3]} if is_pose(conversion.scheme) else {}
        if settings:
            settings["kpt_names"] = {at: list(conversion.scheme.keypoints) for at in range(len(plan.classes))}
    for item, stem, name in plan.named(plan.items):
        folder = SPLITS[item.split]
        plan.add_image(item, f"images/{folder}/{name}")
        if conversion:
            plan.add_data(
                f"labels/{folder}/{stem}.txt",
                yolo_text(conversion.shapes(item), plan.size_of(item.row), conversion.scheme),
            )
        else:
            plan.add_annotation(item, f"labels/{folder}/{stem}", name)
        plan.add_masks(item, f"masks/{folder}", stem)
    plan.findings += conversion.findings("YOLO") if conversion else ()
    if isinstance(source, Yolo) and source.confidences:
        message = f"{count(source.confidences, 'confidence')} left out, since Ultralytics refuses a line that has one."
        plan.findings.append(finding("not-converted", message, "The source is unchanged."))
    # Without a `path`, Ultralytics looks beside the file, so the export can be moved.
    places = {SPLITS[split]: f"images/{SPLITS[split]}" for split in plan.splits}
    if "val" not in places and "train" in places:
        places["val"] = places["train"]
        message = "There is no val, and Ultralytics needs one. data.yaml names train for it, so that test stays unseen."
        plan.findings.append(finding("trainer-misreads", message, "Ignore its validation results, or draw with a val."))
    content = {**places, "nc": len(plan.classes), "names": plan.classes, **settings}
    plan.add_data("data.yaml", to_yaml(content).encode())
