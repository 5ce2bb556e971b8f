"""Coverage, leaks and scores, as data."""
