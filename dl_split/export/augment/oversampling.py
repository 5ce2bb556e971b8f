"""Repeating the train images of rare classes."""

import numpy as np

from dl_split.core.columns import Bools, Ints, explode, gather, rows_by_code
from dl_split.core.table import BACKGROUND, ImageTable
from dl_split.groups.components import content_keys
from dl_split.selection.problem import scrambled


def repeats(table: ImageTable, in_train: Bools, seed: int) -> Ints:
    """How often to repeat each image, so that every class has as many as the largest had.

    The rarest class goes first, and its repeats also count for the other classes in those images.
    """
    is_annotated = bool(table.annotation.any())
    rows, classes, _ = explode(np.where(in_train & ~(is_annotated & (table.label == BACKGROUND)), table.label, ""))
    extra = np.zeros(len(table), np.int64)
    if not len(rows):
        return extra
    sizes, lengths = np.bincount(classes), np.bincount(rows, minlength=len(table))
    starts, goal, luck = np.cumsum(lengths) - lengths, sizes.max(), scrambled(content_keys(table), seed)
    members = [rows[entries] for entries in rows_by_code(classes)]
    for rare in np.argsort(sizes, kind="stable").tolist():
        if (lacking := goal - sizes[rare]) > 0:
            own: Ints = members[rare]
            by_luck: Ints = np.argsort(luck[own], kind="stable")
            chosen = np.resize(own[by_luck], lacking)
            np.add.at(extra, chosen, 1)
            _, entries = gather(starts, lengths, chosen)
            sizes += np.bincount(classes[entries], minlength=len(sizes))
    return extra
