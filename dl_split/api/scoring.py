"""`score`: a model's results for each split, class and set."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Unpack

import numpy as np

from dl_split.api.listing import Names, names_in
from dl_split.api.report_results import ScoreResult
from dl_split.api.run import Run
from dl_split.api.score_targets import Trained, trained_on
from dl_split.checks.scores.diagnosis import fit_findings, gate_findings, inversion_findings, leak_findings
from dl_split.checks.scores.judging import judge
from dl_split.checks.scores.metrics import slices, split_score, worst_mistakes
from dl_split.checks.scores.model import Slice, SplitScore
from dl_split.checks.scores.outcomes import Outcomes
from dl_split.checks.scores.predictions import read_predictions
from dl_split.checks.severities import as_configured
from dl_split.core.columns import explode, factorize
from dl_split.core.config import typed_settings
from dl_split.core.errors import InputError, UsageError
from dl_split.core.findings import Finding, finding
from dl_split.core.paths import PathLike, absolute
from dl_split.core.phrases import argument, count, nearby, some
from dl_split.core.settings import RunOptions
from dl_split.core.splits import SPLITS
from dl_split.manifest.store import LOCK, stamps_of
from dl_split.scan.cache import Cache, with_cache
from dl_split.sets.selector import Selector
from dl_split.sets.values import SEVERAL_IN_A_CELL, Values


def score(
    splits: PathLike,
    predictions: PathLike,
    *,
    by: Names = (),
    where: str = "",
    fold: int | None = None,
    column: str = "",
    map: Mapping[str, str] | Sequence[str] = (),
    threshold: float | None = None,
    max_gap: float | None = None,
    min_recall: float | None = None,
    **options: Unpack[RunOptions],
) -> ScoreResult:
    """Score a table of predictions: a `path`, and a `prediction` or an anomaly `score` for each image.

    `splits` may also be an export. With `fold`, val is that fold and train the others.
    `by` names fields whose values are also scored one by one, as the sets always are. A threshold for anomaly
    scores is chosen on all of val, whatever `where` selects. `max_gap` (train minus test accuracy) and
    `min_recall` (of each class on test) are in percent, and decide `passed`.
    """
    _refuse_odd_limits(threshold, max_gap, min_recall)
    run, file = Run.of(options), absolute(predictions)
    renaming = typed_settings({"map": map}, Path.cwd())["map"] if map else {}

    def work(cache: Cache) -> ScoreResult:
        trained = trained_on(absolute(splits), fold, run, cache)
        opened, table, folder = trained.opened, trained.table, trained.splits
        manifest = opened.manifest
        if not (table.label != "").any():
            raise InputError(f"The images of {folder} have no labels to score against.", "Split them with --labels.")
        values = Values(table, opened.measured)
        fields = [values.checked(name, "--by") for name in names_in(by)]
        read = read_predictions(file, trained.as_seen, column)
        judged = judge(table, manifest.record.settings, read, renaming, threshold)
        wanted = judged.outcomes
        if where:
            wanted = wanted.take(Selector(values, run.sets(manifest.record.sets)).select(where)[wanted.row])
        if not len(outcomes := wanted.take(wanted.predicted != "")):
            raise InputError(
                f"{file} has no prediction for a labelled image in a split{' that --where selects' if where else ''}.",
                "Predict on the images of train.csv, val.csv and test.csv.",
            )
        scores = {
            name: split_score(outcomes.take(chosen), judged.threshold is not None)
            for split, name in enumerate(SPLITS)
            if (chosen := outcomes.split == split).any()
        }
        failures = tuple(gate_findings(wanted, max_gap, min_recall))
        findings = [*failures, *inversion_findings(scores), *fit_findings(outcomes, scores)]
        findings += (*leak_findings(judged.outcomes), *opened.findings)
        findings += (*read.findings, *judged.findings, *_missing(wanted, scores), *_reminders(trained))
        fields += ["label"] if judged.by_verdict and (outcomes.truth != table.label[outcomes.row]).any() else []
        fields += ["sets"] if (table.sets != "").any() else []
        return ScoreResult(
            folder,
            not failures,
            _summary(scores),
            read.how + (", as verdicts" if judged.by_verdict and not judged.threshold else ""),
            as_configured(findings, run.config.check),
            scores,
            tuple(one for name in dict.fromkeys(fields) for one in _slices(outcomes, values, name)),
            tuple(worst_mistakes(outcomes)),
            judged.threshold,
            missing=len(wanted) - len(outcomes),
            unknown=sum(len(found.paths) for found in read.findings),
        )

    return with_cache(work)


def _refuse_odd_limits(threshold: float | None, max_gap: float | None, min_recall: float | None) -> None:
    if threshold is not None and not math.isfinite(threshold):
        raise UsageError(f"--threshold {threshold} is not a number.", "Give the score above which an image is bad.")
    for option, limit in (("--max-gap", max_gap), ("--min-recall", min_recall)):
        if limit is not None and not 0 <= limit <= 100:
            raise UsageError(f"{option} {limit:g} is not a percentage.", "Give a number from 0 to 100.")
    if min_recall is not None and 0 < min_recall < 1:
        message = f"--min-recall is in percent, so {min_recall:g} would pass nearly any model."
        raise UsageError(message, f"Write --min-recall {100 * min_recall:g}.")


def _slices(outcomes: Outcomes, values: Values, name: str) -> Iterator[Slice]:
    cells = values.column(name)[outcomes.row]
    entries = explode(cells) if name in SEVERAL_IN_A_CELL else (np.arange(len(cells)), *factorize(cells))
    return slices(outcomes, name, *entries)


def _missing(wanted: Outcomes, scores: Mapping[str, SplitScore]) -> Iterator[Finding]:
    if not (is_missing := wanted.predicted == "").any():
        return
    numbers = {name: n for name, n in zip(SPLITS, np.bincount(wanted.split[is_missing]).tolist(), strict=False) if n}
    paths = wanted.path[is_missing].tolist()
    where = ", ".join(f"{number:,} in {name}" for name, number in numbers.items())
    message = f"{count(len(paths), 'image')} with no prediction ({where}), not scored: {some(paths, 2)}."
    found = finding("prediction-missing", message, "Predict on every image, or the results may flatter.", paths)
    # Leaving out all of train is a choice. Leaving out part of a split may be a failure on hard images.
    yield found if numbers.keys() & scores.keys() else replace(found, severity="info")


def _reminders(trained: Trained) -> Iterator[Finding]:
    folder = trained.splits
    is_export = trained.opened.snapshot.folder != folder
    if trained.opened.manifest.record.settings.folds and trained.fold is None and not is_export:
        message = "The split folder has folds, and val was scored as in the manifest."
        yield finding("fold-unknown", message, "If the model was trained for a fold, add --fold N, or name its export.")
    if LOCK not in stamps_of(folder):
        message = "The split folder is not locked, so a redraw could put trained images in test."
        yield finding("not-locked", message, f"If you keep this model, run `dl-split lock {argument(nearby(folder))}`.")


def _summary(scores: Mapping[str, SplitScore]) -> str:
    name, last = list(scores.items())[-1]
    rate = last.accuracy
    return (
        f"Accuracy on {name} is {rate.value:.1%} ({rate.low:.1%} to {rate.high:.1%}),"
        f" from {count(rate.images, 'image')} in {count(rate.groups, 'group')}."
    )
