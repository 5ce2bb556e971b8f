"""Findings: things that are wrong or risky, each with a code and a remedy."""

from collections.abc import Iterable
from dataclasses import dataclass

from dl_split.core.codes import CODES
from dl_split.core.codes.severity import SEVERITIES, Severity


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


def gravest_first(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    return tuple(sorted(findings, key=lambda found: SEVERITIES.index(found.severity)))


def failing(strict: bool) -> tuple[Severity, ...]:
    """The severities that fail a check."""
    return ("error", "warning") if strict else ("error",)
