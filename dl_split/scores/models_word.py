"""What a model says about each image, labelled or not, for filters and for choosing what to look at."""

import math
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dl_split.core.columns import Bools, Floats, Texts, explode, texts
from dl_split.core.findings import Finding
from dl_split.core.settings import Settings
from dl_split.core.splits import VAL
from dl_split.core.table import ImageTable
from dl_split.dataset.labels.words import BAD, GOOD
from dl_split.dataset.values import Values
from dl_split.scores.judging import choose_threshold, respelled
from dl_split.scores.predictions import read_predictions


class ModelsWord(NamedTuple):
    predicted: Texts
    confidence: Floats
    """As the table has it: the confidence in the class, or the anomaly score."""
    doubt: Floats
    """From 0 where the model is sure to 1 where it is not. NaN where nothing says."""
    is_wrong: Bools
    findings: tuple[Finding, ...]


def models_word(file: Path, table: ImageTable, settings: Settings) -> ModelsWord:
    read = read_predictions(file, table)
    if read.said is None:
        has = {verdict: read.score[(table.verdict == verdict) & ~np.isnan(read.score)] for verdict in (GOOD, BAD)}
        in_val = {
            verdict: read.score[(table.verdict == verdict) & (table.split == VAL) & ~np.isnan(read.score)]
            for verdict in has
        }
        # As `score` does. Without a val, any labels will do, and without those the usual score is taken for good.
        known = in_val if len(in_val[GOOD]) else has
        cut = choose_threshold(known[GOOD], known[BAD]).value if len(known[GOOD]) else np.nanquantile(read.score, 0.9)
        predicted = texts((GOOD, BAD, ""))[np.where(np.isnan(read.score), 2, read.score > cut)]
        truth, doubt = table.verdict, 1 - _ranks(np.abs(read.score - cut))
    else:
        predicted, by_verdict = (
            respelled(read.said, table, settings, {})[:2] if table.label.any() else (read.said, False)
        )
        truth = table.verdict if by_verdict else table.label
        chance, top = 1 / max(2, len(explode(predicted)[2])), np.nanmax(np.append(read.score, 1))
        is_share = top <= 100 and np.nanmin(np.append(read.score, 0)) >= 0
        doubt = (
            ((1 - read.score / (1 if top == 1 else 100)) / (1 - chance)).clip(0, 1)
            if is_share
            else 1 - _ranks(read.score)
        )
    return ModelsWord(
        predicted, read.score, doubt, (predicted != "") & (truth != "") & (predicted != truth), read.findings
    )


def with_predictions(values: Values, said: ModelsWord) -> Values:
    """With the columns `prediction` and `confidence`, and the flag `wrong`."""
    confidence = texts("" if math.isnan(number) else f"{number:.6g}" for number in said.confidence.tolist())
    table = replace(values.table, fields=values.table.fields | {"prediction": said.predicted, "confidence": confidence})
    return values.of(table, wrong=lambda: said.is_wrong)


def _ranks(numbers: Floats) -> Floats:
    known = np.sort(numbers[~np.isnan(numbers)])
    return np.where(np.isnan(numbers), np.nan, np.searchsorted(known, numbers) / max(len(known), 1))
