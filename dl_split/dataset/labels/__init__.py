"""Labels and fields from verdict words, patterns, class folders and tables."""
