"""A data set: the images under some folders as they are on disk now, with their labels, fields and companions."""

from dataclasses import dataclass

from dl_split.core.findings import Finding
from dl_split.core.settings import Settings
from dl_split.core.summaries import Understanding
from dl_split.core.table import ImageTable
from dl_split.dataset.decisions import Decisions
from dl_split.dataset.labels.reading import Reading
from dl_split.scan.pictures import Pictures
from dl_split.scan.walk import Listing


@dataclass(frozen=True, slots=True)
class Dataset:
    """An unreadable image has no hash, and its note says why."""

    listing: Listing
    settings: Settings
    table: ImageTable
    pictures: Pictures
    reading: Reading
    decisions: Decisions
    read: Understanding
    findings: tuple[Finding, ...]
