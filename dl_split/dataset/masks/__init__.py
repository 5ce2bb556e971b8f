"""Masks: which files they are, and which images they belong to. Start at `pairing.py`."""
