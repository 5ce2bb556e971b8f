"""Auditing a split that another tool has made, or images that have none."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from dl_split.checks.leaks import Audit, find_leaks
from dl_split.checks.population import Population
from dl_split.core.errors import InputError
from dl_split.core.findings import Finding, finding
from dl_split.core.options import Folders, NamedSplits, Options, places_of
from dl_split.core.paths import common_parent
from dl_split.core.phrases import argument, count, nearby
from dl_split.core.settings import Settings, as_arguments
from dl_split.core.splits import NOWHERE, SPLITS
from dl_split.core.table import ImageTable
from dl_split.dataset.existing_split import existing_split
from dl_split.dataset.offers import doubt_findings, unclear_finding
from dl_split.dataset.read import read_despite_labels
from dl_split.groups.links import Links
from dl_split.groups.search import group_images, linked
from dl_split.scan.run import Run
from dl_split.sets.definitions import current_sets
from dl_split.sets.selector import sets_for


def folders_to_audit(options: Options, target: Folders | None, named: NamedSplits) -> list[Path]:
    """The target, and the folders of any split that was named outside it."""
    places = places_of(named)
    for place in places:
        if not place.exists():
            raise InputError(f"{place} does not exist.", "Name a folder of images, or a file that lists them.")
    if target or not named:
        folders = options.folders(target or options.config.output)
    else:
        folders = list(dict.fromkeys(place if place.is_dir() else place.parent for place in places))
    return folders + [place for place in places if place.is_dir() and not any(map(place.is_relative_to, folders))]


def audit_images(run: Run, folders: Sequence[Path], named: NamedSplits, needs_split: bool) -> Audit:
    run.options.refuse_idle_root(folders)
    dataset, unclear = read_despite_labels(run, folders, places_of(named))
    findings = [unclear_finding(unclear)] if unclear else []
    existing, root = existing_split(dataset, named), common_parent(folders)
    if needs_split and not existing.is_split:
        raise InputError(
            f"{root} is not a split folder, and its images are in {'only one' if len(existing.rows) else 'no'} split.",
            "Name the folders or list files with --train, --val and --test, or split it with `dl-split split`.",
        )
    dataset, similar = linked(dataset)
    findings += () if unclear else doubt_findings(dataset.offers())
    dataset, links = group_images(dataset, sets_for(dataset, current_sets(run.options)), similar, existing)
    table = dataset.table
    remedy = f"Mend it with: {_adopt_command(run.options, dataset.settings, folders, named)}"
    is_guessed = dataset.decisions.guesses_ids
    certain = Links.of(table, links.recorded, with_ids=False) if is_guessed else links
    leaks = find_leaks(table, table.split, certain, remedy)
    findings += (*leaks.findings, *existing.findings, *dataset.findings)
    if is_guessed:
        remedy = f"If that is no object id, add --object none. Otherwise: {remedy}"
        findings += find_leaks(
            table, np.where(leaks.leaking, NOWHERE, table.split), links, remedy, "possible-leak"
        ).findings
    if existing.is_split:
        findings += _blind_spots(table)
    population = Population.of_dataset(dataset, table, links, run.options.config.check)
    return Audit(root, population, leaks, tuple(findings), dataset.read.decoded)


def _blind_spots(table: ImageTable) -> Iterator[Finding]:
    if "object" not in table.fields:
        yield finding(
            "no-object-id",
            "No object id is known, so two views of one object that share no pixels would go unnoticed.",
            'If the names hold an id, say so, as in --pattern "{object}_*".',
        )
    if paths := table.path[table.split == NOWHERE].tolist():
        message = f"{count(len(paths), 'image')} in no split, such as {paths[0]}."
        yield finding("unlisted", message, "Add them to a split if they belong to the data set.", paths)


def _adopt_command(options: Options, settings: Settings, folders: Sequence[Path], named: NamedSplits) -> str:
    words = ["dl-split", "split", *map(nearby, folders), "--adopt"]
    words += [
        word for split, places in named.items() for place in places for word in (f"--{SPLITS[split]}", nearby(place))
    ]
    given: dict[str, Any] = options.given | ({"labels": "none"} if settings.labels == "none" else {})
    words += [word for name, value in given.items() for word in as_arguments(name, value)]
    return " ".join(map(argument, [*words, "-o", "splits"]))
