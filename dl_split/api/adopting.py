"""`--adopt`: keeping the split that a data set already has."""

from dataclasses import replace

import numpy as np

from dl_split.api.existing import NamedSplits, existing_split
from dl_split.api.survey import Survey
from dl_split.core.columns import any_in_group
from dl_split.core.errors import InputError
from dl_split.core.findings import Finding, finding
from dl_split.core.splits import EXCLUDED, NOWHERE, SPLITS, TEST, TRAIN, VAL
from dl_split.manifest.finishing import Finished
from dl_split.manifest.mending import mend
from dl_split.manifest.model import Manifest
from dl_split.manifest.placing import Placer


def adopt(
    manifest: Manifest, placer: Placer, found: Survey, named: NamedSplits
) -> tuple[Manifest, tuple[Finding, ...]]:
    """Take over the existing split, mend its leaks, and draw val from train if there is none."""
    existing = existing_split(found, named)
    if TRAIN not in existing.split:
        raise InputError(
            f"--adopt found no train split in {found.table.root}.",
            "Name its folders or lists with --train, --val and --test, or leave --adopt out.",
        )
    home = existing.earliest(len(found.table))
    home[any_in_group(placer.restrictions.held_out, placer.links.groups())] = TEST
    home[found.table.sha256 == ""] = NOWHERE
    manifest = placer.wait(mend(replace(manifest, home=home), placer.links))
    has_val = np.any((manifest.home == VAL) & ~manifest.cut)
    return manifest if has_val else placer.draw_val(manifest), existing.findings


def adopted_sizes(finished: Finished) -> Finished:
    """Record the sizes that came about as the target."""
    manifest = finished.manifest
    counted = finished.restrictions.drawable(manifest) & ~manifest.table.waiting
    sizes = tuple(np.bincount(manifest.table.split[counted], minlength=EXCLUDED)[:EXCLUDED].tolist())
    decisions = replace(manifest.record.decisions, adopted_sizes=sizes if any(sizes) else ())
    return replace(finished, manifest=replace(manifest, record=replace(manifest.record, decisions=decisions)))


def ignored_split_findings(found: Survey) -> tuple[Finding, ...]:
    existing = existing_split(found)
    if not existing.is_split:
        return ()
    names = ", ".join(SPLITS[split] for split in np.unique(existing.split))
    message = f"The images are already split ({names}). That split was ignored."
    return (finding("existing-split-ignored", message, "To keep it and mend its leaks, add --adopt --redraw."),)
