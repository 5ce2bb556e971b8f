"""A command's target, which may be a split folder or folders of images."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from dl_split.core.columns import Bools
from dl_split.core.findings import Finding
from dl_split.core.settings import Settings
from dl_split.core.states import Reason
from dl_split.core.table import ImageTable
from dl_split.dataset.corrections.file import Kind
from dl_split.dataset.corrections.marks import is_marked
from dl_split.dataset.model import Dataset
from dl_split.dataset.read import read_dataset
from dl_split.dataset.values import Values
from dl_split.groups.duplicates import values_with_links
from dl_split.groups.links import Links
from dl_split.groups.search import group_images, linked
from dl_split.manifest.split_folder import SplitFolder
from dl_split.manifest.store import is_split_folder
from dl_split.scan.pictures import Pictures
from dl_split.scan.run import Run
from dl_split.sets.definitions import current_sets
from dl_split.sets.references import names_used, refuse_cycles
from dl_split.sets.selector import Selector, sets_for

_NEED_LINKS = {"group", "object", "duplicate"}


@dataclass(frozen=True, slots=True)
class Opened:
    """A target's images, ready to be filtered."""

    selector: Selector
    links: Links
    pictures: Pictures
    settings: Settings
    """With the source of the labels that was chosen."""
    findings: tuple[Finding, ...]
    folder: SplitFolder | None = None
    dataset: Dataset | None = None
    """It is one or the other."""

    @property
    def values(self) -> Values:
        return self.selector.values

    @property
    def table(self) -> ImageTable:
        return self.selector.values.table

    @property
    def usable(self) -> Bools:
        """The images that can be read, and that nobody has excluded."""
        is_dropped = (self.table.reason == Reason.DROPPED) | is_marked(self.table.corrections, Kind.EXCLUDE)
        return np.asarray(self.pictures.readable & ~is_dropped)

    def having(self, values: Values) -> Self:
        return replace(self, selector=Selector(values, self.selector.sets))


def is_one_split_folder(folders: Sequence[Path]) -> bool:
    return len(folders) == 1 and is_split_folder(folders[0])


def open_target(run: Run, folders: Sequence[Path], names: Collection[str], for_editing: bool = False) -> Opened:
    """Image folders are searched only if `names` or a set needs links."""
    options = run.options
    if is_one_split_folder(folders):
        remedy = "Name the image folder instead. To choose what is listed, use --show."
        options.refuse_settings("a split folder, whose images are read as recorded", remedy)
        folder = SplitFolder.open(run, folders[0])
        recorded, folder = folder.manifest.record.sets, folder.for_editing() if for_editing else folder
        values = folder.values
        if (sets := current_sets(options, recorded)) != recorded:
            values = values.of(replace(values.table, sets=Selector(values, sets).membership()[0]))
        manifest = folder.manifest
        return Opened(Selector(values, sets), manifest.links, folder.pictures, manifest.settings, folder.news, folder)
    options.refuse_idle_root(folders)
    dataset = read_dataset(run, folders, options.settings())
    sets = sets_for(dataset, current_sets(options))
    refuse_cycles(sets.definitions)
    needed = {name.casefold() for name in names} | names_used(*(one.where for one in sets.definitions.values()))
    dataset, similar = linked(dataset) if needed & _NEED_LINKS else (dataset, None)
    dataset, links = group_images(dataset, sets, similar)
    selector, settings = (
        Selector(values_with_links(dataset.table, links), sets),
        replace(dataset.settings, labels=dataset.labels.source),
    )
    return Opened(selector, links, dataset.pictures, settings, dataset.findings, dataset=dataset)
