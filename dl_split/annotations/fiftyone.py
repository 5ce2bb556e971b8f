"""FiftyOne's `labels.json`, for classification or detection. Its keys are the images' names without the extension."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dl_split.annotations.documents import Documents, Told
from dl_split.annotations.json_files import name_in, parse_json
from dl_split.annotations.model import Size
from dl_split.annotations.shapes import Form, Shape
from dl_split.core.text_files import read_bytes


class FiftyOne(Documents):
    format, title, extensions = "fiftyone", "FiftyOne", (".json",)

    def looks_right(self, start: str) -> bool:
        has_labels = re.search(r'"labels"\s*:\s*\{', start) or len(start) > 60_000
        return bool(re.match(r'[^{\[]*\{\s*"(classes"\s*:\s*(\[|null)|labels"\s*:\s*\{)', start) and has_labels)

    def records(self, file: Path) -> Iterator[Told]:
        content = parse_json(
            read_bytes(file), self.code_page, lambda one: self.shelf.put(one) if "bounding_box" in one else one
        )
        if not isinstance(content.get("labels"), dict):
            return
        classes = [str(name) for name in content.get("classes") or ()]
        span = slice(len(self.declared_classes), len(self.declared_classes) + len(classes))
        self.declared_classes += classes
        for name, targets in content["labels"].items():
            listed = targets if isinstance(targets, list) else [targets]
            yield Told([name], None if targets is None else (listed, span))

    def shapes_in(self, content: tuple[list[Any], slice], size: Size) -> Iterator[Shape]:
        targets, classes = content[0], self.declared_classes[content[1]]
        for target in targets:
            one = target if isinstance(target, dict) else {"label": target}
            label = name_in(one, "label")
            if classes and re.fullmatch(r"-?\d+(\.0*)?", label) and one["label"] not in classes:
                if not 0 <= (index := int(float(label))) < len(classes):
                    raise ValueError(f"there is no class {index}")
                label = classes[index]
            attributes = {key: one[key] for key in ("confidence",) if one.get(key) is not None} | (
                one.get("attributes") or {}
            )
            if "bounding_box" not in one:
                yield Shape(label, Form.TAG, attributes=attributes)
            else:
                x, y, width, height = map(float, one["bounding_box"])
                yield Shape(
                    label,
                    Form.BOX,
                    (x * size[0], y * size[1], (x + width) * size[0], (y + height) * size[1]),
                    attributes=attributes,
                )
