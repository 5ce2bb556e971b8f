"""Findings on annotations and exports."""

from dl_split.core.codes.severity import Severity

CODES: dict[str, tuple[Severity, str]] = {}
