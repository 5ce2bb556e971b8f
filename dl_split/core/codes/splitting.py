"""Findings on images, labels, links and the split folder."""

from dl_split.core.codes.severity import Severity

CODES: dict[str, tuple[Severity, str]] = {
    # Reading the images
    "unreadable": ("warning", "Images are empty, truncated or cannot be decoded."),
    "name-not-utf8": ("warning", "File names hold bytes that are not UTF-8."),
    "cache-unusable": ("info", "The cache could not be used, so the run was slower."),
    # Labels and sets
    "unlabelled": ("warning", "Images have no label."),
    "contradicting-labels": ("warning", "A name or a table gives one image labels that contradict."),
    "labels-unclear": ("info", "The labels can be read in several ways, so `check` left them out."),
    "other-labels": ("warning", "Another source of labels may be the one that was meant."),
    "label-spelling": ("warning", "Labels differ only in letter case."),
    "name-families": ("info", "The file names look as if they hold classes."),
    "pattern-unmatched": ("warning", "The pattern does not match some paths."),
    "row-unmatched": ("warning", "Rows of a table or list match no image."),
    "row-ambiguous": ("warning", "Rows of a table or list match several images."),
    "set-unusable": ("warning", "A set names a field or a path that these images do not have."),
    # Links
    "leak": ("error", "A group has images in two splits."),
    "possible-leak": ("warning", "Images with the same guessed object id are in two splits."),
    "no-object-id": ("info", "No object id is known, so views that share no pixels may still leak."),
    "linked-labels-differ": ("warning", "Copies or similar images have different labels."),
    "chain-cut": ("info", "A chain of similar images was cut, and the images at the cut are excluded."),
    "leak-mended": ("warning", "Images moved to mend a leak."),
    # The split
    "class-missing": ("warning", "A class is missing from val or test."),
    "class-not-trained": ("error", "A class is missing from train."),
    "split-empty": ("warning", "A requested split has no images."),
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
    "moves-discarded": ("warning", "A redraw discarded manual moves."),
}
