"""What an image looks like, in a few numbers that are measured on its thumbnail."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from dl_split.scan.decode import Picture


def measure(pictures: Sequence[Picture]) -> dict[str, NDArray[np.floating]]:
    """A column for each name in `measured.PROPERTIES`."""
    span = np.array([picture.white - picture.black for picture in pictures], np.float32) / 255
    black = np.array([picture.black for picture in pictures], np.float32)
    return {
        "brightness": black + span * np.array([p.thumbnail.grey.mean() for p in pictures], np.float32),
        "contrast": span * np.array([p.thumbnail.grey.std() for p in pictures], np.float32),
    }
