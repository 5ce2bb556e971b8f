"""The outline, on each of two linked images, of the part that they have in common."""

import numpy as np

from dl_split.core.columns import Floats
from dl_split.report.html.markup import Html, el

_FRAME = np.array([[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]])


def outlines(warp: Floats) -> tuple[Html, Html]:
    """To lay over the first image and over the second. `warp` leads from one to the other."""
    in_first, in_second = shared_corners(warp)
    return _drawn(in_first), _drawn(in_second)


def shared_corners(warp: Floats) -> tuple[Floats, Floats]:
    """In each of the two frames, which both span -1 to 1."""
    linear, shift = warp[:, :2], warp[:, 2]
    in_second = _inside_frame(_FRAME @ linear.T + shift)
    return (in_second - shift) @ np.linalg.pinv(linear).T, in_second


def _inside_frame(corners: Floats) -> Floats:
    """Cut a polygon by each side of the frame in turn."""
    for outward in ([1, 0], [0, 1], [-1, 0], [0, -1]):
        kept = []
        for start, end in zip(corners, np.roll(corners, -1, axis=0), strict=True):
            before, after = start @ outward - 1, end @ outward - 1
            if before <= 0:
                kept.append(start)
            if before * after < 0:
                kept.append(start + (end - start) * before / (before - after))
        corners = np.reshape(kept, (-1, 2))
    return corners


def _drawn(corners: Floats) -> Html:
    points = " ".join(f"{x:.2f},{y:.2f}" for x, y in corners.tolist())
    shapes = el("path", d=f"M-1,-1H1V1H-1ZM{points}Z" if points else ""), el("polygon", points=points)
    return el("svg.shared", shapes, viewBox="-1 -1 2 2", preserveAspectRatio="none", aria_hidden="true")
