"""Setting predictions beside the labels: in the labels' own spelling, or as verdicts."""

import math
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np

from dl_split.core.columns import (
    Bools,
    Floats,
    Ints,
    Texts,
    any_in_group,
    explode,
    first_rows,
    join_values,
    least_in_group,
    per_value,
    split_values,
    texts,
)
from dl_split.core.errors import InputError, UsageError
from dl_split.core.findings import Finding, finding
from dl_split.core.phrases import argument, count, some
from dl_split.core.settings import Settings
from dl_split.core.splits import SPLITS, VAL
from dl_split.core.table import ImageTable, is_trained
from dl_split.core.text import as_number
from dl_split.dataset.labels.verdicts import verdicts_of, words_of
from dl_split.dataset.labels.words import BAD, GOOD
from dl_split.manifest.lock import Lock, was_seen
from dl_split.scores.model import Threshold
from dl_split.scores.predictions import Predictions

PARTS = (*SPLITS, "waiting", "later")
"""What is scored apart: the splits, the new images that wait in test, and those placed in train or val since the
lock."""
WAITING, LATER = 3, 4


@dataclass(frozen=True, slots=True)
class Outcomes:
    """Every array has one entry for each image. `truth` and `predicted` may hold several labels in a cell."""

    row: Ints
    """In the manifest."""
    path: Texts
    split: Ints
    """An index into `PARTS`."""
    group: Ints
    truth: Texts
    predicted: Texts
    is_right: Bools
    is_good: Bools
    is_bad: Bools
    called_bad: Bools
    score: Floats
    """NaN where there is none."""
    sureness: Floats
    """Higher where the model was surer of its prediction."""

    def __len__(self) -> int:
        return len(self.row)

    def take(self, rows: Ints | Bools) -> Self:
        columns: dict[str, Any] = {field.name: getattr(self, field.name)[rows] for field in fields(self)}
        return replace(self, **columns)


@dataclass(frozen=True, slots=True)
class Judged:
    outcomes: Outcomes
    """Every labelled image in a split. One with no prediction has an empty `predicted`, and is not right."""
    by_verdict: bool
    threshold: Threshold | None
    findings: tuple[Finding, ...]


def judge(
    table: ImageTable,
    settings: Settings,
    predictions: Predictions,
    renaming: Mapping[str, str],
    threshold: float | None,
    lock: Lock | None,
    escapes: float | None = None,
    objects: Texts | None = None,
) -> Judged:
    """With `objects`, each is judged as a whole: it is bad, or called bad, if any of its images is."""
    # The model is judged by what it was given. What has arrived since is scored apart.
    is_later = is_trained(table.split) & ~was_seen(lock, table) if lock else False
    part = np.where(table.waiting, WAITING, np.where(is_later, LATER, table.split))
    score, cut = predictions.score, None
    findings: list[Finding] = []
    is_first, unit = np.ones(len(table), bool), np.arange(len(table))
    if objects is not None:
        table, unit, is_first = _by_object(table, objects, part)
        highest = np.full(len(table), np.nan)
        np.fmax.at(highest, unit, score)
        score = highest[unit]
    if predictions.said is None:
        if not ((table.verdict == GOOD).any() and (table.verdict == BAD).any()):
            raise InputError(
                "Anomaly scores need good and bad images, and these labels do not give both.",
                "Name the good class with `dl-split update SPLITS --good LABEL`.",
            )
        in_val = is_first & (part == VAL) & ~np.isnan(score)
        good, bad = (score[in_val & (table.verdict == verdict)] for verdict in (GOOD, BAD))
        if threshold is not None:
            cut = Threshold(threshold, "given with --threshold")
        else:
            cut = choose_threshold(good, bad) if escapes is None else _for_escapes(good, bad, escapes)
        predicted, by_verdict = texts((GOOD, BAD, ""))[np.where(np.isnan(score), 2, score > cut.value)], True
    elif threshold is not None or escapes is not None:
        option = "--threshold" if escapes is None else "--escapes"
        raise UsageError(f"{option} applies to anomaly scores, and these are classes.", "Name them with --column.")
    else:
        predicted, by_verdict, findings = respelled(predictions.said, table, settings, renaming)
        if objects is not None:
            said = (
                predicted
                if by_verdict
                else verdicts_of(np.append(predicted, table.label), settings, words_of(settings))[: len(table)]
            )
            # An object passes only if every view of it was looked at, and passed.
            is_open = any_in_group((said == "") & (table.verdict != ""), unit)
            predicted, by_verdict = (
                np.where(any_in_group(said == BAD, unit), BAD, np.where(is_open, "", GOOD)).astype(object),
                True,
            )
    truth = table.verdict if by_verdict else table.label
    called = predicted
    if not by_verdict:
        called = verdicts_of(np.concatenate([predicted, truth]), settings, words_of(settings))[: len(table)]
    # A prediction that is no class is wrong about good and bad alike.
    known = {GOOD, BAD, *explode(table.label)[2]}
    is_unknown = per_value(predicted, lambda cell: not known.issuperset(split_values(cell)), bool)
    is_scored = table.in_split & (truth != "")
    if paths := table.path[~is_scored & (predicted != "")].tolist():
        message = f"{count(len(paths), 'prediction')} for excluded or unlabelled images, not scored: {some(paths, 2)}."
        findings.append(finding("prediction-unused", message, "`dl-split label` gives an image a label.", paths))
    outcomes = Outcomes(
        np.arange(len(table)),
        table.path,
        part,
        first_rows(table.group),
        truth,
        predicted,
        is_right=truth == predicted,
        is_good=table.verdict == GOOD,
        is_bad=table.verdict == BAD,
        called_bad=np.where(is_unknown, table.verdict == GOOD, called == BAD),
        score=score,
        sureness=np.abs(score - cut.value) if cut else score,
    )
    return Judged(outcomes.take(is_scored & is_first), by_verdict, cut, tuple(findings))


