"""Candidates for the object id among the columns of tables."""

import re
from collections.abc import Collection, Iterator, Mapping
from itertools import islice

import numpy as np

from dl_split.core.columns import Texts
from dl_split.core.text import as_number
from dl_split.dataset.folder_levels import is_date
from dl_split.dataset.objects.candidate import Belief, Candidate
from dl_split.dataset.tokens import FEW, Column

_CALLED_ID = re.compile(r"(?:^|_)(?:id|uid|serial)(?:_|$)|[a-z]{3}id$")
_CODE = re.compile(r"[^\W\d_][\w-]*\d{2}[\w-]*|[\w-]*\d{5}[\w-]*|[0-9a-f-]{12,}|\d+(?:\.\d+){3,}")


def is_like_an_id(name: str, values: Collection[str]) -> bool:
    """A column of ids says so, or holds codes. Ages, sizes, dates and words are none."""
    sample = list(islice(values, 200))
    is_code = all(map(_CODE.fullmatch, sample)) and not all(map(is_date, sample)) and len(values) > FEW
    return is_code or bool(_CALLED_ID.search(name))


def field_candidates(fields: Mapping[str, Texts]) -> Iterator[Candidate]:
    for name, cells in fields.items():
        rows = np.flatnonzero(cells != "")
        column = Column.of(cells[rows].tolist())
        if not 2 < (values := len(column.values)) < len(rows) or any(map(is_date, column.values[:20])):
            continue
        if is_like_an_id(name, column.values):
            belief = Belief.LIKELY
        elif values > FEW and (all(map(str.isdecimal, column.values)) or 2 * FEW * values > len(rows) > 2 * values):
            # A counter with no gaps may number patients as well as boxes, and many small sets of one word may be
            # people.
            is_counter = {str(number) for number in range(1, values)} <= set(column.values)
            is_words = not any(as_number(value) is not None for value in column.values) and values > 2 * FEW
            belief = Belief.PLAUSIBLE if is_counter or is_words else Belief.POSSIBLE
        else:
            continue
        yield Candidate(rows, column.codes, belief, f"the column {name}", field=name, values=values)
