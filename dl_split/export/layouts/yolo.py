"""`images/train/`, `labels/train/` and `data.yaml`, as Ultralytics reads them."""

from dl_split.annotations.yolo import Yolo
from dl_split.annotations.yolo_classes import keypoint_settings
from dl_split.core.splits import SPLITS
from dl_split.core.yaml_files import to_yaml
from dl_split.export.plan import Plan


def lay_out(plan: Plan) -> None:
    yolo = plan.annotations
    assert isinstance(yolo, Yolo)
    plan.classes = yolo.number_classes(plan.renaming)
    for item, stem, name in plan.named(plan.items):
        folder = SPLITS[item.split]
        plan.add_image(item, f"images/{folder}/{name}")
        plan.add_annotation(item, f"labels/{folder}/{stem}", name)
        plan.add_masks(item, f"masks/{folder}", stem)
    # Without a `path`, Ultralytics looks beside the file, so the export can be moved.
    content = {SPLITS[split]: f"images/{SPLITS[split]}" for split in plan.splits}
    keypoints = keypoint_settings(yolo.class_lists[0]) if yolo.class_lists else {}
    plan.add_data(
        "data.yaml", to_yaml({**content, "nc": len(plan.classes), "names": plan.classes, **keypoints}).encode()
    )
