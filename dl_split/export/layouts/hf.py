"""Flat split folders with `metadata.jsonl`, as Hugging Face's imagefolder loader reads them.

Class folders would be unsafe there: it takes a class called `test_pad` for the test split.
"""

import json
from array import array
from collections.abc import Sequence
from typing import Any

from dl_split.annotations.shapes import Shape
from dl_split.annotations.writing.scheme import AREAS, Scheme
from dl_split.core.splits import SPLITS
from dl_split.core.spool import Spool
from dl_split.export.columns import class_indices, classes_of
from dl_split.export.conversion import Conversion
from dl_split.export.names import NOT_TEXT
from dl_split.export.plan import Item, Plan

_UNSAFE = NOT_TEXT + r"|::|[*?\[\]]"
"""The loader would read these as a chain of file systems, or as a pattern."""


def lay_out(plan: Plan) -> None:
    conversion = Conversion(plan) if plan.sources.has_objects() else None
    classes = plan.in_earlier_order(
        list(dict.fromkeys([*classes_of(plan.table), *(conversion.used if conversion else ())]))
    )
    plan.add_classes(classes)
    indices = class_indices(plan.table.label[[item.row for item in plan.items]], classes)
    # All splits must give a column the same type, so what one image needs decides for all.
    has_several_labels = any(len(found) > 1 for found in indices)
    mask_counts = {len(plan.masks_of(item)) for item in plan.items}
    lines, spool = {split: array("q") for split in plan.splits}, Spool()
    for (item, stem, name), found in zip(plan.named(plan.items, unsafe=_UNSAFE), indices, strict=True):
        plan.add_image(item, f"{SPLITS[item.split]}/{name}")
        row: dict[str, Any] = {"file_name": name}
        if has_several_labels:
            row |= {"label": list(found), "label_name": [classes[index] for index in found]}
        elif found:
            row |= {"label": found[0], "label_name": classes[found[0]]}
        if conversion:
            row["objects"] = _objects(conversion.shapes(item), conversion.scheme, classes)
        lines[item.split].append(spool.add([json.dumps(row | _masks(plan, item, stem, mask_counts)).encode(), b"\n"]))
    for split, rows in lines.items():
        plan.add_pieces(f"{SPLITS[split]}/metadata.jsonl", map(spool.read, rows))
    plan.findings += conversion.findings("The hf layout") if conversion else ()


def _objects(shapes: Sequence[Shape], scheme: Scheme, classes: list[str]) -> dict[str, list[Any]]:
    """Boxes as x, y, width and height in pixels."""
    kept = list(scheme.keeping(shapes, AREAS))
    scheme.lost["outlines, which became boxes"] += sum(bool(shape.parts) for shape in kept)
    scheme.lost["keypoints"] += sum(len(shape.keypoints) for shape in kept)
    boxes = [
        [round(float(n), 2) for n in (left, top, right - left, bottom - top)]
        for left, top, right, bottom in (shape.box for shape in kept)
    ]
    return {"bbox": boxes, "categories": [classes.index(shape.label) for shape in kept]}


def _masks(plan: Plan, item: Item, stem: str, counts: set[int]) -> dict[str, str]:
    """A column of pictures where every image has one mask. The loader cannot leave such a cell empty."""
    if counts == {0}:
        return {}
    folder = SPLITS[item.split]
    paths = plan.add_masks(item, f"{folder}/masks", stem)
    return {"mask_file_name": paths[0].removeprefix(f"{folder}/")} if counts == {1} else {"mask_paths": "|".join(paths)}
