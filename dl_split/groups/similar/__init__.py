"""Finding images that show the same picture or the same physical object. Start at `search.py`."""
