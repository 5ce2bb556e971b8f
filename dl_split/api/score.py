"""`score`: a model's results for each split, class and set."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Unpack

from dl_split.api.command import command
from dl_split.core.config import typed_settings
from dl_split.core.errors import InputError
from dl_split.core.findings import Finding, as_configured
from dl_split.core.keywords import RunOptions
from dl_split.core.options import Names, names_in
from dl_split.core.paths import PathLike, absolute
from dl_split.export.ledger import is_export
from dl_split.export.origin import as_exported, open_export, read_origin
from dl_split.manifest.split_folder import SplitFolder
from dl_split.scan.run import Run
from dl_split.scores.diagnosis import (
    fit_findings,
    gate_findings,
    inversion_findings,
    leak_findings,
    missing_findings,
    refuse_odd_limits,
    reminders,
    score_summary,
)
from dl_split.scores.judging import judge, objects_to_judge
from dl_split.scores.metrics import all_slices, split_scores, worst_mistakes
from dl_split.scores.model import Mistake, Slice, SplitScore, Threshold
from dl_split.scores.predictions import read_predictions
from dl_split.sets.definitions import current_sets
from dl_split.sets.selector import Selector


@dataclass(frozen=True, slots=True)
class ScoreResult:
    folder: Path
    passed: bool
    """False if a gate was asked for and is not met."""
    summary: str
    """The outcome in one sentence."""
    read: str
    """How the predictions were read."""
    findings: tuple[Finding, ...]
    splits: dict[str, SplitScore]
    """Of the splits that have predictions."""
    by: tuple[Slice, ...]
    mistakes: tuple[Mistake, ...]
    """The worst first, and one for each group."""
    threshold: Threshold | None
    missing: int
    """Labelled images with no prediction."""
    unknown: int
    """Rows that match no image, or several."""
    unit: str = "image"
    """What the rates count: `image`, or `object` with `per`."""


@command
def score(
    run: Run,
    splits: PathLike,
    predictions: PathLike,
    *,
    by: Names = (),
    where: str = "",
    fold: int | None = None,
    column: str = "",
    map: Mapping[str, str] | Sequence[str] = (),
    threshold: float | None = None,
    escapes: float | None = None,
    per: Literal["image", "object"] = "image",
    max_gap: float | None = None,
    min_recall: float | None = None,
    **options: Unpack[RunOptions],
) -> ScoreResult:
    """Score a table of predictions: a `path`, and a `prediction` or an anomaly `score` for each image.

    `splits` may also be an export. With `fold`, val is that fold and train the others.
    `by` names fields whose values are also scored one by one, as the sets always are. A threshold for anomaly
    scores is chosen on all of val, whatever `where` selects; with `escapes`, so that at most that percentage of the
    bad ones pass. With `per="object"`, a part is bad if any view of it is. `max_gap` (train minus test accuracy) and
    `min_recall` (of each class on test) are in percent, and decide `passed`.

    >>> rows = [f"{path},dent" for path in dl_split.load("splits", "test").paths]
    >>> _ = Path("predictions.csv").write_text("\\n".join(["path,prediction", *rows]))
    >>> dl_split.score("splits", "predictions.csv").splits["test"].accuracy.value
    0.5
    """
    refuse_odd_limits(threshold, max_gap, min_recall, escapes)
    target, file = absolute(splits), absolute(predictions)
    origin = read_origin(target) if is_export(target) else None
    folder = open_export(run, target, origin) if origin else SplitFolder.open(run, target)
    home = absolute(target / origin.splits) if origin else target
    table, record = folder.table_of_fold(origin.fold or fold if origin else fold), folder.manifest.record
    if not (table.label != "").any():
        raise InputError(f"The images of {home} have no labels to score against.", "Split them with --labels.")
    values = folder.values.of(table)
    fields = [values.checked(name, "--by") for name in names_in(by)]
    read = read_predictions(file, as_exported(table, target, origin) if origin else table, column)
    judged = judge(
        table,
        record.settings,
        read,
        typed_settings({"map": map}, Path.cwd())["map"],
        threshold,
        folder.manifest.lock,
        escapes,
        objects_to_judge(table, folder.manifest.links.group, per),
    )

    wanted = judged.outcomes
    if where:
        wanted = wanted.take(Selector(values, current_sets(run.options, record.sets)).select(where)[wanted.row])
    if not len(outcomes := wanted.take(wanted.predicted != "")):
        raise InputError(
            f"{file} has no prediction for a labelled image in a split{' that --where selects' if where else ''}.",
            "Predict on the images of train.csv, val.csv and test.csv.",
        )
    scores = split_scores(outcomes, judged.threshold is not None)
    failures = tuple(gate_findings(wanted, max_gap, min_recall))
    findings = [*failures, *inversion_findings(scores), *fit_findings(outcomes, scores)]
    findings += (*leak_findings(judged.outcomes), *folder.news, *read.findings, *judged.findings)
    findings += (
        *missing_findings(wanted, scores),
        *reminders(home, bool(record.settings.folds) and fold is None and not origin),
    )
    return ScoreResult(
        home,
        not failures,
        score_summary(scores, table, per),
        read.how + (", as verdicts" if judged.by_verdict and not judged.threshold else ""),
        as_configured(findings, run.options.config.check),
        scores,
        tuple(all_slices(outcomes, values, fields, judged.by_verdict)),
        tuple(worst_mistakes(outcomes)),
        judged.threshold,
        missing=len(wanted) - len(outcomes),
        unknown=sum(len(found.paths) for found in read.findings),
        unit=per,
    )
