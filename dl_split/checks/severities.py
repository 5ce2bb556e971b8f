"""Findings at the severities that the config gives them."""

from collections.abc import Iterable
from dataclasses import replace

from dl_split.core.findings import Finding, gravest_first
from dl_split.core.settings import CheckSettings


def as_configured(findings: Iterable[Finding], limits: CheckSettings) -> tuple[Finding, ...]:
    """The findings that are not turned off, gravest first."""
    weighed = ((found, limits.severity.get(found.code, found.severity)) for found in findings)
    return gravest_first(replace(found, severity=severity) for found, severity in weighed if severity != "off")
