"""Making an export folder match a plan.

While that goes on, the export's folders lie in `__unfinished__`, where no trainer finds them. The ledger
names each file before it is written, so the next run can take up wherever this one stops.
"""

import os
import shutil
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from itertools import count
from pathlib import Path

from dl_split.core.errors import DlSplitError, InputError, UnfinishedError
from dl_split.core.options import Progress
from dl_split.core.writing import sole_writer
from dl_split.export.ledger import FOLDER, SET_ASIDE, UNFINISHED, Entry, Ledger, is_export, ledger_bytes, write_ledger
from dl_split.export.plan import Plan
from dl_split.export.sync.changes import Changes, compare
from dl_split.export.sync.files import FileWriter
from dl_split.scan.processes import Processes
from dl_split.scan.walk import EXPORT_MARKER
from dl_split.scan.workers import LocalWorkers

_DRAFTS = f"{EXPORT_MARKER}/drafts"
_MOST_IN_A_BATCH = 256


def sync(plan: Plan, jobs: int, progress: Progress) -> Changes:
    if not is_export(plan.folder):
        compare(plan, b"")  # Waiting for other runs leaves a trace, so a refusal has to come first.
    with sole_writer(plan.folder / EXPORT_MARKER):
        changes = compare(plan, ledger_bytes(plan.folder))
        if not changes.is_idle:
            try:
                _carry_out(plan, changes, jobs, progress)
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


def _carry_out(plan: Plan, changes: Changes, jobs: int, progress: Progress) -> None:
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
    planned = {path: Entry(wanted.image, wanted.recipe, wanted.sha256) for path, wanted in plan.files.items()}
    ledger = folders | planned | changes.kept
    write_ledger(export, ledger)
    for folder in changes.folders:
        Path(place(folder)).mkdir(exist_ok=True)
    write_ledger(export, ledger | _write(plan, changes.to_write, place, jobs, progress))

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


def _write(plan: Plan, paths: list[str], place: Callable[[str], str], jobs: int, progress: Progress) -> Ledger:
    """Threads suffice, since files and hashes are handled outside the interpreter's lock, and pixels by workers."""
    drafts, stop = plan.folder / _DRAFTS, threading.Event()
    shutil.rmtree(drafts, ignore_errors=True)
    drafts.mkdir()
    writer = FileWriter(str(plan.table.root), str(drafts), LocalWorkers(Processes(), jobs))

    def write_batch(batch: list[str]) -> Ledger:
        return {path: writer.write(place(path), plan.files[path]) for path in batch if not stop.is_set()}

    size = min(_MOST_IN_A_BATCH, 1 + len(paths) // (8 * jobs))
    written: Ledger = {}
    with ThreadPoolExecutor(jobs) as pool:
        try:
            batches = [pool.submit(write_batch, paths[start : start + size]) for start in range(0, len(paths), size)]
            for batch in as_completed(batches):
                written |= batch.result()
                progress("Writing", len(written), len(paths))
        finally:
            stop.set()
    drafts.rmdir()
    return written
