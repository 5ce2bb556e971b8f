"""The layouts, and which annotations each can carry."""

from collections.abc import Callable

from dl_split.annotations.model import Annotations
from dl_split.core.errors import UsageError, suggest
from dl_split.export.layouts import anomalib, coco, folders, hf, labelme, lists, voc, yolo
from dl_split.export.plan import Plan

LAYOUTS: dict[str, Callable[[Plan], None]] = {
    "folders": folders.lay_out,
    "lists": lists.lay_out,
    "yolo": yolo.lay_out,
    "coco": coco.lay_out,
    "voc": voc.lay_out,
    "labelme": labelme.lay_out,
    "hf": hf.lay_out,
    "anomalib": anomalib.lay_out,
}
_FOR_PLAIN_LABELS = ("folders", "lists", "hf", "anomalib")


def choose_layout(asked: str | None, annotations: Annotations | None, has_masks: bool) -> str:
    """The layout that was asked for, or the natural one. None may convert or drop annotations."""
    if asked is None:
        return annotations.format if annotations else "folders"
    if asked not in LAYOUTS:
        raise UsageError(f"--as {asked} is not a layout.", suggest(asked, LAYOUTS))
    if annotations:
        offered = [annotations.format, "lists", *(["folders"] if annotations.format == "labelme" else [])]
        if asked not in offered:
            raise UsageError(
                f"The annotations are {annotations.title}, and a conversion to {asked} is not offered.",
                f"Use --as {' or '.join(offered)}.",
            )
    elif asked not in _FOR_PLAIN_LABELS and not (asked == "voc" and has_masks):
        hint = "Ultralytics' classifiers read --as folders." if asked == "yolo" else "Use --as folders, lists or hf."
        raise UsageError(
            f"--as {asked} needs {asked} annotations, and the labels of this split folder come from none.",
            f"{hint} If the images have annotations, split them with --labels annotations.",
        )
    return asked
