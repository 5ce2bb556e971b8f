"""The sets that a data set has when none are defined."""

import glob
from collections.abc import Collection

from dl_split.core.columns import Texts
from dl_split.core.splits import split_folders
from dl_split.labels.folders import is_image_folder
from dl_split.sets.definitions import SetDefinition, Sets
from dl_split.sets.parser import quoted


def folder_sets(paths: Texts, class_folders: Collection[str]) -> Sets:
    """A set for each top-level folder that is neither a class nor a split."""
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
