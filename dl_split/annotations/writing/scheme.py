"""What all the images of one conversion have in common."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from dl_split.annotations.shapes import Form, Shape


@dataclass(slots=True)
class Scheme:
    classes: list[str]
    keypoints: list[str]
    """Their names, in the order in which the formats that number them list them."""
    forms: set[Form]
    lost: Counter[str] = field(default_factory=Counter)
    """What could not be written, by its plural."""
    _index: dict[str, int] = field(default_factory=dict)

    def index(self, label: str) -> int:
        self._index = self._index or {name: at for at, name in enumerate(self.classes)}
        return self._index[label]

    def keeping(
        self, shapes: Iterable[Shape], forms: Collection[Form], holds: Callable[[str, Any], bool] | None = None
    ) -> Iterator[Shape]:
        """The shapes of these forms. `holds` says which attributes the format has a place for."""
        for shape in shapes:
            if shape.form not in forms:
                self.lost[f"{shape.form}s"] += 1
                continue
            if shape.attributes:
                self.lost.update(
                    f"'{name}' values"
                    for name, value in shape.attributes.items()
                    if value and not (holds and holds(name, value))
                )
            yield shape

    def triples(self, shape: Shape) -> list[tuple[float, float, int]]:
        """Each keypoint as COCO and YOLO have it: 0 for absent, 1 for hidden and 2 for visible."""
        known = {one.name: (one.x, one.y, 1 + one.is_visible) for one in shape.keypoints}
        return [known.get(name, (0, 0, 0)) for name in self.keypoints]


AREAS = (Form.BOX, Form.ORIENTED, Form.POLYGON)
