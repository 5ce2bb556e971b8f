"""What a source of labels yields."""

from dataclasses import dataclass, field

from dl_split.core.columns import Texts
from dl_split.core.findings import Finding
from dl_split.dataset.decisions import FolderChoice
from dl_split.dataset.offers import Offer


@dataclass(frozen=True, slots=True)
class Labels:
    """One label for each image, and whatever else the source knows."""

    source: str
    """The value of `--labels` that reads the same way again."""
    how: str
    """For the summary: `verdict words in file names`."""
    label: Texts
    fields: dict[str, Texts] = field(default_factory=dict)
    findings: tuple[Finding, ...] = ()
    companions: tuple[str, ...] = ()
    """The files that the labels came from."""
    class_folders: frozenset[str] = frozenset()
    folder_choice: FolderChoice | None = None
    instances: Texts | None = None
    annotation: Texts | None = None
    rows_of_file: dict[str, list[int]] = field(default_factory=dict)
    """For each file that annotates many images, the images that it lists."""
    columns: tuple[str, ...] = ()
    """Of the tables."""
    separator: str = ""
    """Between several labels in a cell of theirs."""
    offers: tuple[Offer, ...] = ()
