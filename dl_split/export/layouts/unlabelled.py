"""Unlabelled images, which would count as a class or as background if they lay in a split's folder."""

import numpy as np

from dl_split.core.columns import Bools
from dl_split.core.findings import finding
from dl_split.core.phrases import count
from dl_split.export.items import Item
from dl_split.export.plan import Plan

FOLDER = "unlabelled"


def set_apart(plan: Plan, unlabelled: Bools, copies: bool) -> None:
    rows = np.flatnonzero(unlabelled).tolist()
    for item, stem, name in plan.named([Item(row, plan.table.split[row]) for row in rows if copies]):
        plan.add_image(item, f"{FOLDER}/{name}")
        plan.add_masks(item, f"masks/{FOLDER}", stem)
    if rows:
        lacking = "annotation" if plan.annotations else "label"
        message = (
            f"{count(len(rows), 'image')} with no usable {lacking} {f'went to {FOLDER}/' if copies else 'left out'}."
        )
        remedy = "Label them, or all with --default-label, and export again."
        plan.findings.append(finding("unlabelled-apart", message, remedy, plan.table.path[rows]))
