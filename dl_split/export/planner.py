"""From a split folder to the plan of an export, in the layout that fits its annotations."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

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
from dl_split.export.origin import CLASSES, ORIGIN, Origin, earlier_classes, manifest_hash
from dl_split.export.plan import UNLABELLED, Extras, Item, Plan, items_of
from dl_split.export.sources import Sources, refuse_unsafe_folder, verified_sources
from dl_split.export.trainers import accepted_extensions, trainer_findings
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
    layout = _chosen_layout(asked, sources)

    in_split = table.split != EXCLUDED
    usable = in_split & ~table.unlabelled & (layout == "lists" or ~_lacks_objects(manifest))
    if not usable.any():
        raise ImpossibleRequestError(
            "No labelled image is in a split.", f"See what there is with `dl-split ls {argument(nearby(splits))}`."
        )
    items = items_of(table, usable, extras, annotations)
    plan = Plan(out, sources, items, files, accepted_extensions(layout), earlier_classes(out, layout))
    LAYOUTS[layout](plan)
    sources.verify(np.flatnonzero(in_split).tolist())
    plan.findings += _shifted_classes(plan)
    plan.add_data(CLASSES, json.dumps(plan.classes).encode())
    _set_apart(plan, in_split & ~usable, copies=layout != "lists")

    plan.findings += (*folder.news, *trainer_findings(layout, plan, usable))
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


def _chosen_layout(asked: str | None, sources: Sources) -> str:
    """The layout that was asked for, or the natural one."""
    annotations = sources.annotations
    if asked is None:
        if annotations and annotations.format in LAYOUTS:
            return annotations.format
        return "coco" if sources.has_objects() else "folders"
    if asked not in LAYOUTS:
        raise UsageError(f"--as {asked} is not a layout.", suggest(asked, LAYOUTS))
    if asked == "anomalib" and sources.has_objects():
        raise UsageError(
            "--as anomalib has no place for annotated objects.", "Use --as folders, which sorts them by verdict."
        )
    if asked not in _FOR_PLAIN_LABELS and not (
        sources.table.mask.any() or sources.has_objects() or (annotations and asked in ("labelme", annotations.format))
    ):
        hint = "Ultralytics' classifiers read --as folders." if asked == "yolo" else "Use --as folders, lists or hf."
        raise UsageError(
            f"--as {asked} needs annotated objects or masks, and this split folder has none.",
            f"{hint} If the images have annotations, split them with --labels annotations.",
        )
    return asked


def _shifted_classes(plan: Plan) -> Iterator[Finding]:
    index = {name: at for at, name in reversed(list(enumerate(plan.classes)))}
    earlier = {name: at for at, name in reversed(list(enumerate(plan.earlier_classes)))}
    if shifted := [
        f"{name} from {at} to {index[name]}" for name, at in sorted(earlier.items()) if index.get(name, at) != at
    ]:
        message = f"Class indices have changed since the last export: {some(shifted)}."
        yield finding(
            "class-indices-changed", message, "A model that was trained on that one needs its own list of classes."
        )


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
