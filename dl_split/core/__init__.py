"""Errors, findings, settings and the image table."""
