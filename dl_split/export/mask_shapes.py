"""Objects from mask images: one for each connected piece of each class."""

from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from dl_split.annotations.bitmaps import outlines_of
from dl_split.annotations.model import Drawn, Size
from dl_split.annotations.shapes import Bitmap, Form, Shape, outlined
from dl_split.core.columns import split_values
from dl_split.core.splits import EXCLUDED
from dl_split.dataset.labels.masks import MaskClasses
from dl_split.export.sources import Sources
from dl_split.scan.decode import upright
from dl_split.scan.mask_pixels import painted_pixels


class MaskShapes:
    def __init__(self, sources: Sources, renaming: Mapping[str, str]) -> None:
        self._table, self._renaming = sources.table, renaming
        self._classes = MaskClasses.of(sources.table.mask[sources.table.split != EXCLUDED], sources.mask_values)

    def shapes(self, row: int, size: Size) -> Drawn:
        """A binary mask shows what its image is labelled as, or else just an object."""
        own = split_values(self._table.label[row])
        shapes, declared = list[Shape](), None
        for path in split_values(self._table.mask[row]):
            if not (values := self._classes.painted[path]):
                continue
            with Image.open(self._table.root / path) as image:
                pixels = painted_pixels(upright(image))
            declared = (pixels.shape[1], pixels.shape[0])
            if self._classes.is_binary:
                is_soft = len(np.unique(pixels[:: 1 + len(pixels) // 64])) > 2 and pixels.max() > 200
                layers = {own[0] if len(own) == 1 else "object": pixels > (pixels.max() // 2 if is_soft else 0)}
            else:
                names = {self._classes.name_of(value): value for value in sorted(values - self._classes.void)}
                layers = {self._renaming.get(name, name): pixels == value for name, value in names.items()}
            for label, layer in layers.items():
                shapes += _pieces(label, layer.astype(np.uint8)) if label else ()
        return Drawn(shapes, declared)


def _pieces(label: str, layer: NDArray[np.uint8]) -> Iterator[Shape]:
    for ring, holes in outlines_of(Bitmap(layer)):
        shape = outlined(label, Form.POLYGON, [ring])
        if holes:
            left, top, right, bottom = map(round, shape.box)
            inside = Image.new("L", (right - left, bottom - top))
            ImageDraw.Draw(inside).polygon(
                [(x - left - 0.5, y - top - 0.5) for x, y in zip(ring[::2], ring[1::2], strict=True)], 1, 1
            )
            shape = shape._replace(
                form=Form.MASK, bitmap=partial(Bitmap, layer[top:bottom, left:right] & np.asarray(inside), left, top)
            )
        yield shape
