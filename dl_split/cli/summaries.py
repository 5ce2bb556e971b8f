"""What several commands say about a data set."""

from collections.abc import Mapping, Sequence

import dl_split
from dl_split.cli.terminal import columns, finding_lines, styled, topic
from dl_split.core.phrases import count, nearby, some
from dl_split.core.splits import SPLITS
from dl_split.core.summaries import Change, Count, Grouping, Link, Tally, Understanding
from dl_split.report.tables import Table, link_table

_MOST_CLASSES = 12
_MOST_CHANGES = 10
MOST_DIFFERENCES = 30
_MOST_ROWS = 30


def numbers(counts: Mapping[str, int], limit: int = 8) -> str:
    return some([f"{number:,} {name}" for name, number in counts.items()], limit)


def understanding_lines(read: Understanding, grouping: Grouping) -> list[str]:
    companions = [count(number, kind) for kind, number in read.companions.items()]
    linked = (
        f"; images linked by {some([f'{kind}: {n:,}' for kind, n in grouping.linked.items()])}"
        if grouping.linked
        else ""
    )
    lines = {
        "Images": f"{read.images:,} in {nearby(read.root)}"
        + (f", with {' and '.join(companions)}" if companions else ""),
        "Skipped": numbers(read.skipped),
        "Labels": f"{read.labels}; --labels picks another source",
        "Masks": read.masks,
        "Tables": f"{some(read.tables)}; --table names others, or none" if read.tables else "",
        "Encoding": read.encoding
        and f"{read.encoding}, guessed for the files that are not Unicode; --encoding names another",
        "Fields": ", ".join(name for name in read.fields if name != "object"),
        "Objects": read.objects or "no id found; if several images show one part, give it with --pattern",
        "Groups": f"{grouping.groups:,}, the largest of {count(grouping.largest, 'image')}{linked}",
    }
    return [topic(name, text) for name, text in lines.items() if text]


def tally_lines(tally: Tally) -> list[str]:
    """Images, their share of the class, and groups, for each class and split."""
    classes = sorted(tally.classes, key=lambda row: -sum(row.images))
    shown = (
        sorted(classes[:_MOST_CLASSES], key=lambda row: row.name) if len(classes) > _MOST_CLASSES + 1 else tally.classes
    )
    rows = [_count_cells(row) for row in shown]
    if hidden := len(classes) - len(shown):
        rows.append([styled(f"({hidden:,} smaller classes)", "dim"), *[""] * 9])
    rows.append(_count_cells(tally.total, "bold"))
    if target := tally.total.target:
        total = sum(tally.total.images)
        rows.append(
            [
                styled(cell, "dim")
                for cell in ("target", *(c for n in target for c in (f"{n:,.0f}", _share(n, total), "")))
            ]
        )
    rows += [_count_cells(row, with_shares=False) for row in tally.uncounted]
    rows += [_count_cells(tally.listed, "bold", with_shares=False)] if tally.listed else []
    header = [
        "",
        *(cell for name in SPLITS for cell in (styled(f"  {name}", "bold"), "", styled("groups", "dim"))),
    ]
    lines: list[str] = [*columns(header, rows, numeric=range(1, 10), gap=1)]
    return lines + ([topic("Excluded", numbers(tally.excluded))] if tally.excluded else [])


def _count_cells(row: Count, style: str = "", with_shares: bool = True) -> list[str]:
    cells: list[str] = [styled(row.name, style)]
    for images, groups in zip(row.images, row.groups, strict=True):
        share = _share(images, sum(row.images)) if with_shares else ""
        cells += [styled(f"  {images:,}", style), styled(share, style), styled(f"{groups:,}", "dim")]
    return cells


def _share(part: float, whole: int) -> str:
    return f"{part / whole:6.1%}" if whole else ""


def change_lines(changes: Sequence[Change], limit: int = _MOST_CHANGES) -> list[str]:
    rows = [(f"  {change.path}", f"{change.before or '-'} -> {change.after or '-'}") for change in changes[:limit]]
    return [*columns((), rows), *more_lines(len(changes) - limit)]


def more_lines(hidden: int) -> list[str]:
    return [styled(f"  ... and {hidden:,} more; --format json has them all", "dim")] if hidden > 0 else []


def outcome(dry_run: bool, done: str, text: str) -> str:
    return topic("Dry run", "nothing was written") if dry_run else topic(done, text)


def link_lines(links: Sequence[Link]) -> list[str]:
    table = link_table("", links)
    return columns([name.lower() for name in table.header], table.rows, table.numeric, gap=2) if links else []


def table_lines(table: Table) -> list[str]:
    table = table.first(_MOST_ROWS)
    note = [styled(table.note, "dim")] if table.note else []
    return [styled(table.title, "bold underline"), *columns(table.header, table.rows, table.numeric, gap=2), *note]


def edit_lines(result: dl_split.EditResult) -> list[str]:
    """What an edit changed, and the findings that are new with it."""
    lines = [topic("Changed", count(len(result.changed), "image")), *change_lines(result.changed)]
    if result.came_along:
        lines += [topic("Also", f"{count(len(result.came_along), 'image')} changed split")]
        lines += change_lines(result.came_along, MOST_DIFFERENCES)
    if tally := result.tally:
        lines.append(topic("Sizes", numbers(dict(zip(SPLITS, (tally.listed or tally.total).images, strict=True)))))
    files = [*([result.folder] if result.tally else []), *filter(None, [result.corrections])]
    fresh = [found for found in result.findings if found.code in result.fresh or found.severity == "error"]
    return [*lines, *finding_lines(fresh), outcome(result.dry_run, "Files", ", ".join(map(nearby, files)))]
