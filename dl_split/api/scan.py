"""`scan`: what the image folders hold, and how it is understood."""

from collections import Counter
from dataclasses import dataclass
from typing import Unpack

from dl_split.api.command import command
from dl_split.checks.labelling import label_findings
from dl_split.core.columns import count_values
from dl_split.core.findings import Finding, as_configured
from dl_split.core.keywords import ReadOptions
from dl_split.core.options import Folders
from dl_split.core.summaries import Grouping, Reading, Understanding
from dl_split.dataset.offers import as_readings, doubt_findings, unclear_finding
from dl_split.dataset.read import read_despite_labels
from dl_split.dataset.values import Values
from dl_split.groups.search import group_images, linked
from dl_split.scan.run import Run
from dl_split.sets.definitions import current_sets
from dl_split.sets.selector import sets_for


@dataclass(frozen=True, slots=True)
class ScanResult:
    read: Understanding
    grouping: Grouping
    classes: dict[str, int]
    formats: dict[str, int]
    sizes: dict[str, int]
    findings: tuple[Finding, ...]
    readings: tuple[Reading, ...] = ()
    """Other plausible ways to read these images, the best first."""


@command
def scan_images(run: Run, images: Folders | None = None, **options: Unpack[ReadOptions]) -> ScanResult:
    """Read the images as `split` would, and write nothing but the cache.

    >>> dl_split.scan_images("images").classes
    {'dent': 20, 'rust': 20}
    """
    run.options.refuse_idle_root(folders := run.options.folders(images))
    dataset, unclear = read_despite_labels(run, folders)
    dataset, similar = linked(dataset)
    offers = dataset.offers()
    doubts = (unclear_finding(unclear),) if unclear else doubt_findings(offers)
    dataset, links = group_images(dataset, sets_for(dataset, current_sets(run.options)), similar)
    table, readable = dataset.table, dataset.pictures.readable
    column = Values(table.take(readable)).column
    return ScanResult(
        dataset.read,
        links.grouping(readable),
        count_values(column("label")),
        dict(Counter(column("format") + " " + column("mode") + ", " + column("bits") + "-bit").most_common()),
        dict(Counter(column("width") + " x " + column("height")).most_common()),
        as_configured((*doubts, *dataset.findings, *label_findings(table, links, readable)), run.options.config.check),
        unclear.readings if unclear else as_readings(offers, run.options.given),
    )
