"""Setting a data set's masks aside from its images, and what is odd about them."""

import fnmatch
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice

import numpy as np

from dl_split.core.columns import Ints, Texts, blank, join_values
from dl_split.core.errors import UsageError
from dl_split.core.findings import Finding, finding
from dl_split.core.paths import folder_of, without_extension
from dl_split.core.phrases import count, some
from dl_split.core.splits import folders_along
from dl_split.dataset.masks.pairing import NO_MASKS, MaskFinder
from dl_split.scan.scanner import Scanned

_FEW_VALUES = 8
_PILE = 10


@dataclass(frozen=True, slots=True)
class Masks:
    rows: Ints
    """Of the picture files, those that are images."""
    column: Texts
    """For each of those, its masks."""
    values: dict[str, tuple[int, ...]]
    """By the mask's path."""
    unpaired: int
    """How many files `--masks` names that have no image."""
    how: str
    findings: tuple[Finding, ...]


def set_masks_aside(paths: Texts, scanned: Scanned, pattern: str, listed: Collection[str]) -> Masks:
    """A file that a split folder has `listed` as an image beside its would-be image stays one, unless it is named."""
    declared = _matching(paths, pattern, strict=not listed) if pattern else None
    owners = MaskFinder(paths, scanned.measured, scanned.mask_values, declared).owners()
    if declared is None:
        owners = {
            mask: rows for mask, rows in owners.items() if not (paths[mask] in listed and paths[rows[0]] in listed)
        }
    masks_of = defaultdict(list)
    for mask, images in owners.items():
        for image in images:
            masks_of[image].append(paths[mask])
    column = blank(len(paths))
    column[list(masks_of)] = [join_values(masks) for masks in masks_of.values()]
    rows = np.delete(np.arange(len(paths)), sorted({*owners, *(declared or ())}))
    if not len(rows):
        raise UsageError(f"--masks {pattern} matches every image.", "Name only the masks, as in --masks '*_seg'.")
    unpaired = paths[sorted(set(declared or ()) - owners.keys())].tolist()
    findings = [*_piled(paths, masks_of), *([] if pattern else _painted_samples(paths, rows, scanned, bool(owners)))]
    if unpaired:
        message = f"{count(len(unpaired), 'mask')} without an image, left out: {some(unpaired)}."
        findings.append(finding("mask-unpaired", message, "Restore the images, or narrow --masks.", unpaired))
    how = ""
    for mask, images in islice(owners.items(), 1):
        how = f"such as {paths[mask]} for {paths[images[0]]}" + ("" if pattern else "; --masks none turns this off")
    values = {paths[mask]: scanned.mask_values.get(mask, ()) for mask in owners}
    return Masks(rows, column[rows], values, len(unpaired), how, tuple(findings))


def _matching(paths: Texts, pattern: str, strict: bool) -> set[int]:
    if pattern.casefold() == NO_MASKS:
        return set()
    # A folder's name, or a pattern that ends in a slash, stands for all that is in it.
    text = re.sub(r"\{\w*\}", "*", pattern.replace("\\", "/").removeprefix("./")).replace("[", "[[]").rstrip("/")
    glob = re.compile(fnmatch.translate(text), re.IGNORECASE).match
    depth = text.count("/") + 1

    def matches(path: str) -> bool:
        ending = "/".join(path.split("/")[-depth:])
        return bool(glob(ending) or glob(without_extension(ending))) or in_folder(folder_of(path))

    @cache
    def in_folder(folder: str) -> bool:
        places = ("/".join(place.split("/")[-depth:]) for place in folders_along(f"{folder}/"))
        return "*" not in text.removesuffix("/*") and any(map(glob, places))

    rows = {row for row, path in enumerate(paths.tolist()) if matches(path)}
    if strict and not rows:
        raise UsageError(
            f"--masks {pattern} matches none of the {count(len(paths), 'file')}, such as {paths[0]}.",
            "It is tried on the end of each path, as in --masks '*_seg' or --masks 'labels/*'.",
        )
    return rows


def _piled(paths: Texts, masks_of: Mapping[int, Sequence[str]]) -> Iterator[Finding]:
    total = sum(map(len, masks_of.values()))
    if piled := [row for row, masks in masks_of.items() if len(masks) >= _PILE and 2 * len(masks) > total]:
        message = (
            f"{len(masks_of[piled[0]]):,} of {count(total, 'mask')} fall to {paths[piled[0]]}, such as"
            f" {masks_of[piled[0]][0]}."
        )
        remedy = "Name each mask, or its folder, after its image. If they are no masks, add --masks none."
        yield finding("masks-piled", message, remedy, paths[piled])


def _painted_samples(paths: Texts, rows: Ints, scanned: Scanned, has_masks: bool) -> Iterator[Finding]:
    """Among photos, drawings in a few flat colours are likely masks that found no image."""
    kept = set(rows.tolist()) if scanned.mask_values else set()
    painted = {row: values for row, values in scanned.mask_values.items() if row in kept}
    flat = paths[[row for row, values in painted.items() if 1 < len(values) <= _FEW_VALUES]].tolist()
    if flat and 5 * len(painted) <= 4 * len(rows) and (has_masks or (len(flat) > 2 and 10 * len(flat) >= len(rows))):
        message = f"{count(len(flat), 'image')} look like masks, but are split as images: {some(flat, 2)}."
        remedy = "If they are masks, name them with --masks PATTERN. If there are no masks at all, add --masks none."
        yield finding("mask-unpaired", message, remedy, flat)
