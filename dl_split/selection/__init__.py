"""Quotas, cuts and the draw: pure functions over arrays."""