def objects_to_judge(table: ImageTable, group: Ints, per: str) -> Texts | None:
    """Each image's object. One with no id, such as a renamed copy, shows that of its group, if that has just one."""
    if per not in ("image", "object"):
        raise UsageError(f"--per {per} is unknown.", "Use --per image or --per object.")
    if per == "image":
        return None
    if (ids := table.fields.get("object")) is None:
        raise UsageError("--per object needs object ids, and there are none.", "Give them with --pattern or --object.")
    first = first_rows(ids)
    low, high = (sign * least_in_group(sign * first, group, ids != "", 0) for sign in (1, -1))
    return np.where((ids == "") & (low == high) & any_in_group(ids != "", group), ids[low], ids)


def _by_object(table: ImageTable, objects: Texts, part: Ints) -> tuple[ImageTable, Ints, Bools]:
    """The table with each object's verdict on all its images; each image's object; and the image that stands for it."""
    if not table.verdict.any():
        raise InputError(
            "--per needs good and bad images.", "Name the good class with `dl-split update SPLITS --good LABEL`."
        )
    counts = table.in_split & (table.verdict != "")
    unit = first_rows(np.where(counts & (objects != ""), objects + texts(f"/{one}" for one in part.tolist()), ""))
    is_bad = any_in_group(table.verdict == BAD, unit)
    rows = np.arange(len(table))
    first = least_in_group(rows, unit, ~is_bad | (table.verdict == BAD), 0)
    return replace(table, verdict=np.where(is_bad, BAD, table.verdict)), unit, first == rows


def _for_escapes(good: Floats, bad: Floats, percent: float) -> Threshold:
    """The highest threshold that lets no more than this share of val's bad ones through."""
    if not len(bad):
        raise InputError(
            "No bad image in val has a score, so --escapes has nothing to go by.", "Score val too, or give --threshold."
        )
    through = min(math.floor(percent * len(bad) / 100 + 1e-9), len(bad) - 1)
    high = np.sort(bad)[through]
    lower = np.concatenate([good[good < high], bad[bad < high]])
    midway = lower.max() / 2 + high / 2 if len(lower) else high - max(abs(high), 1) * 1e-6
    cut = float(midway if midway < high else lower.max())
    return Threshold(
        cut, f"lets {np.sum(bad <= cut):,} of {len(bad):,} bad ones in val through, for --escapes {percent:g}"
    )


def respelled(
    said: Texts, table: ImageTable, settings: Settings, renaming: Mapping[str, str]
) -> tuple[Texts, bool, list[Finding]]:
    """The predictions as labels; or as verdicts, if they are such and the labels are finer."""
    classes, values, words = explode(table.label)[2], explode(said)[2], words_of(settings)
    exact, loose = set(classes), {_loosely(name): name for name in classes}
    asked = {_loosely(old): new for old, new in renaming.items()}

    def as_class(value: str) -> str:
        spellings = (value, settings.map.get(value, ""), words.named_by(value))
        return value if value in exact else next(filter(None, (loose.get(_loosely(one)) for one in spellings)), "")

    meant = {value: asked.get(_loosely(value), value) for value in values}
    spelled = {value: as_class(name) for value, name in meant.items()}
    verdicts = {value: words.named_by(name) or (name if name in (GOOD, BAD) else "") for value, name in meant.items()}
    by_verdict = (
        bool((table.verdict != "").any())
        and any(verdicts[value] and not spelled[value] for value in values)
        and all(verdicts[value] for value in values if spelled[value])
    )
    spelled = verdicts if by_verdict else spelled
    unknown = [value for value in values if not spelled[value]]
    if unknown and (len(unknown) == len(values) or all(as_number(value) is not None for value in values)):
        _refuse_if_not_classes(unknown, values, classes)
    spelled |= {value: unicodedata.normalize("NFC", value) for value in unknown}
    predicted = per_value(said, lambda cell: join_values(sorted({spelled[value] for value in split_values(cell)})))
    if not unknown:
        return predicted, by_verdict, []
    strange = set(unknown)
    paths = table.path[per_value(said, lambda cell: not strange.isdisjoint(split_values(cell)), bool)].tolist()
    message = f"{count(len(paths), 'prediction')} of a class that no image has, counted as wrong: {some(unknown)}."
    remedy = f"If that is a label by another name, add --map {argument(f'{unknown[0]}=LABEL')}."
    return predicted, by_verdict, [finding("prediction-unknown", message, remedy, paths)]


def _loosely(name: str) -> str | float:
    """A spreadsheet may turn the class `01` into `1`, and pandas into `1.0`."""
    number = as_number(name.strip())
    return unicodedata.normalize("NFC", name.strip()).casefold() if number is None else number


def _refuse_if_not_classes(unknown: list[str], values: list[str], classes: list[str]) -> None:
    """Which class an index stands for depends on the trainer, and a wrong guess would pass for a bad model."""
    numbers = [as_number(value) for value in values]
    if any(number is not None and not number.is_integer() for number in numbers):
        remedy = "If they are anomaly scores, higher for bad images, call the column 'score'."
    else:
        example = " ".join(f"--map {argument(f'{old}=LABEL')}" for old in values[:2])
        remedy = f"Write the labels themselves, or say what each stands for, as in {example}."
    raise InputError(f"The predictions ({some(unknown)}) are not among the labels ({some(classes)}).", remedy)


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
