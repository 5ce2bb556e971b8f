"""The sets that a data set has when none are defined."""

import glob

from dl_split.core.splits import split_folders
from dl_split.dataset.labels.folders import is_image_folder
from dl_split.dataset.model import Dataset
from dl_split.sets.definitions import SetDefinition, Sets
from dl_split.sets.parser import quoted


def sets_for(dataset: Dataset, defined: Sets) -> Sets:
    """The sets of a file, or else one for each top-level folder that is neither a class nor a split."""
    if defined.file:
        return defined
    paths, class_folders = dataset.table.path, dataset.reading.class_folders
    tops = {_top_folder(path.rpartition("/")[0]) for path in paths.tolist()} - {""}
    splits = split_folders(tops)
    return Sets(
        {
            name: SetDefinition(where=f"path glob {quoted(glob.escape(top) + '/*')}")
            for top in sorted(tops)
            if (name := top.rpartition("/")[2]) not in class_folders and top not in splits and not is_image_folder(name)
        }
    )


def _top_folder(folder: str) -> str:
    inside = folder.lstrip("./") if folder.startswith("../") else folder
    return folder.removesuffix(inside) + inside.partition("/")[0]
