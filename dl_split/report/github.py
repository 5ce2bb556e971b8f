"""Findings as GitHub Actions workflow commands."""

from collections.abc import Sequence
from pathlib import Path

from dl_split.core.findings import Finding
from dl_split.core.paths import absolute
from dl_split.core.phrases import nearby, printable

_LEVELS = {"error": "error", "warning": "warning", "info": "notice"}


def to_github(findings: Sequence[Finding], root: Path) -> str:
    """One annotation for each finding, on its first image."""
    lines = []
    for found in findings:
        file = [f"file={_property(Path(nearby(absolute(root / path))).as_posix())}" for path in found.paths[:1]]
        properties = ",".join([*file, f"title={_property(f'dl-split {found.code}')}"])
        lines.append(f"::{_LEVELS[found.severity]} {properties}::{_data(f'{found.message} {found.remedy}')}")
    return "\n".join(lines)


def _data(text: str) -> str:
    return printable(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")).replace("##[", "# #[")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
