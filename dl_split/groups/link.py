"""One link, as plain data."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Link:
    """Why two images must stay together."""

    first: str
    second: str
    kind: Literal["object", "copy", "similar"]
    strength: float
    transform: str
