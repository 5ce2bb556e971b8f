"""The `corrections` column, in which each image bears its exclusion, links and unlinks as `kind:text`."""

from collections import defaultdict

import numpy as np

from dl_split.core.columns import Bools, Texts, blank, split_values
from dl_split.dataset.corrections.file import Kind

APART = "apart"
"""On the second image of an unlink: it leaves a guessed object that it shares with the first."""


def marked(column: Texts, kind: str) -> dict[str, list[int]]:
    """For each text of one kind, the rows that bear it."""
    rows = defaultdict(list)
    for row in np.flatnonzero(column != "").tolist():
        for mark in split_values(column[row]):
            own, _, text = mark.partition(":")
            if own == kind:
                rows[text].append(row)
    return dict(rows)


def is_marked(column: Texts, kind: str) -> Bools:
    found = np.zeros(len(column), bool)
    found[[row for rows in marked(column, kind).values() for row in rows]] = True
    return found


def linked_ids(column: Texts) -> Texts:
    """One id for all the images that links by hand join."""
    ids = blank(len(column))
    for name, rows in marked(column, Kind.LINK).items():
        ids[rows] = name
    return ids


def unlinked_pairs(column: Texts) -> list[tuple[int, int]]:
    return [(rows[0], rows[1]) for rows in marked(column, Kind.UNLINK).values() if len(rows) == 2]


def without_unlinked(ids: Texts, column: Texts) -> Texts:
    """Guessed ids, less those that an unlink overrules."""
    if not (leaving := marked(column, APART)):
        return ids
    pairs, ids = marked(column, Kind.UNLINK), ids.copy()
    freed = [rows[0] for name, rows in leaving.items() if len(pairs[name]) == 2 and len(set(ids[pairs[name]])) == 1]
    ids[freed] = ""
    return ids
