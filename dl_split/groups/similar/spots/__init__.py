"""Candidates by the spots that two images share. They survive any turn, crop or shift."""
