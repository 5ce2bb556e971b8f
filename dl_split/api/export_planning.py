"""From a split folder to the plan of an export."""

from collections.abc import Iterator
from pathlib import Path

from dl_split.api.export_sources import verified_sources
from dl_split.api.loading import table_of_fold
from dl_split.api.opening import Opened, apply_edits
from dl_split.api.saving import manifest_leaks
from dl_split.core.columns import Bools
from dl_split.core.errors import ImpossibleRequestError
from dl_split.core.findings import Finding, finding
from dl_split.core.paths import relative
from dl_split.core.phrases import argument, count, nearby, some, update_command
from dl_split.core.splits import EXCLUDED
from dl_split.core.table import BACKGROUND
from dl_split.export.formats import LAYOUTS, choose_layout
from dl_split.export.items import Extras, items_of
from dl_split.export.layouts.unlabelled import set_apart
from dl_split.export.options import FileMode
from dl_split.export.origin import ORIGIN, Origin, manifest_hash
from dl_split.export.plan import Plan
from dl_split.export.trainers import trainer_findings
from dl_split.labels.words import GOOD
from dl_split.manifest.model import Manifest
from dl_split.manifest.store import LINKS, MANIFEST, RECORD
from dl_split.manifest.writing import state_files
from dl_split.scan.walk import EXPORT_MARKER


def plan_export(
    opened: Opened, out: Path, asked: str | None, fold: int | None, files: FileMode, extras: Extras
) -> tuple[Plan, str]:
    """The plan, and the layout that it follows."""
    manifest, news = apply_edits(opened)
    record, splits = manifest.record, opened.snapshot.folder
    update = update_command(splits)
    sources = verified_sources(table_of_fold(opened, manifest, fold), manifest, opened.scanner, update)
    table, annotations = sources.table, sources.annotations
    layout = choose_layout(asked, annotations, bool(table.mask.any()))
    in_split = table.split != EXCLUDED
    usable = in_split & ~table.unlabelled & (layout == "lists" or ~_lacks_objects(manifest))
    if not usable.any():
        raise ImpossibleRequestError(
            "No labelled image is in a split.", f"See what there is with `dl-split ls {argument(nearby(splits))}`."
        )

    items = items_of(table, usable, extras, annotations)
    plan = Plan(out, table, items, annotations, record.settings.map, sources.mask_hashes, files)
    LAYOUTS[layout](plan)
    set_apart(plan, in_split & ~usable, copies=layout != "lists")
    plan.findings += (*opened.findings, *news, *trainer_findings(layout, table, usable, files != "copy"))
    if manifest.lock:  # Only a lock keeps a leak from being mended.
        plan.findings += manifest_leaks(opened.finish(manifest), f"Unlock, run `{update}` and export again.").findings
    if layout not in ("lists", "folders"):
        plan.findings += _ignored_corrections(manifest, usable)

    state = state_files(manifest, splits) if news or opened.was_touched else opened.snapshot.files
    for name in (MANIFEST, RECORD, LINKS):
        plan.add_data(f"{EXPORT_MARKER}/{name}", state[name])
    origin = Origin(
        layout, fold or 0, relative(splits, out), relative(record.root, out), manifest_hash(opened.snapshot)
    )
    plan.add_data(ORIGIN, origin.to_bytes())
    return plan, layout


def _lacks_objects(manifest: Manifest) -> Bools:
    """Among annotated images, those whose label claims objects that no annotation shows."""
    table = manifest.table
    lacking: Bools = (table.annotation == "") & (table.label != BACKGROUND) & (table.verdict != GOOD)
    return lacking & bool(table.annotation.any())


def _ignored_corrections(manifest: Manifest, exported: Bools) -> Iterator[Finding]:
    table = manifest.table
    if paths := table.path[exported & (manifest.corrected != "") & (table.annotation != "")].tolist():
        message = f"{count(len(paths), 'corrected label')} did not change the annotations: {some(paths)}."
        yield finding("label-not-exported", message, "Correct the objects in your annotation tool.", paths)
