"""Labels from verdict words in file names, and what else names give away."""

import re
from collections.abc import Iterator
from functools import cache

import numpy as np

from dl_split.core.columns import Texts, first_rows, per_value, texts
from dl_split.core.findings import finding
from dl_split.core.paths import folder_of
from dl_split.core.phrases import count, some
from dl_split.core.splits import NOWHERE, split_named
from dl_split.dataset.folder_levels import FolderLevels, FolderRole
from dl_split.dataset.labels.model import Labels
from dl_split.dataset.labels.words import BAD, CONTRADICTION, GOOD, VerdictWords
from dl_split.dataset.offers import Offer
from dl_split.dataset.tokens import VIEW, Column, Tokens, spanning

_MOST_FAMILIES = 50
_MOST_NUMBERS_BEFORE = 2


def name_verdicts(tokens: Tokens, words: VerdictWords) -> Texts:
    return texts(map(words.within, tokens.worded))


def folder_verdicts(paths: Texts, words: VerdictWords) -> Texts:
    """For each image, the verdict of the nearest folder that has one."""

    @cache
    def nearest(folder: str) -> str:
        verdicts = (words.within(name) for name in reversed(folder.split("/")))
        return next((verdict for verdict in verdicts if verdict in (GOOD, BAD)), "")

    return per_value(texts(map(folder_of, paths.tolist())), nearest)


def verdict_folders(paths: Texts, words: VerdictWords) -> frozenset[str]:
    folders = set(map(folder_of, paths.tolist()))
    return frozenset(name for folder in folders for name in folder.split("/") if words.within(name))


def read_names(paths: Texts, in_name: Texts, words: VerdictWords) -> Labels:
    """The verdict in each name, or else that of its nearest folder. A contradiction gives no label."""
    in_folder = folder_verdicts(paths, words)
    named, filed = in_name != "", in_folder != ""
    # A lone folder such as `defect_study` says nothing against a name; folders that sort by verdict do.
    sorted_by_verdict = {GOOD, BAD} <= set(in_folder.tolist())
    contradicting = (in_name == CONTRADICTION) | (sorted_by_verdict & named & filed & (in_name != in_folder))
    label = np.where(contradicting, "", np.where(named, in_name, in_folder))
    how = "verdict words in file names"
    if by_folder := int(np.sum(filed & ~named)):
        how += f" (for {count(by_folder, 'name')} without one, in the folder's)"
    findings = []
    if contradicting.any():
        findings.append(
            finding(
                "contradicting-labels",
                f"{count(contradicting.sum(), 'image')} marked both good and bad, by name or folder: unlabelled.",
                "Rename them, or decide with `dl-split label`. With --labels folders, only the folders count.",
                paths[contradicting],
            )
        )
    return Labels("names", how, label, findings=tuple(findings), class_folders=verdict_folders(paths, words))


def name_families(tokens: Tokens, ids: Texts | None, levels: FolderLevels, rival: int = 0) -> Iterator[Offer]:
    """Offers to read a word of the names as the class, as in `crack12` and `rust7`. `rival` images have other
    labels."""
    for at in range(0, min(len(tokens.in_name), 2 * _MOST_NUMBERS_BEFORE + 1), 2):
        column = tokens.in_name[at]
        if not 2 <= len(column.values) <= max(2 * _MOST_FAMILIES, len(tokens.stems) // 10):
            continue
        words = [re.sub(r"^[\W_]+|[\W_]+$", "", value) for value in column.values]
        family = Column.of(words)
        rows = np.flatnonzero(np.array(list(map(bool, words)))[column.codes])
        own = family.codes[column.codes[rows]]
        names = sorted(set(words) - {""})
        sizes = np.bincount(own) if len(rows) else np.zeros(1)
        if not 2 <= len(names) <= len(rows) // 3 or 2 * len(rows) < len(column.codes) or len(rows) <= rival:
            continue
        is_other = all(VIEW.search(name) or split_named(name) != NOWHERE for name in names)
        is_other |= set(names) <= levels.names_with(FolderRole.PLACES)
        if is_other or (ids is not None and 2 * spanning(first_rows(ids[rows]), own).sum() > len(rows)):
            continue
        # Cameras call their files IMG or DSC, and a rare word is a remark.
        is_doubt = sizes.max() < 0.9 * len(rows) and not all(name.isupper() and len(name) <= 4 for name in names)
        texts_before = {value[len(word) :] for value, word in zip(column.values, words, strict=True) if word}
        if at == 0 and len(tokens.in_name) == 3 and tokens.in_name[2].values == [""] and len(texts_before) == 1:
            settings = {"pattern": f"{{label}}{texts_before.pop()}{{n:d}}"}
        else:
            skipped = rf"(?:[^\d/]*{tokens.number.pattern.replace('(', '(?>', 1)}){{{at // 2}}}" if at else ""
            settings = {"regex": rf"(?:^|/){skipped}[\W_]*(?P<label>[^\d/]*[^\W\d_])[^/]*$"}
        yield Offer(settings, f"the classes are in the names: {some(names, 4)}", bool(is_doubt))
