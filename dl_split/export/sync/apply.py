"""Making an export folder match a plan.

While that goes on, the export's folders lie in `__unfinished__`, where no trainer finds them. The ledger
names each file before it is written, so the next run can take up wherever this one stops.
"""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from itertools import count, repeat
from pathlib import Path

from dl_split.core.errors import DlSplitError, InputError, UnfinishedError
from dl_split.core.options import Progress
from dl_split.core.writing import sole_writer
from dl_split.export.ledger import FOLDER, SET_ASIDE, UNFINISHED, Entry, Row, is_export, write_ledger
from dl_split.export.plan import Plan
from dl_split.export.sync.changes import Changes, compare
from dl_split.export.sync.files import Written
from dl_split.export.sync.writing import written
from dl_split.scan.run import Run
from dl_split.scan.walk import EXPORT_MARKER

_DRAFTS = f"{EXPORT_MARKER}/drafts"


def sync(run: Run, plan: Plan) -> Changes:
    if os.path.lexists(plan.folder) and not is_export(plan.folder):
        compare(plan)  # Waiting for other runs leaves a trace, so a refusal has to come first.
    with sole_writer(plan.folder / EXPORT_MARKER):
        changes = compare(plan)
        if not changes.is_idle:
            try:
                _carry_out(run, plan, changes)
            except (OSError, DlSplitError) as error:
                if isinstance(error, DlSplitError):
                    cause, remedy = error.cause, error.remedy
                else:
                    cause = f"{error.filename or plan.folder}: {error.strerror}."
                    remedy = "Check the free space and the rights, then run the same command to resume."
                if not os.path.lexists(plan.folder / UNFINISHED):
                    raise InputError(cause, remedy) from None
                raise UnfinishedError(f"{cause} The export is unfinished.", remedy) from None
    return changes


def _carry_out(run: Run, plan: Plan, changes: Changes) -> None:
    export, workshop = plan.folder, plan.folder / UNFINISHED

    def place(path: str) -> str:
        return f"{export if path.startswith(EXPORT_MARKER) else workshop}/{path}"

    workshop.mkdir(exist_ok=True)
    for top in _files_first(export, changes.tops):
        (export / top).rename(workshop / top)
    _clear(export, changes, place)

    folders = dict.fromkeys(changes.folders, Entry("", FOLDER, ""))
    # A stale folder that others' files keep alive stays on the list, to be removed once it is empty.
    folders |= {path: Entry("", FOLDER, "") for path in changes.stale_folders if os.path.isdir(place(path))}

    def rows(results: Iterator[Written]) -> Iterator[Row]:
        yield from ((path, *entry) for path, entry in folders.items())
        for path, wanted in plan.files.items():
            kept = changes.kept.get(path)
            yield path, wanted.image, wanted.recipe, wanted.sha256, *(kept[3:] if kept else next(results))

    write_ledger(export, rows(repeat(("", ""))))
    for folder in changes.folders:
        Path(place(folder)).mkdir(exist_ok=True)
    shutil.rmtree(drafts := export / _DRAFTS, ignore_errors=True)
    drafts.mkdir()
    with closing(written(run, plan, changes.to_write, place, str(drafts))) as results:
        write_ledger(export, rows(_telling(results, len(changes.to_write), run.options.progress)))
        next(results, None)
    drafts.rmdir()

    for top in reversed(_files_first(workshop, set(os.listdir(workshop)))):
        (workshop / top).rename(export / top)
    workshop.rmdir()


def _files_first(folder: Path, names: set[str]) -> list[str]:
    """A file such as `data.yaml` is the first to go and the last to come back."""
    return sorted(names & set(os.listdir(folder)), key=lambda name: ((folder / name).is_dir(), name))


def _clear(export: Path, changes: Changes, place: Callable[[str], str]) -> None:
    for path in changes.to_remove:
        os.unlink(place(path))
    for path in (*changes.to_set_aside, *changes.last_copies.values()):
        free = next(file for number in count(1) if not os.path.lexists(file := export / SET_ASIDE / str(number) / path))
        free.parent.mkdir(parents=True, exist_ok=True)
        os.rename(place(path), free)
    for folder in changes.stale_folders:
        with suppress(OSError):
            os.rmdir(place(folder))


def _telling(results: Iterator[Written], total: int, progress: Progress) -> Iterator[Written]:
    for done, result in enumerate(results, 1):
        if done % 16 == 0 or done == total:
            progress("Writing", done, total)
        yield result
