"""Findings on coverage and scores."""

from dl_split.core.codes.severity import Severity

CODES: dict[str, tuple[Severity, str]] = {}
