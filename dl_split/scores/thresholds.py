"""Turning anomaly scores into verdicts. Higher scores are more anomalous."""

import numpy as np

from dl_split.core.columns import Floats
from dl_split.core.errors import InputError
from dl_split.scores.model import Threshold


def choose_threshold(good: Floats, bad: Floats) -> Threshold:
    """From val's scores alone, so that the result on test stays a fair one. Of equals, the fewest escapes win."""
    if not len(good):
        raise InputError(
            "No good image in val has a score, so no threshold can be chosen.",
            "Score val too, or give one with --threshold. Choosing it on test would flatter the result.",
        )
    if not len(bad):
        return Threshold(float(good.max()), "the highest score in val, which has no bad image")
    levels = np.unique(np.concatenate([good, bad]))
    passed, escaped = (np.searchsorted(np.sort(scores), levels, side="right") for scores in (good, bad))
    best = int(np.argmax(passed * len(bad) - escaped * len(good)))
    low, high = levels[best], levels[min(best + 1, len(levels) - 1)]
    midway = low / 2 + high / 2
    return Threshold(float(midway if midway < high else low), "the best balanced accuracy on val")


def auroc(good: Floats, bad: Floats) -> float | None:
    if not len(good) or not len(bad):
        return None
    ordered = np.sort(good)
    beaten = np.searchsorted(ordered, bad, side="left").sum() + np.searchsorted(ordered, bad, side="right").sum()
    return float(beaten / (2 * len(good) * len(bad)))
