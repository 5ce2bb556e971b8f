"""The images that a layout's usual trainers would skip or misread without a word."""

import os
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from dl_split.core.columns import Bools, per_value, texts
from dl_split.core.findings import Finding, finding
from dl_split.core.phrases import count, some
from dl_split.export.plan import Plan


class _Trainer(NamedTuple):
    name: str
    extensions: str = ""
    """Those that it reads. With none, it reads all that Pillow does."""
    clips_depth: bool = True
    ignores_orientation: bool = False


_TORCHVISION = _Trainer("torchvision", "jpg jpeg png ppm bmp pgm tif tiff webp", ignores_orientation=True)
_TRAINERS = {
    "folders": (_TORCHVISION, _Trainer("Keras", "bmp gif jpeg jpg png", clips_depth=False)),
    "anomalib": (_TORCHVISION._replace(name="anomalib"),),
    "yolo": (_Trainer("Ultralytics", "avif bmp dng heic heif jp2 jpeg jpg mpo png tif tiff webp"),),
    "coco": (_Trainer("torchvision"),),
    "voc": (_Trainer("torchvision's VOC loader", "jpg"),),
}
_SMALLEST_YOLO_SIDE = 10
_PILLOWS_LIMIT = 178_956_970


def accepted_extensions(layout: str) -> list[str]:
    """Those that all the layout's trainers read."""
    lists = [trainer.extensions.split() for trainer in _TRAINERS.get(layout, ()) if trainer.extensions]
    return [one for one in lists[0] if all(one in other for other in lists)] if lists else []


def trainer_findings(layout: str, plan: Plan, exported: Bools) -> Iterator[Finding]:
    table, is_linked = plan.table, plan.mode != "copy"
    names = {wanted.image: path for path, wanted in plan.files.items() if wanted.image and not wanted.variant}
    assert table.measured is not None
    paths, measured = table.path[exported], table.measured[exported]
    extension = texts(names.get(path, path).rpartition(".")[2].lower() for path in paths.tolist())

    def found(code: str, rows: Bools, problem: str, remedy: str) -> Iterator[Finding]:
        if affected := paths[rows].tolist():
            message = f"{problem.format(count(len(affected), 'image'))}: {some(affected, 2)}."
            yield finding(code, message, remedy, affected)

    for name, extensions, clips_depth, ignores_orientation in _TRAINERS.get(layout, ()):
        if extensions:
            skipped = ~per_value(extension, extensions.split().__contains__, bool)
            remedy = f"If you train with it, convert them. It reads {extensions.replace(' ', ', ')}."
            yield from found("trainer-skips", skipped, f"{name} cannot read the file type of {{}}", remedy)
        if clips_depth:
            remedy = "Give it a loader that keeps the depth, or scale the images to 8 bits."
            yield from found("trainer-misreads", measured["bits"] > 8, f"{name} cuts {{}} to 8 bits", remedy)
        if ignores_orientation:
            problem, remedy = (
                f"{name} ignores the EXIF orientation of {{}}",
                "Apply ImageOps.exif_transpose in the loader.",
            )
            yield from found("trainer-misreads", measured["orientation"] > 1, problem, remedy)
    is_huge = measured["width"].astype(np.int64) * measured["height"] > _PILLOWS_LIMIT
    yield from found(
        "trainer-skips", is_huge, "Pillow refuses {} as too large", "Set Image.MAX_IMAGE_PIXELS = None in the trainer."
    )
    if layout == "yolo":
        tiny = np.minimum(measured["width"], measured["height"]) < _SMALLEST_YOLO_SIDE
        yield from found("trainer-skips", tiny, "Ultralytics drops {} with a side under 10 pixels", "Exclude them.")
    if layout == "yolo" and is_linked:
        unended = measured["format"] == b"JPEG"
        unended[unended] = [not _has_end_marker(table.root / path) for path in paths[unended]]
        problem = "Ultralytics saves {} anew for lack of a JPEG end marker, in some versions through the link"
        yield from found("trainer-misreads", unended, problem, "Protect the originals with --files copy.")


def _has_end_marker(file: os.PathLike[str]) -> bool:
    with open(file, "rb") as stream:
        stream.seek(-2, os.SEEK_END)
        return stream.read() == b"\xff\xd9"
