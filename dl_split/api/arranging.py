"""Giving every group a home: by a draw, by adopting a split, or by an update."""

from dataclasses import replace

import numpy as np

from dl_split.api.adopting import adopt, adopted_sizes, ignored_split_findings
from dl_split.api.request import Request
from dl_split.api.survey import Survey
from dl_split.core.errors import UsageError
from dl_split.core.findings import Finding, finding
from dl_split.manifest.finishing import Finished, finish, placer_for, with_group_names
from dl_split.manifest.matching import Carried
from dl_split.manifest.mending import mend
from dl_split.manifest.model import Manifest, Placed
from dl_split.manifest.placing import Placer
from dl_split.manifest.restrictions import refuse_idle
from dl_split.sets.selector import Selector


def arrange(
    manifest: Manifest, carried: Carried, found: Survey, request: Request
) -> tuple[Finished, tuple[Finding, ...]]:
    settings, links = manifest.record.settings, manifest.links()
    if request.draws:
        manifest = manifest.cleared()
    if settings.where or settings.hold_out or settings.from_set or request.draws:  # A filter may name groups.
        manifest = with_group_names(manifest, links.groups(manifest.cut))
    placer = placer_for(manifest, links)
    findings = _idle_options(manifest, placer, request)
    if request.draws and settings.adopt:
        manifest, findings = adopt(manifest, placer, found, request.actions.named_splits)
        return adopted_sizes(finish(manifest, placer)), findings
    if request.draws:
        return finish(placer.draw_all(manifest), placer), ignored_split_findings(found)
    # A set that lists paths loses an image that is renamed, which must not cost the image its split.
    placed = np.where(carried.renamed_in_use & placer.restrictions.outside(manifest), Placed.RENAMED, manifest.placed)
    manifest = placer.place_new(mend(replace(manifest, placed=placed), links))
    return finish(placer.draw_val(manifest) if request.actions.redraw_val else manifest, placer), findings


def _idle_options(manifest: Manifest, placer: Placer, request: Request) -> tuple[Finding, ...]:
    """An option that selects nothing stops a draw. By the time of an update, it is only worth a warning."""
    try:
        refuse_idle(placer.restrictions, Selector(placer.values, manifest.record.sets), manifest.record.settings)
    except UsageError as idle:
        if request.draws:
            raise
        return (finding("selection-idle", idle.cause, "Old images keep their split, but new ones are not caught."),)
    return ()
