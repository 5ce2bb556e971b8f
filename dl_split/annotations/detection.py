"""Which annotations a data set has."""

from collections.abc import Sequence
from pathlib import Path

from dl_split.annotations.coco import Coco
from dl_split.annotations.labelme import LabelMe
from dl_split.annotations.model import Annotations
from dl_split.annotations.pairing import ImageIndex
from dl_split.annotations.voc import Voc
from dl_split.annotations.yolo import Yolo
from dl_split.core.text_files import CodePage


def find_annotations(
    root: Path, images: Sequence[str], other_files: Sequence[str], code_page: CodePage
) -> list[Annotations]:
    """The formats that are present, with the one that annotates the most images first."""
    index = ImageIndex(images)
    found = [kind(root, index, other_files, code_page) for kind in (Coco, Yolo, Voc, LabelMe)]
    present = [one for one in found if one.file_of or one.orphans or one.ambiguous]
    return sorted(present, key=lambda one: -len(one.file_of))
