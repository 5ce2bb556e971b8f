"""Findings on annotations and exports."""

from dl_split.core.codes.severity import Severity

CODES: dict[str, tuple[Severity, str]] = {
    # Annotations
    "annotation-broken": ("warning", "Annotations cannot be read, so their images are unlabelled."),
    "annotation-orphaned": ("warning", "Annotations belong to no image."),
    "annotation-ambiguous": ("warning", "Annotations fit several images equally well."),
    "annotation-unused": ("warning", "Images have a second annotation, which is not used."),
    "odd-box": ("warning", "Boxes are empty or reach outside their image."),
    "augmented-evaluated": ("warning", "Augmented copies are in val or test."),
    # Exporting
    "trainer-skips": ("warning", "A trainer that reads this layout would skip some images."),
    "trainer-misreads": ("warning", "A trainer that reads this layout would misread or alter some images."),
    "class-folder-empty": ("info", "A class has an empty folder in a split, which keeps the indices equal."),
    "unlabelled-apart": ("info", "Unlabelled images are exported apart from the splits, or not listed."),
    "label-not-exported": ("warning", "Corrected labels differ from the annotations that are exported."),
    "masks-incomplete": ("warning", "Some bad images lack a mask, or have several, so anomalib gets none."),
    "export-file-kept": ("warning", "Exported files had been changed, and were set aside."),
    "export-foreign": ("warning", "The folders of an export hold images or folders that it did not write."),
    # Checking an export
    "export-unfinished": ("error", "An export was interrupted, or is still running."),
    "export-outdated": ("warning", "The manifest has changed since the export was made."),
}
