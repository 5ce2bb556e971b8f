"""The sources of labels that are never taken unasked, but offered."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from dl_split.core.columns import Texts, factorize, first_rows
from dl_split.core.errors import InputError
from dl_split.core.phrases import nearby, some
from dl_split.core.text_files import CodePage
from dl_split.dataset.evidence import Evidence
from dl_split.dataset.labels.columns import label_columns
from dl_split.dataset.labels.folders import passed_over_levels
from dl_split.dataset.labels.masks import read_masks
from dl_split.dataset.labels.model import Labels
from dl_split.dataset.labels.names import name_families
from dl_split.dataset.labels.words import GOOD
from dl_split.dataset.objects.candidate import Belief
from dl_split.dataset.objects.ids import Ids
from dl_split.dataset.objects.in_fields import field_candidates
from dl_split.dataset.offers import Offer
from dl_split.dataset.tables.nearby import tables_beside
from dl_split.dataset.tokens import spanning


def offers_in_light_of(evidence: Evidence, labels: Labels, verdict: Texts, found: Ids) -> Iterator[Offer]:
    """The other sources that show only once the verdicts and the object ids are known."""
    has_masks, levels, ids = evidence.mask != "", evidence.levels, found.column
    if has_masks.any() and not verdict.any() and labels.source != "annotations":
        by_mask = read_masks(evidence.mask, evidence.mask_values).label
        # Masks tell images apart if some are empty, or if only some images of a folder have one.
        is_partial = 2 * spanning(evidence.tokens.folder.codes, has_masks.astype(np.int64)).sum() > len(has_masks)
        is_telling = len(set(by_mask.tolist()) - {""}) > 1
        settings = {"labels": "masks"} | ({"default_label": GOOD} if is_partial else {})
        is_doubt = is_partial or (GOOD in by_mask and is_telling and labels.source == "none")
        if is_partial or is_telling:
            yield Offer(settings, "an image is good unless its mask shows something", bool(is_doubt))
        # A class in which every mask is empty is that of the good images.
        empty = set(labels.label[by_mask == GOOD].tolist()) - set(labels.label[by_mask != GOOD].tolist()) - {""}
        if empty:
            yield Offer({"good": tuple(sorted(empty))}, f"{some(sorted(empty))}, whose masks are all empty, is good")
    if labels.source == "none":
        yield from name_families(evidence.tokens, ids, levels)
        yield from passed_over_levels(levels, ids, bool(has_masks.any()))
    elif ids is not None and found.guess and found.guess.affixes and labels.source == "folders" and not verdict.any():
        is_mixed = spanning(first_rows(ids), factorize(labels.label)[0])
        if 2 * is_mixed.sum() > len(ids):
            yield Offer(
                {"labels": "none"},
                "the folders are no classes, since an image and its copies lie in different ones",
                True,
            )


def offers_of_tables_beside(evidence: Evidence, labels: Labels, has_ids: bool) -> Iterator[Offer]:
    """A table outside the image folders is never read unasked."""
    for file in tables_beside(evidence.root) if labels.source == "none" or not has_ids else ():
        try:
            table = replace(evidence.joiner, code_page=CodePage()).join(file)
        except InputError:
            continue
        columns = label_columns([table]) if table and labels.source == "none" else []
        if columns and columns[0].is_called_so:
            yield Offer({"table": (nearby(file),)}, f"the labels are in {nearby(file)}", True)
        elif table and any(one.belief == Belief.LIKELY for one in field_candidates(table.columns)):
            yield Offer({"table": (nearby(file),)}, f"the object ids are in {nearby(file)}", True)
