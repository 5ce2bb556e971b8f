"""The splits of one round of cross-validation."""

from dataclasses import replace

import numpy as np

from dl_split.core.columns import Bools, first_rows, least_in_group
from dl_split.core.errors import UsageError
from dl_split.core.splits import EXCLUDED, TRAIN, VAL
from dl_split.core.table import ImageTable


def with_fold(table: ImageTable, fold: int, folds: int, barred_from_train: Bools) -> ImageTable:
    """The table with one fold as val and the others as train. Test stays as it is."""
    if not folds:
        raise UsageError(
            f"--fold {fold} needs folds, and this split folder has none.",
            "Draw them with `dl-split update SPLITS --folds 5 --redraw`.",
        )
    if not 1 <= fold <= folds:
        raise UsageError(f"There is no fold {fold}.", f"Choose one from 1 to {folds}.")
    trained = np.isin(table.split, (TRAIN, VAL))
    # The fold column may have been edited, and a group must stay whole even so.
    of_group = least_in_group(table.fold, first_rows(table.group), trained & (table.fold > 0), 0)
    split = np.where(of_group == fold, VAL, np.where(barred_from_train, EXCLUDED, TRAIN))
    return replace(table, split=np.where(trained, split, table.split))
