"""Cross-validation: numbering the folds, and the splits of one round."""

from dataclasses import replace

import numpy as np

from dl_split.core.columns import Bools, first_rows, least_in_group
from dl_split.core.errors import ImpossibleRequestError, UsageError
from dl_split.core.splits import EXCLUDED, NOWHERE, TRAIN, VAL
from dl_split.core.states import Reason
from dl_split.core.table import ImageTable, is_trained
from dl_split.dataset.values import Values
from dl_split.manifest.model import Manifest
from dl_split.manifest.restrictions import strata_of
from dl_split.selection.draw import Draw
from dl_split.selection.problem import Keys
from dl_split.selection.targets import equal_target


def with_folds(manifest: Manifest, values: Values, keys: Keys) -> Manifest:
    """Give each trained group a fold. A group that has one keeps it."""
    table, folds, group = manifest.table, manifest.settings.folds, manifest.links.group
    trained = is_trained(table.split)
    has_fold = trained & (table.fold > 0) & (table.fold <= folds)
    if not has_fold.any() and (groups := len(np.unique(group[trained]))) < folds:
        raise ImpossibleRequestError(
            f"--folds {folds} needs as many groups outside test, and there are {groups}.", "Ask for fewer folds."
        )
    placed = least_in_group(table.fold - 1, group, has_fold, NOWHERE)
    allowed = np.broadcast_to(np.arange(folds + 1) < folds, (len(table), folds + 1))
    strata, target = strata_of(values, manifest.record), equal_target(trained, folds)
    drawn = Draw(strata, target, keys, placed, allowed, manifest.settings.seed).run(group)
    return replace(manifest, table=replace(table, fold=np.where(trained, drawn + 1, 0)))


def in_fold(table: ImageTable, fold: int, folds: int, barred_from_train: Bools) -> ImageTable:
    """The table with one fold as val and the others as train. Test stays as it is."""
    if not folds:
        raise UsageError(
            f"--fold {fold} needs folds, and this split folder has none.",
            "Draw them with `dl-split update SPLITS --folds 5 --redraw`.",
        )
    if not 1 <= fold <= folds:
        raise UsageError(f"There is no fold {fold}.", f"Choose one from 1 to {folds}.")
    trained = is_trained(table.split)
    # The fold column may have been edited, and a group must stay whole even so.
    of_group = least_in_group(table.fold, first_rows(table.group), trained & (table.fold > 0), 0)
    split = np.where(of_group == fold, VAL, np.where(barred_from_train, EXCLUDED, TRAIN))
    reason = np.where(trained & (split == EXCLUDED), Reason.TRAIN_ON, table.reason)
    return replace(table, split=np.where(trained, split, table.split), reason=reason)
