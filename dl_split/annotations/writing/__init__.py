"""Writing shapes in a format other than the one that they came in. Whatever it cannot hold is counted."""
