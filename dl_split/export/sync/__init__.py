"""Making an export folder match a plan, and touching no file that the export did not write."""
