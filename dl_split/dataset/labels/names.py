"""Labels from verdict words in file names, and what else names give away."""

import re
from collections import Counter
from functools import cache

import numpy as np

from dl_split.core.columns import Texts, per_value, texts
from dl_split.core.findings import Finding, finding
from dl_split.core.paths import folder_of, stem
from dl_split.core.phrases import count, some
from dl_split.dataset.labels.reading import Reading
from dl_split.dataset.labels.words import BAD, CONTRADICTION, GOOD, VerdictWords

_MOST_FAMILIES = 50
_NAME_AND_NUMBER = re.compile(r"([^\W\d](?:\D*[^\W\d_])?)([-_. ]?)\d+")


def name_verdicts(paths: Texts, words: VerdictWords) -> Texts:
    return texts(map(words.within, map(stem, paths.tolist())))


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


def read_names(paths: Texts, in_name: Texts, words: VerdictWords) -> Reading:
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
    return Reading("names", how, label, findings=tuple(findings), class_folders=verdict_folders(paths, words))


def name_families(paths: Texts) -> list[Finding]:
    """An offer of the pattern that reads names such as `crack12` and `rust7` as classes."""
    sample = paths[:: 1 + len(paths) // 5000].tolist()
    matches = [match for path in sample if (match := _NAME_AND_NUMBER.fullmatch(stem(path)))]
    families = Counter(match[1] for match in matches)
    if len(matches) < 0.9 * len(sample) or not 2 <= len(families) <= min(_MOST_FAMILIES, len(matches) // 3):
        return []
    separator = Counter(match[2] for match in matches).most_common(1)[0][0]
    return [
        finding(
            "name-families",
            f"The names fall into {len(families)} families: {some(sorted(families), 6)}.",
            f'If those are classes, add --pattern "{{label}}{separator}{{n:d}}".',
        )
    ]
