"""Shares with intervals that respect groups.

A model tends to be right or wrong about all images of a part together. The intervals assume that it always
is: they count Kish's effective number of groups, which is the number of groups if they are equally large.
"""

from collections.abc import Sequence

import numpy as np

from dl_split.checks.statistics import wilson_interval
from dl_split.core.columns import Bools, Floats, Ints
from dl_split.scores.model import Rate


def rates(hit: Bools, group: Ints, code: Ints, codes: int) -> list[Rate | None]:
    """The share of hits among the entries of each code, or None where it has none."""
    span = int(group.max(initial=0)) + 1
    cells, sizes = np.unique(code * span + group, return_counts=True)
    images, hits = np.bincount(code, minlength=codes), np.bincount(code[hit], minlength=codes)
    groups, squares = (np.bincount(cells // span, weights, codes) for weights in (None, sizes**2.0))
    at_least_one = np.maximum(images, 1)
    share = hits / at_least_one
    low, high = wilson_interval(share, at_least_one**2.0 / np.maximum(squares, 1))
    columns = (column.tolist() for column in (share, low, high, hits, images, groups))
    return [Rate(*numbers) if numbers[4] else None for numbers in zip(*columns, strict=True)]


def rate(hit: Bools, group: Ints) -> Rate | None:
    return rates(hit, group, np.zeros_like(group), 1)[0]


def mean_rate(parts: Sequence[Rate], group: Ints, weight: Floats) -> Rate:
    """The mean of some rates. Each of their images is in a `group`, and has a `weight` in the mean.

    The interval is the wider of two: one allows for a rare class that is uncertain, and one for groups
    that span classes.
    """
    values, lows, highs = np.array([(part.value, part.low, part.high) for part in parts]).T
    mean, of_group = values.mean(), np.bincount(group, weight / weight.sum())
    low, high = wilson_interval(np.array([mean]), np.array([1 / np.square(of_group).sum()]))
    below, above = (np.linalg.norm(ends - values) / len(parts) for ends in (lows, highs))
    return Rate(
        float(mean),
        float(min(low[0], mean - below)),
        float(max(high[0], mean + above)),
        sum(part.hits for part in parts),
        sum(part.images for part in parts),
        int(np.count_nonzero(of_group)),
    )


def is_clearly_above(higher: Rate, lower: Rate) -> bool:
    """Whether Newcombe's interval for the difference lies above zero."""
    return bool(higher.value - lower.value > np.hypot(higher.value - higher.low, lower.high - lower.value))
