"""The annotation files that lie outside the image folders, as they do when only `dataset/images` is named."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from dl_split.annotations.yolo_classes import is_class_file
from dl_split.core.splits import NOWHERE, split_named

_IMAGE_FOLDERS = ("images", "jpegimages")
_ANNOTATION_FOLDERS = ("labels", "annotations")
_EXTENSIONS = (".txt", ".xml", ".json")


def files_beside(folders: Sequence[Path]) -> list[Path]:
    """The files that YOLO, COCO and VOC keep beside these folders or above them, and not in them."""
    if not (found := {file for folder in folders for file in _beside(folder)}):
        return []
    inside = tuple(os.path.join(folder, "") for folder in folders)
    return sorted((file for file in found if not str(file).startswith(inside)), key=str)


def _beside(folder: Path) -> Iterator[Path]:
    below = Path()
    while folder.name.lower() in _IMAGE_FOLDERS or split_named(folder.name) != NOWHERE:
        is_image_folder = folder.name.lower() in _IMAGE_FOLDERS
        for sibling in _entries(folder.parent):
            name = sibling.name.lower()
            if name in _ANNOTATION_FOLDERS:
                yield from (file for file in _entries(sibling) if _is_shared(file))
                yield from _annotations_under(sibling / (below if is_image_folder else folder.name / below))
            elif name == "imagesets":
                yield from _annotations_under(sibling)
            elif is_class_file(name) and name not in ("dl-split.yaml", "sets.yaml"):
                yield sibling
        folder, below = folder.parent, below if is_image_folder else folder.name / below


def _is_shared(file: Path) -> bool:
    """Whether a file at the top of an annotation folder may be about the images of any split."""
    return is_class_file(file.name) or file.suffix.lower() == ".json"


def _entries(folder: Path) -> list[Path]:
    try:
        return [entry for entry in folder.iterdir() if entry.name[0] != "."]
    except OSError:
        return []


def _annotations_under(folder: Path) -> Iterator[Path]:
    for place, subfolders, names in os.walk(folder):
        subfolders[:] = [name for name in subfolders if name[0] != "."]
        yield from (Path(place, name) for name in names if name[0] != "." and name.lower().endswith(_EXTENSIONS))
