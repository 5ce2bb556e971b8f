"""Findings on the labels themselves."""

from collections.abc import Iterator

import numpy as np

from dl_split.core.columns import Bools, any_in_group, factorize, least_in_group
from dl_split.core.findings import Finding, finding
from dl_split.core.phrases import count, some
from dl_split.core.table import ImageTable
from dl_split.groups.links import Links


def label_findings(table: ImageTable, links: Links, present: Bools) -> Iterator[Finding]:
    if paths := table.path[table.unlabelled & present].tolist():
        yield finding(
            "unlabelled",
            f"{count(len(paths), 'image')} without a label: {some(paths, 2)}.",
            "They have no annotation. If they show no objects, add --default-label background."
            if table.annotation.any()
            else "Unlabelled images wait in test. Label them with `dl-split label`, or all with --default-label.",
            paths,
        )
    label, labelled = factorize(table.label)[0], present & (table.label != "")
    differs = labelled & any_in_group(labelled & (label != least_in_group(label, links.copy, labelled, 0)), links.copy)
    first, second = links.similar.first, links.similar.second
    torn = labelled[first] & labelled[second] & (label[first] != label[second])
    differs[first[torn]] = differs[second[torn]] = True
    if differs.any():
        one = np.flatnonzero(differs)[0]
        partners = np.concatenate(
            [np.flatnonzero(links.copy == links.copy[one]), second[first == one], first[second == one]]
        )
        is_other: Bools = labelled[partners] & (label[partners] != label[one])
        other = partners[is_other][0]
        yield finding(
            "linked-labels-differ",
            f"{count(differs.sum(), 'copy or similar image', 'copies or similar images')} differ in label,"
            f" such as {table.path[one]} ({table.label[one]}) and {table.path[other]} ({table.label[other]}).",
            "Decide in `dl-split review`, or with `dl-split label` or `dl-split unlink`.",
            table.path[differs],
        )
