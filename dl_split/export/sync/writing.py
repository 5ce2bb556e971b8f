"""Sharing out the files of an export among threads or workers."""

from collections.abc import Callable, Generator, Iterator
from itertools import chain, groupby, islice

from dl_split.core.threads import in_threads
from dl_split.export.ledger import TEXT
from dl_split.export.plan import Plan
from dl_split.export.sync.files import Order, Written, write_files, write_text
from dl_split.scan.batch import SHARED_PIXELS
from dl_split.scan.run import Run
from dl_split.scan.workers import LocalWorkers, abandoned_on_error

_MANY_FILES = 3000
"""From here on, workers save more time than they take to start. Threads mostly wait for the interpreter's lock."""
_LONG_TEXT = 2**18
_BATCH, _SLOW_BATCH = 256, 16


def written(run: Run, plan: Plan, paths: list[str], place: Callable[[str], str], drafts: str) -> Generator[Written]:
    """Write these files, and tell of each in turn."""
    jobs, root, files = run.options.jobs, str(plan.table.root), plan.files
    has_variants = any(item.variant for item in plan.items)
    size = _BATCH if len(paths) >= _MANY_FILES and not has_variants else min(_SLOW_BATCH, 1 + len(paths) // (4 * jobs))

    def is_large(path: str) -> bool:
        wanted = files[path]
        return plan.texts.size(wanted.text) > _LONG_TEXT if wanted.recipe == TEXT else wanted.pixels > SHARED_PIXELS

    def order(path: str) -> Order:
        recipe, sha256, source, _, text, variant, bits, _ = files[path]
        if recipe == TEXT:
            return place(path), recipe, sha256, plan.texts.read(text), None
        return place(path), recipe, sha256, f"{root}/{source}", variant and (variant, bits, drafts)

    def carried_out(some: Iterator[str]) -> Iterator[Written]:
        batches = iter(lambda: list(map(order, islice(some, size))), [])
        if has_variants or len(paths) >= _MANY_FILES:
            return chain.from_iterable(workers.spread(write_files, zip(batches)))
        return chain.from_iterable(in_threads(write_files, batches, jobs))

    with abandoned_on_error(LocalWorkers(run.processes, jobs)) as workers:
        for are_large, some in groupby(paths, is_large):
            if not are_large:
                yield from carried_out(some)
                continue
            for path in some:  # One at a time, so that memory does not grow with the number of workers.
                if files[path].recipe == TEXT:
                    yield write_text(place(path), plan.texts.pieces(files[path].text))
                else:
                    yield from carried_out(iter([path]))
