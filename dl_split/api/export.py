"""`export`: the splits in the layout that a trainer expects."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

from dl_split.api.command import command
from dl_split.core.findings import Finding, as_configured
from dl_split.core.keywords import CorrectedOptions
from dl_split.core.paths import PathLike, absolute
from dl_split.core.splits import SPLITS
from dl_split.export.augment.variants import augmentation_of
from dl_split.export.options import FileMode, Flip, Format
from dl_split.export.plan import Extras
from dl_split.export.planner import plan_export
from dl_split.export.sync.apply import sync
from dl_split.export.sync.changes import change_warnings, compare, file_counts
from dl_split.manifest.split_folder import SplitFolder
from dl_split.manifest.store import refuse_unwritable
from dl_split.scan.run import Run


@dataclass(frozen=True, slots=True)
class ExportedSplit:
    name: str
    images: int
    repeats: int
    variants: int


@dataclass(frozen=True, slots=True)
class ExportResult:
    folder: Path
    layout: str
    splits: tuple[ExportedSplit, ...]
    classes: tuple[str, ...]
    """In the order of their indices."""
    written: int
    """This and the next two count files, of every kind."""
    unchanged: int
    removed: int
    locked: bool
    """Whether this run locked the split folder."""
    findings: tuple[Finding, ...]
    dry_run: bool = False


@command
def export_split(
    run: Run,
    splits: PathLike,
    out: PathLike,
    layout: Format | None = None,
    *,
    fold: int | None = None,
    files: FileMode = "copy",
    lock: bool = False,
    oversample: bool = False,
    augment: int = 0,
    flip: Flip | None = None,
    rotate: float | None = None,
    shrink: float | None = None,
    brightness: float | None = None,
    contrast: float | None = None,
    noise: float | None = None,
    seed: int | None = None,
    dry_run: bool = False,
    **options: Unpack[CorrectedOptions],
) -> ExportResult:
    """Make the folder `out` hold the splits in a layout: by default the annotations' own, or `folders`.

    Only what changed is written, and only files that an earlier export wrote are removed. `oversample`
    and `augment` add to train alone; `flip` to `noise` say how far a variant may differ from its image.

    >>> dl_split.export_split("splits", "dataset").classes
    ('dent', 'rust')
    """
    limits = augmentation_of(augment, (flip, rotate, shrink, brightness, contrast, noise))
    folder, out = SplitFolder.open(run, splits), absolute(out)
    if lock:
        folder.lock(dry_run=True)  # What would refuse the lock refuses the export.
    if lock and not dry_run:
        refuse_unwritable(folder.path)
    extras = Extras(oversample, augment, limits, folder.manifest.settings.seed if seed is None else seed)
    plan, chosen = plan_export(folder, out, layout, fold, files, extras)
    changes = compare(plan) if dry_run else sync(run, plan)
    if lock:
        folder.lock(dry_run)
    kinds = Counter((item.split, 2 if item.variant else bool(item.suffix)) for item in plan.items)
    sizes = tuple(ExportedSplit(SPLITS[split], *(kinds[split, kind] for kind in range(3))) for split in plan.splits)
    findings = as_configured((*plan.findings, *change_warnings(changes)), run.options.config.check)
    return ExportResult(out, chosen, sizes, tuple(plan.classes), *file_counts(plan, changes), lock, findings, dry_run)
