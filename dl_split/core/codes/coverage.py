"""Findings on coverage and scores."""

from dl_split.core.codes.severity import Severity

CODES: dict[str, tuple[Severity, str]] = {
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
