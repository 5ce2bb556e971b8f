"""Bringing a split folder up to date with its images. Start at `steps.update`."""
