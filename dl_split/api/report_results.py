"""What `report` and `score` return. Shares are from 0 to 1."""

from dataclasses import dataclass
from pathlib import Path

from dl_split.checks.counts import Tally
from dl_split.checks.coverage.model import Comparison, Coverage
from dl_split.checks.scores.model import Mistake, Slice, SplitScore, Threshold
from dl_split.core.findings import Finding


@dataclass(frozen=True, slots=True)
class ReportResult:
    target: Path
    summary: str
    """The outcome in one sentence."""
    findings: tuple[Finding, ...]
    tally: Tally
    coverage: Coverage
    against: Comparison | None = None
    html: Path | None = None


@dataclass(frozen=True, slots=True)
class ScoreResult:
    folder: Path
    passed: bool
    """False if a gate was asked for and is not met."""
    summary: str
    """The outcome in one sentence."""
    read: str
    """How the predictions were read."""
    findings: tuple[Finding, ...]
    splits: dict[str, SplitScore]
    """Of the splits that have predictions."""
    by: tuple[Slice, ...]
    mistakes: tuple[Mistake, ...]
    """The worst first, and one for each group."""
    threshold: Threshold | None
    missing: int
    """Labelled images with no prediction."""
    unknown: int
    """Rows that match no image, or several."""
