"""Which annotations a data set has."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from dl_split.annotations.coco import Coco
from dl_split.annotations.cvat import Cvat
from dl_split.annotations.fiftyone import FiftyOne
from dl_split.annotations.label_studio import LabelStudio
from dl_split.annotations.labelme import LabelMe
from dl_split.annotations.model import Annotations
from dl_split.annotations.pairing import ImageIndex
from dl_split.annotations.voc import Voc
from dl_split.annotations.yolo import Yolo
from dl_split.core.findings import Finding, finding
from dl_split.core.phrases import some
from dl_split.core.text_files import CodePage

_TEXT_FILES = (".json", ".jsonl", ".ndjson", ".xml", ".csv", ".geojson", ".manifest")
_GEOMETRY = re.compile(
    rb'"(bbox|box2d|bounding_?box(es)?|polygons?|regions|shapes|segmentation|exterior|coordinates|xmin)"\s*:'
    rb"|<(bndbox|box|polygon|track|robndbox)[\s>]|\bx_?min\b.{1,40}\by_?min\b",
    re.IGNORECASE,
)
_SAMPLE = 50


def find_annotations(
    root: Path, images: Sequence[str], other_files: Sequence[str], code_page: CodePage
) -> list[Annotations]:
    """The formats that are present, with the one that annotates the most images first."""
    index = ImageIndex(images)
    found = [
        kind(root, index, other_files, code_page) for kind in (Coco, Yolo, Voc, LabelMe, Cvat, LabelStudio, FiftyOne)
    ]
    present = [one for one in found if one.file_of or one.orphans or one.ambiguous]
    return sorted(present, key=lambda one: -len(one.file_of))


def unread_findings(root: Path, other_files: Sequence[str], formats: Sequence[Annotations]) -> Iterator[Finding]:
    """On files that hold coordinates of objects, in no format that is known here."""
    known = {file for one in formats for file in (*one.companions, *one.orphans, *one.ambiguous, *one.repeated)}
    files = [f for f in other_files if f not in known and f.lower().endswith(_TEXT_FILES) and not f.startswith("../")]

    def looks_like_annotations(file: str) -> bool:
        with suppress(OSError), (root / file).open("rb") as stream:
            return bool(_GEOMETRY.search(stream.read(2**18).replace(b"\0", b"")))
        return False

    if unread := list(filter(looks_like_annotations, files[:: 1 + len(files) // _SAMPLE])):
        message = f"These look like annotations, but their objects were not understood: {some(unread)}."
        remedy = "Export them as YOLO, COCO, Pascal VOC, LabelMe, CVAT for images, Label Studio or FiftyOne."
        yield finding("annotation-unread", message, remedy, unread)
