"""Lists of the images where they are, with class indices. Nothing is copied."""

import os

from dl_split.core.columns import ints
from dl_split.core.delimited import to_csv
from dl_split.core.splits import SPLITS
from dl_split.export.columns import class_indices, classes_of, file_columns
from dl_split.export.plan import Plan


def lay_out(plan: Plan) -> None:
    plan.add_classes(plan.in_earlier_order(classes_of(plan.table)))
    for split in plan.splits:
        table = plan.table.take(ints(item.row for item in plan.items if item.split == split))
        files = file_columns(table, os.path.realpath(table.root))
        indices = [",".join(map(str, found or (0,))) for found in class_indices(table.label, plan.classes)]
        columns = {"path": files["path"], "label": table.label.tolist(), "class_index": indices} | files
        plan.add_data(f"{SPLITS[split]}.csv", to_csv(columns))
        text = "".join(f"{path} {index}\n" for path, index in zip(files["path"], indices, strict=True))
        if len(text.splitlines()) == len(table):  # Only CSV can hold a name with a line break.
            plan.add_data(f"{SPLITS[split]}.txt", text.encode("utf-8", "surrogateescape"))
