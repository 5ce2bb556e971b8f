"""Auditing a split folder: comparing its manifest with the images on disk."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from dl_split.api.opening import Opened
from dl_split.api.run import Run
from dl_split.api.saving import manifest_findings, manifest_leaks
from dl_split.api.subjects import Audit, manifest_subject
from dl_split.api.survey import survey
from dl_split.checks.disk import disk_findings, edit_findings, label_drift, lock_findings
from dl_split.core.columns import ints
from dl_split.core.phrases import update_command
from dl_split.core.splits import EXCLUDED
from dl_split.groups.grouping import Links
from dl_split.groups.links import without_distinct
from dl_split.groups.search import search_links
from dl_split.manifest.finishing import Finished, placer_for
from dl_split.manifest.reading import read_lists
from dl_split.scan.cache import Cache
from dl_split.scan.scanner import NO_PICTURE
from dl_split.scan.walk import walk


def audit_split_folder(run: Run, cache: Cache, folder: Path) -> Audit:
    opened = Opened.at(folder, run, cache)
    manifest, record, table = opened.manifest, opened.manifest.record, opened.manifest.table
    found = survey(
        walk(record.folders, record.root, run.progress),
        record.folders,
        record.settings,
        opened.scanner,
        record.decisions,
    )
    row_of = {path: row for row, path in enumerate(found.table.path.tolist())}
    found_row = ints(row_of.get(path, -1) for path in table.path.tolist())
    update = update_command(folder)
    findings = [*disk_findings(manifest, found.table, found_row, update), *lock_findings(manifest)]
    findings += (*label_drift(manifest, found.table, update), *edit_findings(manifest, read_lists(folder), update))

    # Leaks are judged on what a trainer would read today.
    picture = np.append(found.picture, NO_PICTURE)[found_row]
    now = replace(table, sha256=np.where(picture == NO_PICTURE, table.sha256, found.table.sha256[found_row]))
    similar = manifest.similar
    if record.settings.similar == "on":
        similar += search_links(
            replace(now, measured=opened.scanner.recall(picture)[1]),
            picture,
            now.sha256 != table.sha256,
            opened.scanner,
        )
    links = Links.of(now, without_distinct(similar, now, run.config.settings.get("distinct", record.settings.distinct)))
    restrictions = placer_for(manifest, links, opened.measured).restrictions
    finished = Finished(manifest, links, links.groups(manifest.cut & (table.split == EXCLUDED)), restrictions)
    remedy = "Train and val are locked: unlock, then" if manifest.lock else "Give the group one split, or"
    leaks = manifest_leaks(finished, f"{remedy} run `{update}`.")
    findings += (*opened.findings, *found.findings, *manifest_findings(finished))
    subject = manifest_subject(folder.name, finished, picture, opened.scanner, run.config.check)
    return Audit(folder, subject, leaks, (*leaks.findings, *findings), found.read.decoded)
