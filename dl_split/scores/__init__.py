"""A model's predictions, judged against the labels: metrics, and what they say about the model."""
