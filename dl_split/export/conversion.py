"""The shapes of an export's images, from their annotations or their masks, ready for another format."""

import marshal
from array import array
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import chain

from dl_split.annotations.bitmaps import traced
from dl_split.annotations.geometry import Warp
from dl_split.annotations.shapes import Bitmap, Form, Keypoint, Shape, moved
from dl_split.annotations.writing.scheme import Scheme
from dl_split.core.findings import Finding, finding
from dl_split.core.phrases import some
from dl_split.core.spool import Spool
from dl_split.core.text import natural_order
from dl_split.export.mask_shapes import MaskShapes
from dl_split.export.plan import Item, Plan

# For each EXIF orientation that swaps the axes: how the stored frame's corner and axes lie in the upright one.
_UPRIGHT = {5: (0, 1, 0, 1, 0, 0), 6: (0, -1, 1, 1, 0, 0), 7: (0, -1, 1, -1, 0, 1), 8: (0, 1, 0, -1, 0, 1)}
_FORMS = {form.value: form for form in Form}


class Conversion:
    """Reads each annotation once. Only COCO can keep a mask's holes."""

    def __init__(self, plan: Plan, keeps_holes: bool = False) -> None:
        self._plan, self._keeps_holes = plan, keeps_holes
        self._lost = Counter[str]()
        self._read = plan.sources.shapes if plan.annotations else MaskShapes(plan.sources, plan.renaming).shapes
        # The classes must be known before the first shape is written, so the shapes wait in a spool.
        self._spool, self._number_of = Spool(), array("q", [-1]) * len(plan.table)
        self._bitmaps: list[Callable[[], Bitmap] | None] = [None]
        used, names, forms = set[str](), set[str](), set[Form]()
        for shape in chain.from_iterable(
            self._set_aside(item.row) for item in plan.items if self._number_of[item.row] < 0
        ):
            forms.add(shape.form)
            if shape.form != Form.TAG:
                used.add(shape.label)
                names.update(one.name for one in shape.keypoints)
        source, self.used = plan.annotations, sorted(used)
        declared = [plan.renaming.get(name, name) for name in source.declared_classes] if source else []
        classes = list(dict.fromkeys(filter(None, [*declared, *sorted(used)])))
        keypoints = list(
            dict.fromkeys([*(source.keypoint_names if source and names else ()), *sorted(names, key=natural_order)])
        )
        self.scheme = Scheme(plan.in_earlier_order(classes), keypoints, forms, self._lost)

    def shapes(self, item: Item) -> list[Shape]:
        stored = marshal.loads(self._spool.read(self._number_of[item.row]))
        shapes = [
            Shape(
                label,
                _FORMS[form],
                box,
                parts,
                self._bitmaps[bitmap],
                points and [Keypoint(*one) for one in points],
                more,
            )
            for label, form, box, parts, bitmap, points, more in stored
        ]
        if warp := item.variant and item.variant.warp:
            self._lost["holes in masks"] += sum(shape.bitmap is not None for shape in shapes)
            return [moved(shape, warp) for shape in shapes]
        return shapes

    def findings(self, title: str) -> Iterator[Finding]:
        if lost := [f"{what} ({number:,})" for what, number in sorted(self._lost.items()) if number]:
            remedy = "The source is unchanged. --as coco holds the most, and --as labelme holds lines and tags."
            yield finding("not-converted", f"{title} cannot hold these, which were left out: {some(lost, 8)}.", remedy)

    def _set_aside(self, row: int) -> list[Shape]:
        shapes, stored = self._upright(row), []
        for label, form, box, parts, bitmap, points, more in shapes:
            if bitmap:
                self._bitmaps.append(bitmap)
            number = len(self._bitmaps) - 1 if bitmap else 0
            stored.append((label, str(form), box, parts, number, [(*one,) for one in points] if points else (), more))
        self._number_of[row] = self._spool.add([marshal.dumps(stored)])
        return shapes

    def _upright(self, row: int) -> list[Shape]:
        plan, size = self._plan, self._plan.size_of(row)
        drawn, declared = self._read(row, size)
        warp = None
        if declared and declared != size:
            # The coordinates are those of the pixels as stored, or of the image before it was resized.
            is_stored = declared == size[::-1] and plan.measured("orientation", row) in _UPRIGHT
            a, b, c, d, e, f = _UPRIGHT[plan.measured("orientation", row)] if is_stored else (1, 0, 0, 0, 1, 0)
            (width, height), (across, down) = size, declared
            warp = Warp(
                a * width / across, b * width / down, c * width, d * height / across, e * height / down, f * height
            )
        shapes = []
        for one in drawn:
            if not (label := plan.renaming.get(one.label, one.label) if plan.annotations else one.label):
                continue
            if one.bitmap:
                with plan.sources.needing(row):
                    polygon, holes = traced(one)
                keeps = bool(holes) and self._keeps_holes and not warp
                self._lost["holes in masks"] += 0 if keeps else holes
                self._lost["empty masks"] += polygon is None
                if polygon is None:
                    continue
                one = polygon if keeps else polygon._replace(bitmap=None)
            one = one if label == one.label else one._replace(label=label)
            shapes.append(moved(one, warp) if warp else one)
        return shapes
