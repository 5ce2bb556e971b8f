"""Augmented copies in val or test, which make a model's results look steadier than they are."""

import re
from collections.abc import Iterator

import numpy as np

from dl_split.core.columns import first_rows
from dl_split.core.findings import Finding, finding
from dl_split.core.phrases import count, some
from dl_split.core.splits import TEST, VAL
from dl_split.core.table import ImageTable
from dl_split.groups.objects import roboflow_sources

_AUGMENTED_NAME = re.compile(r"(?:^|[-_/])aug(?:mented[^/]*|[-_]?\d{1,3}(?:_[^/]*)?)?\.\w+$")


def augmented_findings(table: ImageTable) -> Iterator[Finding]:
    """One Roboflow image may be the original, so only several with one source count."""
    paths = table.path[np.isin(table.split, (VAL, TEST))]
    source = first_rows(roboflow_sources(paths))
    is_copy = np.bincount(source, minlength=len(paths))[source] > 1
    if "aug" in "".join(paths.tolist()):
        is_copy |= [bool(_AUGMENTED_NAME.search(path)) for path in paths.tolist()]
    if copies := paths[is_copy].tolist():
        yield finding(
            "augmented-evaluated",
            f"{count(len(copies), 'image')} in val or test are augmented copies: {some(copies, 1)}.",
            "They do not leak, but count one picture several times. Split the originals, and export with --augment.",
            copies,
        )
