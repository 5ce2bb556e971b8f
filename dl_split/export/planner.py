"""From a split folder to the plan of an export, in the layout that fits its annotations."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from dl_split.annotations.model import Annotations
from dl_split.checks.split_folder import manifest_leaks
from dl_split.core.columns import Bools
from dl_split.core.errors import ImpossibleRequestError, InputError, UsageError, suggest
from dl_split.core.findings import Finding, finding
from dl_split.core.paths import relative
from dl_split.core.phrases import argument, count, nearby, some, update_command
from dl_split.core.splits import EXCLUDED
from dl_split.core.table import BACKGROUND
from dl_split.core.text_files import with_unix_line_ends
from dl_split.dataset.labels.words import GOOD
from dl_split.export.layouts import anomalib, coco, folders, hf, labelme, lists, voc, yolo
from dl_split.export.options import FILE_MODES, FileMode
from dl_split.export.origin import ORIGIN, Origin, manifest_hash
from dl_split.export.plan import UNLABELLED, Extras, Item, Plan, items_of
from dl_split.export.sources import refuse_unsafe_folder, verified_sources
from dl_split.export.trainers import trainer_findings
from dl_split.manifest.csv_files import state_files
from dl_split.manifest.model import Manifest
from dl_split.manifest.split_folder import SplitFolder
from dl_split.manifest.store import LINKS, MANIFEST, RECORD, USED_CORRECTIONS
from dl_split.manifest.update.recorrect import pending_findings
from dl_split.scan.walk import EXPORT_MARKER

LAYOUTS: dict[str, Callable[[Plan], None]] = {
    "folders": folders.lay_out,
    "lists": lists.lay_out,
    "yolo": yolo.lay_out,
    "coco": coco.lay_out,
    "voc": voc.lay_out,
    "labelme": labelme.lay_out,
    "hf": hf.lay_out,
    "anomalib": anomalib.lay_out,
}
_FOR_PLAIN_LABELS = ("folders", "lists", "hf", "anomalib")


def plan_export(
    opened: SplitFolder, out: Path, asked: str | None, fold: int | None, files: FileMode, extras: Extras
) -> tuple[Plan, str]:
    """The plan, and the layout that it follows."""
    if files not in FILE_MODES:
        raise UsageError(f"--files {files} is unknown.", suggest(files, FILE_MODES))
    if asked == "lists" and (extras.variants or files != "copy"):
        idle = "--augment" if extras.variants else "--files"
        raise UsageError(f"--as lists writes no images, so {idle} cannot apply.", "Choose another layout.")
    refuse_unsafe_folder(out, opened.manifest.record, opened.path)
    folder = opened.with_edits()
    manifest, splits = folder.manifest, folder.path
    for pending in pending_findings(folder):
        raise InputError(pending.message, pending.remedy)
    sources = verified_sources(folder, fold)
    table, annotations = sources.table, sources.annotations
    layout = _chosen_layout(asked, annotations, bool(table.mask.any()))

    in_split = table.split != EXCLUDED
    usable = in_split & ~table.unlabelled & (layout == "lists" or ~_lacks_objects(manifest))
    if not usable.any():
        raise ImpossibleRequestError(
            "No labelled image is in a split.", f"See what there is with `dl-split ls {argument(nearby(splits))}`."
        )
    items = items_of(table, usable, extras, annotations)
    plan = Plan(out, table, items, annotations, manifest.settings.map, sources.mask_hashes, files)
    LAYOUTS[layout](plan)
    _set_apart(plan, in_split & ~usable, copies=layout != "lists")

    plan.findings += (*folder.news, *trainer_findings(layout, table, usable, files != "copy"))
    if manifest.lock:  # Only a lock keeps a leak from being mended.
        plan.findings += manifest_leaks(manifest, f"Unlock, run `{update_command(splits)}` and export again.").findings
    if manifest.needs_search:
        message = "The links of this split are from an older search or are incomplete, so it may leak."
        plan.findings.append(finding("search-outdated", message, f"Run `{update_command(splits)}`, and export again."))
    if layout not in ("lists", "folders"):
        plan.findings += _ignored_corrections(manifest, usable)

    state = state_files(manifest, splits) if folder is not opened or folder.was_repaired else folder.snapshot.files
    for name in (MANIFEST, RECORD, LINKS, *[USED_CORRECTIONS] * bool(state[USED_CORRECTIONS])):
        plan.add_data(f"{EXPORT_MARKER}/{name}", with_unix_line_ends(state[name]))
    places = relative(splits, out), relative(manifest.record.root, out)
    plan.add_data(ORIGIN, Origin(layout, fold or 0, *places, manifest_hash(folder.snapshot)).to_bytes())
    return plan, layout


def _chosen_layout(asked: str | None, annotations: Annotations | None, has_masks: bool) -> str:
    """The layout that was asked for, or the natural one. None may convert or drop annotations."""
    if asked is None:
        return annotations.format if annotations else "folders"
    if asked not in LAYOUTS:
        raise UsageError(f"--as {asked} is not a layout.", suggest(asked, LAYOUTS))
    if annotations:
        offered = [annotations.format, "lists", *(["folders"] if annotations.format == "labelme" else [])]
        if asked not in offered:
            raise UsageError(
                f"The annotations are {annotations.title}, and a conversion to {asked} is not offered.",
                f"Use --as {' or '.join(offered)}.",
            )
    elif asked not in _FOR_PLAIN_LABELS and not (asked == "voc" and has_masks):
        hint = "Ultralytics' classifiers read --as folders." if asked == "yolo" else "Use --as folders, lists or hf."
        raise UsageError(
            f"--as {asked} needs {asked} annotations, and the labels of this split folder come from none.",
            f"{hint} If the images have annotations, split them with --labels annotations.",
        )
    return asked


def _lacks_objects(manifest: Manifest) -> Bools:
    """Among annotated images, those whose label claims objects that no annotation shows."""
    table = manifest.table
    lacking: Bools = (table.annotation == "") & (table.label != BACKGROUND) & (table.verdict != GOOD)
    return lacking & bool(table.annotation.any())


def _ignored_corrections(manifest: Manifest, exported: Bools) -> Iterator[Finding]:
    table = manifest.table
    if paths := table.path[exported & (table.corrected != "") & (table.annotation != "")].tolist():
        message = f"{count(len(paths), 'corrected label')} did not change the annotations: {some(paths)}."
        yield finding("label-not-exported", message, "Correct the objects in your annotation tool.", paths)


def _set_apart(plan: Plan, unlabelled: Bools, copies: bool) -> None:
    """In a split's folder, unlabelled images would count as a class or as background."""
    rows = np.flatnonzero(unlabelled).tolist()
    for item, stem, name in plan.named([Item(row, plan.table.split[row]) for row in rows if copies]):
        plan.add_image(item, f"{UNLABELLED}/{name}")
        plan.add_masks(item, f"masks/{UNLABELLED}", stem)
    if rows:
        lacking = "annotation" if plan.annotations else "label"
        fate = f"went to {UNLABELLED}/" if copies else "left out"
        message = f"{count(len(rows), 'image')} with no usable {lacking} {fate}."
        remedy = "Label them, or all with --default-label, and export again."
        plan.findings.append(finding("unlabelled-apart", message, remedy, plan.table.path[rows]))
