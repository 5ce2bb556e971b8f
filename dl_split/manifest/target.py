"""A command's target, which may be a split folder or folders of images."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from dl_split.core.findings import Finding
from dl_split.dataset.read import read_dataset
from dl_split.dataset.values import Values
from dl_split.groups.links import Links
from dl_split.groups.search import group_images, linked
from dl_split.manifest.split_folder import SplitFolder
from dl_split.manifest.store import is_split_folder
from dl_split.scan.run import Run
from dl_split.sets.definitions import current_sets
from dl_split.sets.references import names_used, refuse_cycles
from dl_split.sets.selector import Selector, sets_for


def is_one_split_folder(folders: Sequence[Path]) -> bool:
    return len(folders) == 1 and is_split_folder(folders[0])


def open_target(
    run: Run, folders: Sequence[Path], names: Collection[str]
) -> tuple[Selector, Links, tuple[Finding, ...]]:
    """The target's images, ready to be filtered. Image folders are searched only if `names` or a set needs groups."""
    options = run.options
    if is_one_split_folder(folders):
        remedy = "Name the image folder instead. To choose what is listed, use --show."
        options.refuse_settings("a split folder, whose images are read as recorded", remedy)
        folder = SplitFolder.open(run, folders[0])
        values, recorded = folder.values, folder.manifest.record.sets
        if (sets := current_sets(options, recorded)) != recorded:
            values = values.of(replace(values.table, sets=Selector(values, sets).membership()[0]))
        return Selector(values, sets), folder.manifest.links, folder.news
    dataset = read_dataset(run, folders, options.settings())
    sets = sets_for(dataset, current_sets(options))
    refuse_cycles(sets.definitions)
    needed = {name.casefold() for name in names} | names_used(*(one.where for one in sets.definitions.values()))
    dataset, similar = linked(dataset) if needed & {"group", "object"} else (dataset, None)
    dataset, links = group_images(dataset, sets, similar)
    return Selector(Values(dataset.table), sets), links, dataset.findings
