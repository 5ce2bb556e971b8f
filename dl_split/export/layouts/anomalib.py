"""MVTec AD's layout, with settings for anomalib's `Folder` that keep it from splitting anew."""

import re
from collections import defaultdict
from typing import Any

from dl_split.core.columns import split_values
from dl_split.core.errors import UsageError
from dl_split.core.findings import finding
from dl_split.core.phrases import count, some
from dl_split.core.splits import SPLITS, TEST, TRAIN
from dl_split.core.yaml_files import to_yaml
from dl_split.dataset.labels.words import BAD, GOOD
from dl_split.export.names import class_folders
from dl_split.export.plan import Plan


def lay_out(plan: Plan) -> None:
    table, rows = plan.table, [item.row for item in plan.items]
    _refuse_unfit(plan)
    defect_of = {cell: "+".join(split_values(cell)) for cell in set(table.label[rows][table.verdict[rows] == BAD])}
    # No defect may take the folder of the good images, whatever its label.
    defect_of = {cell: f"not-{name}" if name.casefold() == GOOD else name for cell, name in defect_of.items()}
    # anomalib refuses a path that is not ASCII.
    defect_of = {
        cell: re.sub("[^ -~]+", lambda letters: _in_ascii(letters[0]), name) for cell, name in defect_of.items()
    }
    folder_of = class_folders(sorted(set(defect_of.values())))
    scopes = [GOOD if table.verdict[row] == GOOD else folder_of[defect_of[table.label[row]]] for row in rows]
    kinds: dict[int, set[str]] = defaultdict(set)
    without_mask = []
    for (item, stem, name), kind in zip(plan.named(plan.items, scopes), scopes, strict=True):
        kinds[item.split].add(kind)
        plan.add_image(item, f"{SPLITS[item.split]}/{kind}/{name}")
        if len(plan.add_masks(item, _mask_folder(item.split, kind), stem)) != 1 and kind != GOOD:
            without_mask.append(table.path[item.row])
    if without_mask and table.mask.any():
        message = f"{count(len(without_mask), 'bad image')} without exactly one mask: {some(without_mask)}."
        remedy = "anomalib pairs masks by position, so its settings name none. Give each bad image one mask."
        plan.findings.append(finding("masks-incomplete", message, remedy, without_mask))
    for split in kinds.keys() - {TRAIN}:
        settings = _settings(plan, split, kinds[split], with_masks=not without_mask)
        plan.add_data(f"anomalib-{SPLITS[split]}.yaml", to_yaml(settings).encode())
    if not str(plan.folder).isascii():
        message = f"anomalib refuses a path that is not ASCII, as {plan.folder} is."
        plan.findings.append(finding("trainer-skips", message, "Export to another folder."))
    plan.classes = [GOOD, BAD]


def _in_ascii(letters: str) -> str:
    """`ö` becomes `u00f6`, so that two names stay two."""
    return "".join(f"u{ord(letter):04x}" for letter in letters)


def _mask_folder(split: int, kind: str) -> str:
    """`MVTecAD` wants only masks of bad test images in `ground_truth`, and takes any `test/good` for images."""
    return f"ground_truth/{kind}" if split == TEST and kind != GOOD else f"{SPLITS[split]}_masks/{kind}"


def _settings(plan: Plan, split: int, kinds: set[str], with_masks: bool) -> dict[str, Any]:
    """`Folder` has no val of its own, so each of val and test gets settings in which it is the test set."""
    name, defects = SPLITS[split], sorted(kinds - {GOOD})
    arguments = {
        "name": plan.folder.name,
        "root": str(plan.folder),
        "normal_dir": f"train/{GOOD}",
        "normal_test_dir": f"{name}/{GOOD}" if GOOD in kinds else None,
        "abnormal_dir": [f"{name}/{kind}" for kind in defects] or None,
        "mask_dir": [_mask_folder(split, kind) for kind in defects] if with_masks and defects else None,
        "normal_split_ratio": 0.0,
        "test_split_mode": "from_dir",
        "test_split_ratio": 0.0,
        "val_split_mode": "none" if split == TEST else "same_as_test",
    }
    return {"class_path": "anomalib.data.Folder", "init_args": arguments}


def _refuse_unfit(plan: Plan) -> None:
    table = plan.table
    if unknown := [item.row for item in plan.items if not table.verdict[item.row]]:
        raise UsageError(
            f"--as anomalib needs to know which images are good, and {table.path[unknown[0]]} has no verdict.",
            "Name the good class with `dl-split update SPLITS --good LABEL --train-on good --redraw`.",
        )
    if bad := [item.row for item in plan.items if item.split == TRAIN and table.verdict[item.row] == BAD]:
        raise UsageError(
            f"--as anomalib trains on good images alone, and train has {count(len(set(bad)), 'bad one')}.",
            "Draw again with `dl-split update SPLITS --train-on good --redraw`.",
        )
