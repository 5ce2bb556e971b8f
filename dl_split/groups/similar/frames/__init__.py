"""Candidates by the signature of the whole frame. They serve where there are no spots: tiny, plain or noisy images."""
