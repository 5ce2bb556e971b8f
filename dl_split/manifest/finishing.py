"""Recomputing everything in a manifest that follows from the homes of its groups."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from dl_split.core.columns import Ints
from dl_split.core.findings import Finding
from dl_split.groups.grouping import Links, content_keys, group_names
from dl_split.manifest.model import Manifest
from dl_split.manifest.placing import Placer
from dl_split.manifest.restrictions import Restrictions, restrictions_of
from dl_split.manifest.settling import settle
from dl_split.sets.selector import Selector
from dl_split.sets.values import Values

Measure = Callable[[], NDArray[np.void]]


@dataclass(frozen=True, slots=True)
class Finished:
    manifest: Manifest
    links: Links
    group: Ints
    restrictions: Restrictions
    findings: tuple[Finding, ...] = ()


def placer_for(manifest: Manifest, links: Links, measure: Measure | None = None) -> Placer:
    values = Values(manifest.table, measure)
    restrictions = restrictions_of(Selector(values, manifest.record.sets, for_selection=True), manifest.record.settings)
    return Placer(values, links, content_keys(manifest.table), restrictions)


def with_group_names(manifest: Manifest, group: Ints, keys: NDArray[np.uint64] | None = None) -> Manifest:
    keys = content_keys(manifest.table) if keys is None else keys
    return replace(manifest, table=replace(manifest.table, group=group_names(group, keys, manifest.table.group)))


def finish(manifest: Manifest, placer: Placer) -> Finished:
    """Name the groups, decide the exclusions, number the folds and fill in the sets."""
    group = placer.links.groups(manifest.cut)
    manifest = settle(with_group_names(manifest, group, placer.keys), group, placer.restrictions)
    if manifest.record.settings.folds:
        manifest = placer.number_folds(manifest)
    sets, findings = Selector(placer.values.of(manifest.table), manifest.record.sets).membership()
    manifest = replace(manifest, table=replace(manifest.table, sets=sets))
    return Finished(manifest, placer.links, group, placer.restrictions, tuple(findings))
