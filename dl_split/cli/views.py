"""How each result looks in a terminal."""

from collections.abc import Sequence
from functools import singledispatch

from dl_split.api import results
from dl_split.cli.summaries import change_lines, numbers, outcome, tally_lines, understanding_lines
from dl_split.cli.terminal import Cell, columns, finding_lines, paragraphs, styled, topic
from dl_split.core.phrases import count, nearby, some
from dl_split.groups.link import Link

_MOST_PAIRS = 100
_MOST_DIFFERENCES = 30


@singledispatch
def view(result: object) -> list[Cell]:
    raise TypeError(f"{type(result).__name__} has no view")


@view.register
def _split(result: results.SplitResult) -> list[Cell]:
    read = understanding_lines(result.read, result.grouping)
    if result.selection:
        read.append(topic("Options", "; ".join(f"{name} {value}" for name, value in result.selection.items())))
    if not result.drawn:
        read.append(topic("Update", numbers(result.changes) or "no image changed"))
    files = f"{nearby(result.folder)}: manifest.csv, train.csv, val.csv, test.csv, coverage.json, report.html"
    written = outcome(result.dry_run, "Files", files)
    return paragraphs(read, tally_lines(result.tally), finding_lines(result.findings), [written])


@view.register
def _scan(result: results.ScanResult) -> list[Cell]:
    kinds = {"Classes": result.classes, "Formats": result.formats, "Sizes": result.sizes}
    found = [
        topic(name, some([f"{key} ({n:,})" for key, n in counts.items()], 8))
        for name, counts in kinds.items()
        if counts
    ]
    return paragraphs([*understanding_lines(result.read, result.grouping), *found], finding_lines(result.findings))


@view.register
def _check(result: results.CheckResult) -> list[Cell]:
    leaks = [found for found in result.findings if found.code == "leak"]
    others = [found for found in result.findings if found.code != "leak"]
    verdict = topic(
        *(("Passed", result.summary, "bold green") if result.passed else ("Failed", result.summary, "bold red"))
    )
    pairs = link_lines(result.pairs[:_MOST_PAIRS])
    if len(result.pairs) > _MOST_PAIRS:
        pairs.append(styled(f"... and {len(result.pairs) - _MOST_PAIRS:,} more; --format json has them all.", "dim"))
    return paragraphs(pairs, tally_lines(result.tally), finding_lines(others), finding_lines(leaks), [verdict])


def link_lines(links: Sequence[Link]) -> list[Cell]:
    rows = [(link.first, link.second, link.kind, f"{link.strength:.3f}", link.transform) for link in links]
    return [*columns(("image", "linked to", "kind", "strength", "transform"), rows, numeric=[3], gap=2)] if rows else []


@view.register
def _edit(result: results.EditResult) -> list[Cell]:
    changed = [topic("Changed", count(len(result.changed), "image")), *change_lines(result.changed)]
    if result.came_along:
        changed += [topic("Also", f"{count(len(result.came_along), 'other image')} came along")]
        changed += change_lines(result.came_along, _MOST_DIFFERENCES)
    written = outcome(result.dry_run, "Files", nearby(result.folder))
    return paragraphs(changed, tally_lines(result.tally), finding_lines(result.findings), [written])


@view.register
def _lock(result: results.LockResult) -> list[Cell]:
    state = "stay in train and val" if result.locked else "may leave train and val again"
    text = f"{nearby(result.folder)}: {count(result.images, 'image')} {state}"
    return [outcome(result.dry_run, "Locked" if result.locked else "Unlocked", text)]


@view.register
def _diff(result: results.DiffResult) -> list[Cell]:
    parts: list[list[Cell]] = [
        [topic("Setting", f"{name}: {old} -> {new}") for name, (old, new) in result.settings.items()]
    ]
    for kind in ("moved", "added", "removed", "relabelled", "renamed", "changed"):
        changes = getattr(result, kind)
        if changes:
            parts.append(
                [
                    styled(f"{count(len(changes), 'image')} {kind}", "bold"),
                    *change_lines(changes, _MOST_DIFFERENCES),
                ]
            )
    return paragraphs(*parts) or ["No differences."]


@view.register
def _sets(result: results.SetsResult) -> list[Cell]:
    if any(one.images is not None for one in result.sets):
        rows = [
            (s.name, "-" if s.images is None else f"{s.images:,}", numbers(s.labels, 4), s.definition)
            for s in result.sets
        ]
        table = columns(("set", "images", "labels", "definition"), rows, numeric=[1])
    else:
        table = columns(("set", "definition"), [(one.name, one.definition) for one in result.sets])
    file = [outcome(result.dry_run, "File", nearby(result.file))] if result.file else []
    return paragraphs(table if result.sets else (), finding_lines(result.findings), file) or ["There are no sets."]


@view.register
def _init(result: results.InitResult) -> list[Cell]:
    written = outcome(result.dry_run, "Wrote", f"{nearby(result.file)}; run `dl-split split` to use it")
    return paragraphs(result.text.splitlines() if result.dry_run else (), [written])
