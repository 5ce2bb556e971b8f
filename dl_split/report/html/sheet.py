"""All of a page's thumbnails as one JPEG, which is far quicker to make and smaller than one for each."""

import base64
import io
from collections import defaultdict

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from dl_split.report.html.markup import Html, el
from dl_split.scan.pictures import Pictures
from dl_split.scan.scanner import NO_PICTURE
from dl_split.scan.thumbnail import COLOUR_SIDE, Thumbnail

_COLUMNS = 8
_BLOCK = 16
"""Tiles are whole JPEG blocks, so that none bleeds into its neighbour."""
_QUALITY = 82
_WIDEST = 4


class Sheet:
    """Hands out a tile for each picture that is asked for, and draws them all at the end."""

    def __init__(self) -> None:
        self._tiles: dict[tuple[Pictures, int], int] = {}

    def picture(
        self, pictures: Pictures, row: int, width: int, height: int, name: str, over: Html | None = None
    ) -> Html:
        """A thumbnail is square, so it is stretched back to the image's shape."""
        down, across = divmod(self._tiles.setdefault((pictures, row), len(self._tiles)), _COLUMNS)
        aspect = min(max(width / height, 1 / _WIDEST), _WIDEST)
        shape = "" if aspect == 1 else f";height:{1 / aspect:.0%}" if aspect > 1 else f";width:{aspect:.0%}"
        return el(
            "div.frame", el("div.picture", over, role="img", aria_label=name, style=f"--x:{across};--y:{down}{shape}")
        )

    def style(self) -> str:
        if not self._tiles:
            return ""
        rows = max(2, -(-len(self._tiles) // _COLUMNS))
        jpeg = base64.b64encode(_draw(self._load(), rows)).decode()
        return (
            f".picture{{background-image:url(data:image/jpeg;base64,{jpeg});"
            f"background-size:{_COLUMNS}00% {rows}00%;"
            f"background-position:calc(var(--x)*100%/{_COLUMNS - 1}) calc(var(--y)*100%/{rows - 1})}}"
        )

    def _load(self) -> dict[int, Thumbnail]:
        wanted = defaultdict(list)
        for pictures, row in self._tiles:
            if pictures.ids[row] != NO_PICTURE:
                wanted[pictures].append(row)
        return {
            self._tiles[pictures, row]: thumbnail
            for pictures, rows in wanted.items()
            for row, thumbnail in zip(rows, pictures.thumbnails(rows), strict=True)
        }


def _draw(thumbnails: dict[int, Thumbnail], rows: int) -> bytes:
    """The detail comes from the grey picture, and the colour from the coarse one."""
    side = -(-max((len(one.grey) for one in thumbnails.values()), default=1) // _BLOCK) * _BLOCK
    grey = np.zeros((rows * _COLUMNS, side, side), np.uint8)
    colour = np.zeros((len(grey), COLOUR_SIDE, COLOUR_SIDE, 3), np.uint8)
    for tile, one in thumbnails.items():
        grey[tile] = one.grey if len(one.grey) == side else np.asarray(Image.fromarray(one.grey).resize((side, side)))
        colour[tile] = one.colour
    sheet = Image.fromarray(_laid_out(grey))
    if (colour != colour[..., :1]).any():
        chroma = np.asarray(Image.fromarray(colour.reshape(-1, COLOUR_SIDE, 3)).convert("YCbCr")).reshape(colour.shape)
        # JPEG keeps colour at half the resolution, so there is no need to smooth it any finer.
        planes = (Image.fromarray(_laid_out(_enlarged(chroma[..., plane], side // 2))) for plane in (1, 2))
        sheet = Image.merge("YCbCr", (sheet, *(one.resize(sheet.size, Image.Resampling.NEAREST) for one in planes)))
    file = io.BytesIO()
    sheet.save(file, "JPEG", quality=_QUALITY)
    return file.getvalue()


def _laid_out(tiles: NDArray[np.uint8]) -> NDArray[np.uint8]:
    side = tiles.shape[1]
    return tiles.reshape(-1, _COLUMNS, side, side).swapaxes(1, 2).reshape(-1, _COLUMNS * side)


def _enlarged(tiles: NDArray[np.uint8], side: int) -> NDArray[np.uint8]:
    """Stacked tiles are widened together, turned, and widened again, so that none takes colour from the next."""
    for _ in range(2):
        stack = Image.fromarray(tiles.reshape(-1, tiles.shape[2]))
        wide = np.asarray(stack.resize((side, stack.height), Image.Resampling.BILINEAR))
        tiles = wide.reshape(len(tiles), -1, side).swapaxes(1, 2)
    return tiles
