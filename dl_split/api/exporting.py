"""`export`: the splits in the layout that a trainer expects."""

from collections import Counter
from collections.abc import Iterator
from typing import Unpack

from dl_split.api.export_planning import plan_export
from dl_split.api.export_results import ExportedSplit, ExportResult
from dl_split.api.export_sources import refuse_unsafe_folder
from dl_split.api.opening import Opened
from dl_split.api.run import Run
from dl_split.checks.severities import as_configured
from dl_split.core.errors import UsageError, suggest
from dl_split.core.findings import Finding, finding
from dl_split.core.paths import PathLike, absolute
from dl_split.core.phrases import count, some
from dl_split.core.settings import RunOptions
from dl_split.core.splits import SPLITS
from dl_split.export.comparing import Changes, compare
from dl_split.export.items import Extras
from dl_split.export.ledger import ledger_bytes
from dl_split.export.options import FILE_MODES, Augmentation, FileMode, Flip, Format
from dl_split.export.plan import Plan
from dl_split.export.syncing import SET_ASIDE, sync
from dl_split.export.variants import validated
from dl_split.scan.cache import Cache, with_cache
from dl_split.scan.walk import EXPORT_MARKER


def export_split(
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
    **options: Unpack[RunOptions],
) -> ExportResult:
    """Make the folder `out` hold the splits in a layout: by default the annotations' own, or `folders`.

    Only what changed is written, and only files that an earlier export wrote are removed. `oversample`
    and `augment` add to train alone; `flip` to `noise` say how far a variant may differ from its image.
    """
    run, folder = Run.of(options), absolute(out)
    limits = _limits(augment, (flip, rotate, shrink, brightness, contrast, noise))
    if files not in FILE_MODES:
        raise UsageError(f"--files {files} is unknown.", suggest(files, FILE_MODES))
    if layout == "lists" and (augment or files != "copy"):
        raise UsageError(
            f"--as lists writes no images, so --{'augment' if augment else 'files'} cannot apply.",
            "Choose another layout.",
        )

    def prepare(cache: Cache) -> tuple[Plan, str]:
        opened = Opened.at(splits, run, cache)
        refuse_unsafe_folder(folder, opened.manifest.record, opened.snapshot.folder)
        extras = Extras(oversample, augment, limits, opened.manifest.record.settings.seed if seed is None else seed)
        return plan_export(opened, folder, layout, fold, files, extras)

    if lock:
        _lock(splits, options, dry_run=True)  # What would refuse the lock refuses the export.
    plan, chosen = with_cache(prepare)
    changes = compare(plan, ledger_bytes(folder)) if dry_run else sync(plan, run.jobs, run.progress)
    if lock:
        _lock(splits, options, dry_run)
    findings = as_configured((*plan.findings, *_change_findings(changes)), run.config.check)
    return ExportResult(
        folder, chosen, _sizes(plan), tuple(plan.classes), *_file_counts(plan, changes), lock, findings, dry_run
    )


def _limits(variants: int, given: tuple[object, ...]) -> Augmentation:
    named = {name: value for name, value in zip(Augmentation._fields, given, strict=True) if value is not None}
    if variants < 0:
        raise UsageError(f"--augment {variants} is negative.", "Give the number of variants of each image.")
    if named and not variants:
        raise UsageError(f"--{next(iter(named))} shapes variants, and none were asked for.", "Add --augment N.")
    return validated(Augmentation(**named))  # type: ignore[arg-type]


def _lock(splits: PathLike, options: RunOptions, dry_run: bool) -> None:
    from dl_split.api.editing import lock

    lock(splits, dry_run=dry_run, **options)


def _change_findings(changes: Changes) -> Iterator[Finding]:
    if paths := changes.to_set_aside:
        message = f"{count(len(paths), 'exported file')} had been changed: {some(paths)}."
        yield finding("export-file-kept", message, f"The changed versions go to {SET_ASIDE}.", paths)
    if paths := changes.foreign:
        message = f"A trainer would also read what dl-split did not write: {some(paths)}."
        yield finding("export-foreign", message, "It was left alone. Move it out of the splits' folders.", paths)


def _sizes(plan: Plan) -> tuple[ExportedSplit, ...]:
    kinds = Counter((item.split, 2 if item.variant else bool(item.suffix)) for item in plan.items)
    return tuple(ExportedSplit(SPLITS[split], *(kinds[split, kind] for kind in range(3))) for split in plan.splits)


def _file_counts(plan: Plan, changes: Changes) -> tuple[int, int, int]:
    """Written, unchanged and removed, leaving out the export's own records."""
    removed = [path for path in (*changes.to_remove, *changes.to_set_aside) if path not in plan.files]
    written, unchanged = (
        sum(not path.startswith(EXPORT_MARKER) for path in paths) for paths in (changes.to_write, changes.kept)
    )
    return written, unchanged, len(removed)
