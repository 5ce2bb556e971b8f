"""Writing reports: those that a split folder keeps, and the page that `--html` names."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from dl_split.checks.assessment import Assessment, assess
from dl_split.checks.coverage.novelty import Against
from dl_split.checks.population import Population
from dl_split.checks.split_folder import manifest_findings, manifest_leaks
from dl_split.core.errors import UsageError
from dl_split.core.findings import Finding
from dl_split.core.settings import CheckSettings
from dl_split.core.writing import replace_file
from dl_split.manifest.split_folder import SplitFolder
from dl_split.manifest.store import read_current
from dl_split.report.html.page import to_html
from dl_split.report.json import to_json

_ABOUT_THIS_MACHINE = ("cache-unusable",)


def save_with_reports(
    folder: SplitFolder, known: Sequence[Finding], limits: CheckSettings, dry_run: bool
) -> Assessment:
    """Assess a split folder and write it. The same split gives the same bytes, on any day and in any place.

    `known` are the findings that only reading the images can give.
    """
    population = Population.of_split_folder(folder, limits)
    leaks = manifest_leaks(
        folder.manifest, "Train and val are locked, so this cannot be mended. Unlock, update and train again."
    )
    assessment = assess(population, (*leaks.findings, *known, *manifest_findings(folder)))
    if not dry_run:
        lasting = replace(
            assessment, findings=tuple(one for one in assessment.findings if one.code not in _ABOUT_THIS_MACHINE)
        )
        folder.save({"coverage.json": (to_json(lasting) + "\n").encode(), "report.html": to_html(population, lasting)})
    return assessment


def write_html(population: Population, assessment: Assessment, file: Path, against: Against | None = None) -> None:
    if file.is_dir() or (file.exists() and file.suffix.lower() not in (".html", ".htm")):
        raise UsageError(f"--html would replace {file}, which is no web page.", "Name a file such as report.html.")
    file.parent.mkdir(parents=True, exist_ok=True)
    replace_file(file, to_html(population, assessment, against))


def reported_codes(folder: Path) -> set[str]:
    """The codes of the findings in a split folder's last report."""
    return set(re.findall(r'"code": ?"([\w-]+)"', read_current(folder, "coverage.json").decode(errors="replace")))
