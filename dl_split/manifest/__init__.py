"""The `SplitFolder`: its manifest, its files, and the rules for changing it."""
