"""How the result of `export` looks in a terminal."""

from dl_split.api.export_results import ExportedSplit, ExportResult
from dl_split.cli.summaries import numbers, outcome
from dl_split.cli.terminal import Cell, finding_lines, paragraphs, topic
from dl_split.cli.views import view
from dl_split.core.phrases import count, nearby, some


@view.register
def _export(result: ExportResult) -> list[Cell]:
    lines = [topic(split.name, _contents(split)) for split in result.splits]
    if result.classes:
        lines.append(topic("Classes", some(result.classes, 8)))
    files = {"written": result.written, "unchanged": result.unchanged, "removed": result.removed}
    if result.dry_run:
        files = {"to write": result.written, "unchanged": result.unchanged, "to remove": result.removed}
    ending = [topic("Files", numbers({name: number for name, number in files.items() if number}))]
    ending.append(outcome(result.dry_run, "Export", f"{nearby(result.folder)}, as {result.layout}"))
    if result.locked and not result.dry_run:
        ending.append(topic("Locked", "no image can leave train or val"))
    return paragraphs(lines, finding_lines(result.findings), ending)


def _contents(split: ExportedSplit) -> str:
    kinds = {"image": split.images, "repeat": split.repeats, "variant": split.variants}
    return ", ".join(count(number, kind) for kind, number in kinds.items() if number)
