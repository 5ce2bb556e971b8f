"""The few distributions that checks need, on arrays. SciPy would take longer to import than a check to run."""

import numpy as np
from numpy.typing import ArrayLike

from dl_split.core.columns import Floats

FALSE_ALARMS = 0.002
"""How often a check may raise a finding on a fair draw, over all the comparisons that it makes."""

_Z_95 = 1.959964


def log_choose(total: ArrayLike, chosen: ArrayLike) -> Floats:
    """The logarithm of the binomial coefficient, to three decimals. Minus infinity where there is no way."""
    n, k = np.broadcast_arrays(np.asarray(total, np.float64), np.asarray(chosen, np.float64))
    ways = _log_factorial(n) - _log_factorial(k) - _log_factorial(n - k)
    return np.where((k < 0) | (k > n), -np.inf, ways)


def _log_factorial(n: Floats) -> Floats:
    z = np.maximum(n, 0) + 1
    stirling: Floats = (z - 0.5) * np.log(z) - z + np.log(2 * np.pi) / 2 + 1 / (12 * z) - 1 / (360 * z**3)
    return stirling


def log_chance_of_excess(hits: ArrayLike, size: ArrayLike, other_hits: ArrayLike, other_size: ArrayLike) -> Floats:
    """The logarithm of the chance that a fair deal gives one side so many of the hits, or more.

    This is Fisher's one-sided test. Its tail is bounded by a geometric series, so it errs towards chance.
    """
    k, n, a, m = (np.asarray(number, np.float64) for number in (hits, size, other_hits, other_size))
    exactly = log_choose(n, k) + log_choose(m, a) - log_choose(n + m, k + a)
    next_to_this = (n - k) * a / ((k + 1) * (m - a + 1))
    return np.where(next_to_this < 1, np.minimum(exactly - np.log(np.maximum(1 - next_to_this, 1e-12)), 0), 0)


def wilson_interval(share: Floats, size: Floats) -> tuple[Floats, Floats]:
    """The 95% interval of a share, with the continuity correction that keeps it honest for a few groups."""

    def lower(p: Floats) -> Floats:
        p = np.maximum(p - 0.5 / size, 0)
        spread = _Z_95 * np.sqrt(_Z_95**2 + 4 * size * p * (1 - p))
        return np.where(p > 0, (2 * size * p + _Z_95**2 - spread) / (2 * (size + _Z_95**2)), 0)

    return lower(share), 1 - lower(1 - share)


def recall_proven(groups: int) -> float:
    """The recall that no mistake on so many groups shows, with 95% confidence."""
    return float(0.05 ** (1 / groups)) if groups else 0.0


def groups_to_prove(recall: float) -> int:
    return int(np.ceil(np.log(0.05) / np.log(recall)))
