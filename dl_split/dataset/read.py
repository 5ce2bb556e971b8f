"""Reading a data set: scan the files, set the masks aside, and read labels and object ids."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

import numpy as np

from dl_split.core.columns import Texts, blank, join_values, per_value, texts
from dl_split.core.errors import DlSplitError, InputError
from dl_split.core.findings import Finding, finding
from dl_split.core.paths import common_parent, relative
from dl_split.core.phrases import count, some
from dl_split.core.settings import Settings
from dl_split.core.states import NOTES, Reason
from dl_split.core.summaries import Understanding
from dl_split.core.table import STATE_COLUMNS, ImageTable
from dl_split.dataset.decisions import Decisions
from dl_split.dataset.labels.sources import Evidence, read_labels
from dl_split.dataset.labels.verdicts import renamed, verdicts_of, words_of
from dl_split.dataset.masks import mask_candidates, pair_masks
from dl_split.dataset.model import Dataset
from dl_split.dataset.object_ids import combined_ids, guess_depth, guessed_ids, roboflow_sources
from dl_split.dataset.values import VALUES, Values
from dl_split.scan.cache import Cache
from dl_split.scan.pictures import Pictures
from dl_split.scan.run import Run
from dl_split.scan.scanner import Scanner
from dl_split.scan.walk import UNLISTABLE, Listing, walk


def read_dataset(
    run: Run,
    folders: Sequence[Path],
    settings: Settings,
    listing: Listing | None = None,
    decided: Decisions | None = None,
    named_splits: Iterable[Path] = (),
) -> Dataset:
    """`listing` spares the walk, and sets the root. `decided` is what an earlier run worked out, in an update."""
    listing = listing or walk(folders, common_parent(folders), run.options.progress)
    _refuse_empty(listing, folders)
    all_paths, scanner = texts(listing.images), Scanner(run, settings.max_pixels)
    candidates = mask_candidates(all_paths.tolist())
    scanned = scanner.scan(listing, candidates.rows())
    owners = pair_masks(candidates, scanned.measured, scanned.mask_values)
    rows = np.delete(np.arange(len(all_paths)), list(owners))
    paths, mask, problem = all_paths[rows], _mask_column(all_paths, owners)[rows], scanned.problem[rows]

    words, is_first = words_of(settings), decided is None
    decisions = decided or Decisions()
    evidence = Evidence(
        listing.root,
        paths,
        _as_if_inside_root(paths, [relative(folder, listing.root) for folder in folders]),
        list(listing.others),
        mask,
        {all_paths[row]: scanned.mask_values[row] for row in owners},
        decisions.folders,
        frozenset(place.name for place in named_splits),
    )
    reading = renamed(read_labels(evidence, settings, words), settings, words, strict=is_first)
    table = ImageTable.of(
        listing.root,
        paths,
        sha256=scanned.sha256[rows],
        measured=scanned.measured[rows],
        reason=per_value(problem, lambda why: why and Reason.UNREADABLE),
        note=per_value(problem, lambda why: why and f"{NOTES[Reason.UNREADABLE]}: {why}"),
        label=reading.label,
        verdict=verdicts_of(reading.label, settings, words, strict=is_first),
        instances=reading.instances,
        annotation=blank(len(rows)) if reading.annotation is None else reading.annotation,
        mask=mask,
        has_label_source=reading.source != "none",
        fields={_free_name(name): column for name, column in reading.fields.items()},
    )
    table, depth, objects = _with_object_ids(table, settings, decisions.object_depth)

    companions = set(reading.companions) & listing.others.keys()
    read = Understanding(
        listing.root,
        len(table),
        reading.how,
        reading.source,
        objects,
        tuple(table.fields),
        {kind: number for kind, number in (("mask", len(owners)), ("label file", len(companions))) if number},
        _skipped(listing, companions),
        scanned.decoded,
    )
    findings = (*_file_findings(paths, problem, listing, run.cache), *reading.findings)
    if settings.labels == "none" and decisions.labels_guessed:
        findings += _labels_that_arrived(evidence, settings)
    is_guessed = (settings.labels == "auto" and not evidence.named_splits) or decisions.labels_guessed
    decisions = replace(decisions, labels_guessed=is_guessed, folders=reading.folder_choice, object_depth=depth)
    return Dataset(
        listing, settings, table, Pictures.of(scanner, scanned.picture[rows]), reading, decisions, read, findings
    )


def _refuse_empty(listing: Listing, folders: Sequence[Path]) -> None:
    if not listing.images:
        seen = some(list(listing.others) + [path for paths in listing.skipped.values() for path in paths])
        raise InputError(
            f"There are no images in {some(list(map(str, folders)))}{f', only {seen}' if seen else ''}.",
            "Name the folder that holds the pictures. If it is a share, check that it is mounted.",
        )


def _labels_that_arrived(evidence: Evidence, settings: Settings) -> tuple[Finding, ...]:
    """A data set that had no labels keeps being read so, but its user should hear of new ones."""
    try:
        reading = read_labels(evidence, replace(settings, labels="auto"), words_of(settings))
    except DlSplitError:
        return ()
    if reading.source == "none":
        return reading.findings
    message = f"The split folder was made without labels, but there are some now: {reading.how}."
    return (finding("other-labels", message, "To use them, add --labels auto. To be rid of this, add --labels none."),)


def _mask_column(paths: Texts, owners: dict[int, list[int]]) -> Texts:
    masks = defaultdict(list)
    for mask, images in sorted(owners.items()):
        for image in images:
            masks[image].append(paths[mask])
    column = blank(len(paths))
    column[list(masks)] = [join_values(of_image) for of_image in masks.values()]
    return column


def _as_if_inside_root(paths: Texts, folders: list[str]) -> Texts:
    """A folder that was added outside the root is read as a sibling of the folders inside it."""
    outside = [folder for folder in folders if folder.startswith("..") or Path(folder).is_absolute()]
    depth = min((len(PurePosixPath(folder).parts) for folder in folders if folder not in outside), default=0)
    for folder in outside:
        inside = "".join(f"{name}/" for name in PurePosixPath(folder).parts[::-1][:depth][::-1])
        paths = texts(inside + p[len(folder) + 1 :] if p.startswith(folder + "/") else p for p in paths.tolist())
    return paths


def _skipped(listing: Listing, companions: set[str]) -> dict[str, int]:
    skipped = {reason: len(paths) for reason, paths in sorted(listing.skipped.items())}
    unused = (path for path in listing.others.keys() - companions if not path.startswith("../"))
    kinds = Counter(os.path.splitext(path)[1].lower() or "no extension" for path in unused)
    if kinds:
        skipped[f"not images ({some(sorted(kinds), 4)})"] = kinds.total()
    return skipped


def _file_findings(all_paths: Texts, problem: Texts, listing: Listing, cache: Cache) -> Iterator[Finding]:
    if len(rows := np.flatnonzero(problem != "")):
        named = [f"{all_paths[row]} ({problem[row]})" for row in rows]
        message = f"{count(len(rows), 'image')} cannot be read: {some(named, 5)}."
        yield finding("unreadable", message, "They are excluded. Replace or remove the files.", all_paths[rows])
    if folders := listing.skipped.get(UNLISTABLE):
        message = f"{count(len(folders), 'folder')} cannot be listed: {some(folders)}."
        yield finding("unreadable", message, "Any images in them are left out. Check their rights.", folders)
    unusual = (path for path in all_paths.tolist() if not path.isascii())
    if paths := [path for path in unusual if any("\udc80" <= letter <= "\udcff" for letter in path)]:
        message = f"{count(len(paths), 'name')} not in UTF-8: {some(paths)}."
        yield finding("name-not-utf8", message, "The CSV files spell those bytes as \\xNN. Rename the files.", paths)
    if cache.problem:
        message = f"The cache could not be used ({cache.problem})."
        yield finding("cache-unusable", message, "If this recurs, set DL_SPLIT_CACHE_DIR to a writable folder.")


def _free_name(field: str) -> str:
    """A field cannot take the name of one of dl-split's own columns."""
    name = "object" if field.casefold() == "object" else field
    return f"{name}_field" if name.casefold() in (*VALUES, *STATE_COLUMNS) else name


def _with_object_ids(table: ImageTable, settings: Settings, depth: int) -> tuple[ImageTable, int, str]:
    """The table with its `object` field, how deep a guess reads the names, and how the ids were found."""
    named = [name for name in settings.object if name.casefold() != "none"]
    if named:
        values = Values(table)
        columns = [values.column(values.before_draw(_field_or_value(name, table), "--object")) for name in named]
        ids, depth, how = combined_ids(columns), 0, f"from {', '.join(named)}"
    elif "object" in table.fields:
        return table, 0, "from the object field"
    elif not settings.object and (depth := depth or guess_depth(table.path, table.label, words_of(settings))):
        ids = guessed_ids(table.path, depth)
        example = Counter(filter(None, ids[:5000].tolist())).most_common(1)
        how = f"guessed from names{''.join(f', such as {name}' for name, _ in example)}; --object none turns this off"
    elif (ids := roboflow_sources(table.path)).any():
        depth, how = 0, "the names before Roboflow's .rf."
    else:
        return table, 0, ""
    return replace(table, fields=table.fields | {"object": ids}, ids_are_guessed=depth > 0), depth, how


def _field_or_value(name: str, table: ImageTable) -> str:
    return _free_name(name) if _free_name(name) in table.fields else name
