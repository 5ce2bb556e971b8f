"""What the results on the three splits say about the model, and whether they pass the gates."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from dl_split.core.columns import Bools, Ints, explode, least_in_group
from dl_split.core.errors import InputError, UsageError
from dl_split.core.findings import Finding, finding
from dl_split.core.phrases import argument, count, nearby, some
from dl_split.core.splits import SPLITS, TEST, TRAIN
from dl_split.core.table import ImageTable
from dl_split.manifest.store import LOCK, stamps_of
from dl_split.scores.judging import LATER, PARTS, WAITING, Outcomes
from dl_split.scores.metrics import split_score
from dl_split.scores.model import Rate, SplitScore
from dl_split.scores.rates import is_clearly_above

_LEAST_GAP = 0.05
_LEAST_SKILL = 0.6
"""Of the way from guessing to perfect: for two classes, a balanced accuracy of 80%."""
_ROUNDING = 1e-9


def fit_findings(outcomes: Outcomes, scores: Mapping[str, SplitScore]) -> Iterator[Finding]:
    """At most one: overfitting, a test that is harder than val, underfitting, or that it cannot be told."""
    outcomes, scores = (
        outcomes.take(outcomes.split != WAITING),
        {n: s for n, s in scores.items() if n != PARTS[WAITING]},
    )
    if "train" not in scores or len(scores) == 1:
        lacking = "val or test" if "train" in scores else "train"
        message = f"There are no predictions for {lacking}, so overfitting cannot be judged."
        yield finding("fit-unclear", message, "Predict on every split.")
        return
    train = scores["train"]
    # Under --train-on, train has good images alone, and only those can be compared.
    trained = {name for name, score in train.classes.items() if score.recall}
    rows, codes, names = explode(outcomes.truth)
    is_comparable = outcomes.split != TRAIN
    is_trained: Bools = np.array([name in trained for name in names])
    untrained: Ints = rows[~is_trained[codes]]
    is_comparable[untrained] = False
    if not is_comparable.any():
        return
    unseen = {
        name: split_score(outcomes.take(chosen))
        for name in scores
        if (chosen := is_comparable & (outcomes.split == PARTS.index(name))).any()
    }
    together = {" and ".join(unseen): split_score(outcomes.take(is_comparable))}
    suffix = "" if is_comparable.sum() == np.sum(outcomes.split != TRAIN) else ", for the classes that train has"

    def gap(first: str, higher: SplitScore, others: Mapping[str, SplitScore], is_sure: bool = True) -> str:
        return next(
            (
                f"{measure} is {one.value:.1%} on {first} but {other.value:.1%} on {name}{suffix}"
                for name, lower in others.items()
                for measure, one, other in _measures(higher, lower)
                if one.value - other.value >= _LEAST_GAP and (not is_sure or is_clearly_above(one, other))
            ),
            "",
        )

    val, test = ({name: score for name, score in unseen.items() if name == one} for one in ("val", "test"))
    guess = 1 / len(trained)
    if val and not gap("train", train, val, is_sure=False) and (how := gap("val", unseen["val"], test)):
        remedy = "Test differs from train, or the model was tuned to val. See `dl-split report`, and --by."
        yield finding("test-worse", f"The model does not carry over to test: {how}.", remedy)
    elif how := gap("train", train, together | unseen):
        remedy = "Stop earlier, augment or regularise, or add images of more objects."
        yield finding("overfitting", f"The model overfits: {how}.", remedy)
    elif len(trained) > 1 and train.balanced_accuracy.value < guess + _LEAST_SKILL * (1 - guess):
        yield finding(
            "underfitting",
            f"The model underfits: balanced accuracy is {train.balanced_accuracy.value:.1%} even on train,"
            f" where guessing gives {guess:.0%}.",
            "Train longer or a larger model, use larger images, or look for wrong labels.",
        )
    elif how := gap("train", train, together | unseen, is_sure=False):
        yield finding("fit-unclear", f"The model may overfit: {how}, which may be chance.", "More groups would tell.")


def _measures(higher: SplitScore, lower: SplitScore) -> list[tuple[str, Rate, Rate]]:
    """Means of recall compare only over the same classes."""
    classes = [{name for name, score in side.classes.items() if score.recall} for side in (higher, lower)]
    balanced = [("balanced accuracy", higher.balanced_accuracy, lower.balanced_accuracy)]
    return [("accuracy", higher.accuracy, lower.accuracy), *(balanced if classes[0] == classes[1] else [])]


def leak_findings(outcomes: Outcomes) -> Iterator[Finding]:
    """A hand edit or a lock can leave a group in two splits. Failing on that is the job of `check`."""
    outcomes = outcomes.take(outcomes.split != LATER)
    outcomes = replace(outcomes, split=np.minimum(outcomes.split, TEST))
    earliest = least_in_group(outcomes.split, outcomes.group, np.ones(len(outcomes), bool), TRAIN)
    if paths := outcomes.path[outcomes.split > earliest].tolist():
        message = f"The results flatter, since an earlier split has the group of {some(paths, 2)}."
        yield replace(finding("leak", message, "See `dl-split check`.", paths), severity="warning")


def inversion_findings(scores: Mapping[str, SplitScore]) -> Iterator[Finding]:
    areas = {name: score.auroc for name, score in scores.items() if score.auroc is not None}
    if areas and max(areas.values()) < 0.35:
        name, area = next(iter(areas.items()))
        message = f"Good images have the higher scores: AUROC is {area:.2f} on {name}."
        yield finding("score-inverted", message, "A score must be higher for bad images. Negate it.")


def gate_findings(outcomes: Outcomes, max_gap: float | None, min_recall: float | None) -> Iterator[Finding]:
    """Limits are in percent. A test image with no prediction counts as a mistake, so leaving it out gains nothing."""
    if max_gap is None and min_recall is None:
        return
    is_predicted = outcomes.predicted != ""
    for split, option, limit in ((TEST, "A gate", 0), (TRAIN, "--max-gap", max_gap)):
        if limit is not None and not (is_predicted & (outcomes.split == split)).any():
            message = f"{option} needs predictions for {SPLITS[split]}, and there are none."
            raise InputError(message, "Predict on every split, and check that --where leaves some.")
    test = split_score(outcomes.take(outcomes.split == TEST))
    missing = int(np.sum(~is_predicted & (outcomes.split == TEST)))
    failed = finding("gate-failed", "", "Improve the model or its data. The worst mistakes show where to start.")
    if missing:
        failed = replace(failed, remedy=f"{count(missing, 'test image')} with no prediction counted as wrong.")
    if max_gap is not None:
        train = outcomes.is_right[is_predicted & (outcomes.split == TRAIN)].mean()
        if (gap := 100 * (train - test.accuracy.value)) > max_gap + _ROUNDING:
            numbers = f"{train:.1%} on train and {test.accuracy.value:.1%} on test"
            yield replace(failed, message=f"Accuracy is {numbers}: {gap:.1f} points, over --max-gap {max_gap:g}.")
    if min_recall is not None:
        recalls = sorted((score.recall.value, name) for name, score in test.classes.items() if score.recall)
        if low := [f"{name} ({value:.1%})" for value, name in recalls if 100 * value < min_recall - _ROUNDING]:
            yield replace(failed, message=f"Recall on test is under --min-recall {min_recall:g} for {some(low)}.")


def refuse_odd_limits(
    threshold: float | None, max_gap: float | None, min_recall: float | None, escapes: float | None
) -> None:
    if threshold is not None and escapes is not None:
        raise UsageError("--threshold cannot be used with --escapes: both set the threshold.", "Leave one of them out.")
    if threshold is not None and not math.isfinite(threshold):
        raise UsageError(f"--threshold {threshold} is not a number.", "Give the score above which an image is bad.")
    for option, limit in (("--max-gap", max_gap), ("--min-recall", min_recall), ("--escapes", escapes)):
        if limit is not None and not 0 <= limit <= 100:
            raise UsageError(f"{option} {limit:g} is not a percentage.", "Give a number from 0 to 100.")
    if min_recall is not None and 0 < min_recall < 1:
        message = f"--min-recall is in percent, so {min_recall:g} would pass nearly any model."
        raise UsageError(message, f"Write --min-recall {100 * min_recall:g}.")


def missing_findings(wanted: Outcomes, scores: Mapping[str, SplitScore]) -> Iterator[Finding]:
    if not (is_missing := wanted.predicted == "").any():
        return
    numbers = {name: n for name, n in zip(PARTS, np.bincount(wanted.split[is_missing]).tolist(), strict=False) if n}
    paths = wanted.path[is_missing].tolist()
    where = ", ".join(f"{number:,} in {name}" for name, number in numbers.items())
    message = f"{count(len(paths), 'image')} with no prediction ({where}), not scored: {some(paths, 2)}."
    found = finding("prediction-missing", message, "Predict on every image, or the results may flatter.", paths)
    # Leaving out all of train is a choice. Leaving out part of a split may be a failure on hard images.
    yield found if numbers.keys() & scores.keys() & set(SPLITS) else replace(found, severity="info")


def score_summary(scores: Mapping[str, SplitScore], table: ImageTable, unit: str) -> str:
    listed, waiting = int(np.sum(table.split == TEST)), int(table.waiting.sum())
    name = next((name for name in reversed(SPLITS) if name in scores), next(iter(scores)))
    rate = scores[name].accuracy
    also = f" test.csv lists {listed:,}, of which {waiting:,} wait." if waiting and name == "test" else ""
    return (
        f"Accuracy on {name} is {rate.value:.1%} ({rate.low:.1%} to {rate.high:.1%}),"
        f" from {count(rate.images, unit)} in {count(rate.groups, 'group')}.{also}"
    )


def reminders(folder: Path, is_fold_unknown: bool) -> Iterator[Finding]:
    if is_fold_unknown:
        message = "The split folder has folds, and val was scored as in the manifest."
        yield finding("fold-unknown", message, "If the model was trained for a fold, add --fold N, or name its export.")
    if LOCK not in stamps_of(folder):
        message = "The split folder is not locked, so a redraw could put trained images in test."
        yield finding("not-locked", message, f"If you keep this model, run `dl-split lock {argument(nearby(folder))}`.")
