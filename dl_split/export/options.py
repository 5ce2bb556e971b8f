"""What can be asked of an export."""

from typing import Literal, NamedTuple, get_args

Format = Literal["folders", "lists", "yolo", "coco", "voc", "labelme", "hf", "anomalib"]
FileMode = Literal["copy", "hardlink", "symlink"]
Flip = Literal["none", "horizontal", "vertical", "both"]

FORMATS: tuple[Format, ...] = get_args(Format)
FILE_MODES: tuple[FileMode, ...] = get_args(FileMode)
FLIPS: tuple[Flip, ...] = get_args(Flip)


class Augmentation(NamedTuple):
    """The most that a variant may differ from its image. All but the degrees of `rotate` are shares of 1."""

    flip: Flip = "horizontal"
    rotate: float = 5
    shrink: float = 0.1
    brightness: float = 0.2
    contrast: float = 0.2
    noise: float = 0.02
