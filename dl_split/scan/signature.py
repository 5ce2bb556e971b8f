"""The few bytes per image that the search for similar images holds in memory."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from dl_split.scan.thumbnail import Thumbnail

SIDE = 16
SIGNATURE_BYTES = SIDE**2


def signatures(thumbnails: Sequence[Thumbnail]) -> NDArray[np.uint8]:
    """Describe each thumbnail in `SIGNATURE_BYTES` bytes that depend on that thumbnail alone."""
    small = [Image.fromarray(each.grey).resize((SIDE, SIDE), Image.Resampling.BOX) for each in thumbnails]
    return np.array([np.asarray(each) for each in small], np.uint8).reshape(-1, SIGNATURE_BYTES)
