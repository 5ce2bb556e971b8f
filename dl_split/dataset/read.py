"""Reading a data set: scan the files, set the masks aside, and read labels and object ids."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

import numpy as np

from dl_split.core.columns import Texts, blank, explode, per_value, texts
from dl_split.core.errors import DlSplitError, InputError, UnclearLabelsError, UsageError
from dl_split.core.findings import Finding, finding
from dl_split.core.paths import common_parent, relative
from dl_split.core.phrases import count, flag, some
from dl_split.core.settings import Settings
from dl_split.core.states import NOTES, Reason
from dl_split.core.summaries import Understanding
from dl_split.core.table import ImageTable
from dl_split.dataset.corrections.applying import corrected, source_of
from dl_split.dataset.corrections.file import Corrections, current_corrections
from dl_split.dataset.decisions import READER, Decisions, Earlier
from dl_split.dataset.evidence import Evidence, code_page_of
from dl_split.dataset.labels.sources import read_labels
from dl_split.dataset.labels.verdicts import renamed, verdicts_of
from dl_split.dataset.masks.companions import set_masks_aside
from dl_split.dataset.model import Dataset
from dl_split.dataset.objects.ids import IdFinder, given_ids
from dl_split.dataset.offers import UndecidedError, unclear_labels
from dl_split.dataset.values import free_name
from dl_split.scan.cache import Cache
from dl_split.scan.fingerprints import Fingerprints
from dl_split.scan.pictures import Pictures
from dl_split.scan.run import Run
from dl_split.scan.scanner import Scanned, Scanner
from dl_split.scan.walk import UNLISTABLE, Listing, walk


def read_dataset(
    run: Run,
    folders: Sequence[Path],
    settings: Settings,
    listing: Listing | None = None,
    earlier: Earlier | None = None,
    named_splits: Iterable[Path] = (),
    corrections: Corrections | None = None,
    scanned: Scanned | None = None,
) -> Dataset:
    """`listing` spares the walk and sets the root, and `scanned` spares its scan.

    Without `corrections`, those in their usual file apply.
    """
    listing = listing or walk(folders, common_parent(folders), run.options.progress)
    _refuse_empty(listing, folders)
    all_paths, scanner = texts(listing.images), Scanner(run, settings.max_pixels)
    scanned = scanned or scanner.scan(listing)
    decisions, homes = (earlier.decisions, earlier.homes) if earlier else (Decisions(READER), None)
    masks = set_masks_aside(all_paths, scanned, settings.masks, homes or ())
    rows = masks.rows
    paths, problem = all_paths[rows], scanned.problem[rows]

    evidence = Evidence(
        listing.root,
        paths,
        _as_if_inside_root(paths, [relative(folder, listing.root) for folder in folders]),
        list(listing.others),
        masks.column,
        masks.values,
        settings,
        code_page_of(listing, settings, decisions),
        decisions,
        homes,
        list(zip(*(scanned.measured[side][rows].tolist() for side in ("width", "height")), strict=True))
        if listing.others
        else (),
        frozenset(place.name for place in named_splits),
    )
    try:
        labels = renamed(read_labels(evidence), settings, evidence.words, strict=not earlier)
    except UndecidedError as undecided:
        raise unclear_labels(undecided, run.options.given) from None
    table = ImageTable.of(
        listing.root,
        paths,
        sha256=scanned.sha256[rows],
        measured=scanned.measured[rows],
        reason=per_value(problem, lambda why: why and Reason.UNREADABLE),
        note=per_value(problem, lambda why: why and f"{NOTES[Reason.UNREADABLE]}: {why}"),
        label=labels.label,
        verdict=verdicts_of(labels.label, settings, evidence.words, strict=not earlier),
        instances=labels.instances,
        annotation=blank(len(rows)) if labels.annotation is None else labels.annotation,
        mask=masks.column,
        fields={free_name(name): column for name, column in labels.fields.items()},
    )

    corrections = corrections or current_corrections(run.options)
    as_read, source = table, source_of(settings, labels.source)
    table, of_corrections = corrected(table, corrections, settings, source, Fingerprints(scanner))

    tables, companions = evidence.tables.joined, set(labels.companions) & listing.others.keys()
    for name in () if tables else run.options.given.keys() & {"columns", "label_column"}:
        if getattr(settings, name):
            raise UsageError(f"{flag(name)} is about a table, and none was read.", "Name the table with --labels FILE.")
    encoding = evidence.code_page.name if evidence.code_page.is_used and not settings.encoding else ""
    read = Understanding(
        listing.root,
        len(table),
        labels.how,
        labels.source,
        "",
        (),
        {kind: number for kind, number in (("mask", len(masks.values)), ("label file", len(companions))) if number},
        _skipped(listing, companions) | ({"masks without an image": masks.unpaired} if masks.unpaired else {}),
        scanned.decoded,
        masks.how,
        tuple(relative(one.file, listing.root) for one in tables if not one.is_named and one.columns),
        encoding,
    )
    findings = (*_file_findings(paths, problem, listing, run.cache), *masks.findings, *labels.findings, *of_corrections)
    findings += _encoding_findings(encoding, labels.label)
    if settings.labels == "none" and decisions.labels_guessed:
        findings += _labels_that_arrived(evidence)
    decisions = replace(
        decisions,
        labels_guessed=(settings.labels == "auto" and not evidence.named_splits) or decisions.labels_guessed,
        folders=labels.folder_choice,
        tables=tuple(
            relative(one.file, listing.root) for one in tables if str(one.file) not in (labels.source, *settings.table)
        ),
        label_columns=() if settings.label_column or decisions.reader == 1 else labels.columns,
        label_separator=labels.separator,
        encoding=encoding,
    )
    pictures = Pictures.of(scanner, scanned.picture[rows])
    dataset = Dataset(listing, evidence, table, pictures, labels, decisions, read, findings)
    given = given_ids(table, settings)
    return (
        dataset.with_ids(given) if given else replace(dataset, finder=IdFinder(evidence, as_read, settings)).weighed()
    )


def read_despite_labels(
    run: Run, folders: Sequence[Path], named_splits: Iterable[Path] = ()
) -> tuple[Dataset, UnclearLabelsError | None]:
    """For a look at a data set, which labels that could be read in two ways need not stop. They are left out."""
    settings = run.options.settings()
    try:
        return read_dataset(run, folders, settings, named_splits=named_splits), None
    except UnclearLabelsError as unclear:
        return read_dataset(run, folders, replace(settings, labels="none")), unclear


def _refuse_empty(listing: Listing, folders: Sequence[Path]) -> None:
    if not listing.images:
        seen = some(list(listing.others) + [path for paths in listing.skipped.values() for path in paths])
        raise InputError(
            f"There are no images in {some(list(map(str, folders)))}{f', only {seen}' if seen else ''}.",
            "Name the folder that holds the pictures. If it is a share, check that it is mounted.",
        )


def _labels_that_arrived(evidence: Evidence) -> tuple[Finding, ...]:
    """A data set that had no labels keeps being read so, but its user should hear of new ones."""
    try:
        labels = read_labels(replace(evidence, settings=replace(evidence.settings, labels="auto")))
    except DlSplitError, UndecidedError:
        return ()
    if labels.source == "none":
        return ()
    message = f"The split folder was made without labels, but there are some now: {labels.how}."
    return (finding("other-reading", message, "To use them, add --labels auto. To be rid of this, add --labels none."),)


def _encoding_findings(guessed: str, label: Texts) -> tuple[Finding, ...]:
    """An accent in a Latin word is seldom misread. Short words in other scripts fit several encodings."""
    names = (
        [name for name in explode(label)[2] if 2 * len(name.encode("ascii", "ignore")) < len(name)] if guessed else []
    )
    message = f"Files that are not Unicode were read as {guessed}, which gives the labels {some(names)}."
    remedy = f"If those are right, add --encoding {guessed}. Otherwise name another, such as gbk, big5 or shift_jis."
    return (finding("encoding-guessed", message, remedy),) if names else ()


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
