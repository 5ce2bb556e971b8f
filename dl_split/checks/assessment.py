"""Everything that is known about a subject, as plain data."""

from collections.abc import Sequence
from dataclasses import dataclass

from dl_split.checks.counts import Tally
from dl_split.checks.coverage.model import Coverage
from dl_split.core.codes.severity import SEVERITIES
from dl_split.core.findings import Finding
from dl_split.core.phrases import count


@dataclass(frozen=True, slots=True)
class Assessment:
    tally: Tally
    findings: tuple[Finding, ...]
    coverage: Coverage


def summary_of(findings: Sequence[Finding]) -> str:
    """The answer to "is this data good enough?" in one sentence."""
    errors, warnings, notes = (sum(found.severity == severity for found in findings) for severity in SEVERITIES)
    if errors:
        return f"Not ready to train on: {count(errors, 'error')} to mend."
    if warnings:
        return f"Usable, with {count(warnings, 'warning')} to look at."
    return f"No problems found; {count(notes, 'note')}." if notes else "No problems found."
