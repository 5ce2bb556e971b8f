"""Every finding's code, with its default severity and its meaning."""

from typing import Literal

Severity = Literal["error", "warning", "info"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "info")
CODES: dict[str, tuple[Severity, str]] = {
    # Reading the images
    "unreadable": ("warning", "Images are empty, truncated or cannot be decoded."),
    "name-not-utf8": ("warning", "File names hold bytes that are not UTF-8."),
    "cache-unusable": ("info", "The cache could not be used, so the run was slower."),
    # Labels and sets
    "unlabelled": ("warning", "Images have no label."),
    "contradicting-labels": ("warning", "A name or a table gives one image labels that contradict."),
    "labels-unclear": ("info", "The labels can be read in several ways, so they were left out."),
    "other-reading": ("warning", "The labels or object ids may be meant otherwise than they were read."),
    "encoding-guessed": ("warning", "Labels rest on a guess at the encoding of their files."),
    "table-unread": ("warning", "A table among the images names them, but cannot be read."),
    "mask-unpaired": ("warning", "Files look like masks, or were named as masks, but belong to no image."),
    "masks-piled": ("warning", "One image has far more masks than the others."),
    "label-spelling": ("warning", "Labels differ only in letter case."),
    "pattern-unmatched": ("warning", "The pattern does not match some paths."),
    "row-unmatched": ("warning", "Rows of a table or list match no image."),
    "row-ambiguous": ("warning", "Rows of a table or list match several images."),
    "correction-outdated": (
        "warning",
        "A label's source has changed since its correction, or two corrections disagree.",
    ),
    "correction-unmatched": ("info", "Corrections name images that are not there."),
    "correction-outranked": (
        "warning",
        "A lock keeps an excluded image in, or other links keep an unlinked pair together.",
    ),
    "corrections-pending": ("error", "The corrections have changed since the manifest was made."),
    "set-unusable": ("warning", "A set names a field or a path that these images do not have."),
    # Links
    "leak": ("error", "A group has images in two splits."),
    "possible-leak": ("warning", "Images with the same guessed object id are in two splits."),
    "no-object-id": ("info", "No object id is known, so views that share no pixels may still leak."),
    "linked-labels-differ": ("warning", "Copies or similar images have different labels."),
    "chain-cut": ("info", "A chain of similar images was cut, and the images at the cut are excluded."),
    "large-group": ("warning", "Similar links make a group so large that the sizes cannot be met."),
    "hold-out-widened": ("warning", "Links take images that --hold-out does not name into test."),
    "look-alikes-apart": ("warning", "Images with different given object ids look alike, and are in two splits."),
    "search-outdated": ("warning", "The recorded links are from an older search, or not known to be complete."),
    "distinct-unmatched": ("warning", "A path under `distinct` matches no image."),
    "leak-mended": ("warning", "Images moved to mend a leak."),
    # The split
    "class-missing": ("warning", "A class is missing from val or test."),
    "class-not-trained": ("error", "A class is missing from train."),
    "split-empty": ("error", "A requested split has no images."),
    "size-off": ("warning", "A split's size is outside the tolerance."),
    "too-few-images": ("warning", "A class has fewer images than the minimum."),
    "unlabelled-trained": ("error", "Unlabelled images are in train or val."),
    "restriction-broken": ("error", "Train holds images that --train-on keeps out."),
    "waiting": ("info", "New images wait in test."),
    "existing-split-ignored": ("info", "The folders already have a split, which was not kept."),
    # The split folder
    "missing": ("error", "Images in the manifest are not on disk."),
    "changed": ("error", "Images no longer match their hash."),
    "label-stale": ("error", "Labels have changed at their source since the manifest was made."),
    "unlisted": ("warning", "Images on disk are not in the manifest, or in no split."),
    "vanished": ("warning", "Images are gone since the last update."),
    "lock-broken": ("error", "Images have left a locked train or val split."),
    "edited": ("warning", "The split column was edited by hand."),
    "edit-lost": ("warning", "An edit to a column other than split is not kept."),
    "list-stale": ("error", "train.csv, val.csv or test.csv disagrees with the manifest."),
    "config-differs": ("warning", "The config differs from what the split folder recorded."),
    "selection-idle": ("warning", "A recorded --hold-out, --where or --from-set no longer selects anything."),
    "merged": ("info", "An update has joined the two sides of a git merge."),
    "merge-disagrees": ("warning", "The two sides of a git merge placed an image, or set an option, differently."),
    "replaced": ("info", "New images may be versions of ones that are gone, and so have their split."),
    "moves-discarded": ("warning", "A redraw discarded manual moves."),
    # Annotations
    "annotation-broken": ("warning", "Annotations cannot be read, so their images are unlabelled."),
    "annotation-orphaned": ("warning", "Annotations belong to no image."),
    "annotation-ambiguous": ("warning", "Annotations fit several images equally well."),
    "annotation-unused": ("warning", "Images have a second annotation, which is not used."),
    "annotation-unread": ("warning", "Files look like annotations, but are in no known format."),
    "annotation-size": ("warning", "An annotation declares another size than its image has."),
    "annotation-repeated": ("warning", "An object is annotated twice."),
    "odd-box": ("warning", "Boxes are empty or reach outside their image."),
    "augmented-evaluated": ("warning", "Augmented copies are in val or test."),
    # Exporting
    "trainer-skips": ("warning", "A trainer that reads this layout would skip some images."),
    "trainer-misreads": ("warning", "A trainer that reads this layout would misread or alter some images."),
    "class-folder-empty": ("info", "A class has an empty folder in a split, which keeps the indices equal."),
    "unlabelled-apart": ("info", "Unlabelled images are exported apart from the splits, or not listed."),
    "label-not-exported": ("warning", "Corrected labels differ from the annotations that are exported."),
    "not-converted": ("warning", "The export's format cannot hold all that the annotations say."),
    "class-indices-changed": ("warning", "Classes have other indices than in the earlier export to this folder."),
    "masks-incomplete": ("warning", "Some bad images lack a mask, or have several, so anomalib gets none."),
    "export-file-kept": (
        "warning",
        "Exported files were set aside: they had been changed, or are the last intact copy.",
    ),
    "export-foreign": ("warning", "The folders of an export hold images or folders that it did not write."),
    # Checking an export
    "export-unfinished": ("error", "An export was interrupted, or is still running."),
    "export-outdated": ("warning", "The manifest has changed since the export was made."),
    # Coverage
    "outside-train": ("warning", "Val or test differs from train in lighting, colour, sharpness, size or pose."),
    "coverage-gap": ("warning", "Test has a field's value, or a class with that value, that train lacks."),
    "shortcut": ("warning", "A label can be told from a field, the image size, the format or the brightness alone."),
    "small-test": ("info", "Test has too few groups of a class to prove much."),
    "odd-images": ("info", "Images are blank, very dark, blown out, blurred or oddly sized."),
    "not-represented": ("warning", "Images given with --against are unlike those in train."),
    # Scores
    "overfitting": ("warning", "The model does clearly better on train than on the other splits."),
    "underfitting": ("warning", "The model does poorly even on train."),
    "test-worse": ("warning", "The model does well on train and val, and clearly worse on test."),
    "fit-unclear": ("info", "The predictions cannot show whether the model overfits."),
    "prediction-missing": ("warning", "Labelled images have no prediction."),
    "prediction-unknown": ("warning", "Predictions name a class that no image has."),
    "prediction-unused": ("info", "Predictions are for excluded or unlabelled images."),
    "score-inverted": ("warning", "Good images have the higher anomaly scores."),
    "fold-unknown": ("warning", "A split folder with folds was scored without --fold."),
    "gate-failed": ("error", "--max-gap or --min-recall is not met."),
    "not-locked": ("info", "A model was trained on a split folder that is not locked."),
}


FORMER_CODES = dict.fromkeys(("other-labels", "name-families"), "other-reading")
"""What stored configs may call a code."""
