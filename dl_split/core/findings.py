"""Findings: things that are wrong or risky, each with a code and a remedy."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from dl_split.core.codes import CODES, SEVERITIES, Severity
from dl_split.core.settings import CheckSettings


@dataclass(frozen=True, slots=True)
class Finding:
    """Something wrong or risky: what it is, which images it concerns and what to do about it."""

    code: str
    severity: Severity
    message: str
    remedy: str
    paths: tuple[str, ...] = ()


def finding(code: str, message: str, remedy: str, paths: Iterable[str] = ()) -> Finding:
    """A finding at its code's default severity."""
    return Finding(code, CODES[code][0], message, remedy, tuple(paths))


def failing(strict: bool) -> tuple[Severity, ...]:
    """The severities that fail a check."""
    return ("error", "warning") if strict else ("error",)


def as_configured(findings: Iterable[Finding], limits: CheckSettings) -> tuple[Finding, ...]:
    """The findings that are not turned off, gravest first."""
    weighed = ((found, limits.severity.get(found.code, found.severity)) for found in findings)
    kept = (replace(found, severity=severity) for found, severity in weighed if severity != "off")
    return tuple(sorted(kept, key=lambda found: SEVERITIES.index(found.severity)))
