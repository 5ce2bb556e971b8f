"""A model's results on each split."""
