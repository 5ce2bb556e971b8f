"""`scan`: what the image folders hold, and how it is understood."""

from collections import Counter
from typing import Unpack

from dl_split.api.results import ScanResult
from dl_split.api.run import Folders, Run
from dl_split.api.subjects import Looked, grouping_of
from dl_split.checks.labelling import label_findings
from dl_split.checks.severities import as_configured
from dl_split.core.columns import Texts, explode
from dl_split.core.settings import ReadOptions
from dl_split.scan.cache import Cache, with_cache
from dl_split.sets.values import Values


def scan_images(images: Folders | None = None, **options: Unpack[ReadOptions]) -> ScanResult:
    """Read the images as `split` would, and write nothing but the cache."""
    run = Run.of(options)

    def work(cache: Cache) -> ScanResult:
        looked = Looked.at(run.folders(images), run, cache)
        subject = looked.subject(looked.existing().once_each())
        column = Values(subject.table.take(subject.readable)).column
        findings = (*looked.found.findings, *label_findings(subject.table, subject.links, subject.readable))
        return ScanResult(
            looked.found.read,
            grouping_of(subject.links, subject.group, subject.readable),
            count_values(column("label")),
            dict(Counter(column("format") + " " + column("mode") + ", " + column("bits") + "-bit").most_common()),
            dict(Counter(column("width") + " x " + column("height")).most_common()),
            as_configured(findings, run.config.check),
        )

    return with_cache(work)


def count_values(column: Texts) -> dict[str, int]:
    """How many rows have each value, in a column that may have several in a cell."""
    _, codes, names = explode(column)
    return {names[code]: number for code, number in sorted(Counter(codes.tolist()).items())}
