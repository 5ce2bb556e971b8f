"""Which of the tables, and which of their columns, give the labels."""

from dataclasses import replace

from dl_split.core.columns import blank
from dl_split.core.errors import UsageError, suggest
from dl_split.core.paths import stem
from dl_split.core.phrases import some
from dl_split.core.settings import LABEL_SOURCES
from dl_split.dataset.evidence import Evidence
from dl_split.dataset.labels.columns import LABEL_NAMES, label_columns, read_columns_of
from dl_split.dataset.labels.model import Labels
from dl_split.dataset.offers import Offer


def read_tables(evidence: Evidence) -> Labels | None:
    settings, decisions, tables = evidence.settings, evidence.decisions, evidence.tables.joined
    # A table that was named as the source, or is called `labels`, speaks alone.
    alone = [table for table in tables[:1] if settings.labels not in LABEL_SOURCES] or [
        table for table in tables if table.is_named and stem(table.file.name).casefold() == "labels"
    ][:1]
    tables = tables if settings.label_column and settings.labels in LABEL_SOURCES else alone or tables
    known = list(dict.fromkeys(name for table in tables for name in table.columns))
    for name in settings.label_column:
        if name not in known:
            raise UsageError(
                f"--label-column names '{name}', which no table has.", f"{suggest(name, known)} --table adds a table."
            )
    source = str(tables[0].file) if alone and tables == alone else "tables"
    if settings.columns and alone and not settings.label_column and not LABEL_NAMES & set(known):
        return Labels(source, f"the table {tables[0].file.name} (fields only)", blank(len(evidence.paths)))
    recorded = decisions.label_columns if set(decisions.label_columns) & set(known) else ()
    found = [] if settings.label_column or recorded else label_columns(tables, decisions.reader == 1)
    if not (names := settings.label_column or recorded or (found[0].names if found else ())):
        return (
            Labels(source, f"the table {tables[0].file.name} (fields only)", blank(len(evidence.paths)))
            if alone and known
            else None
        )
    separator = "" if decisions.reader == 1 else decisions.label_separator or None
    offers = (
        Offer(
            {"label_column": one.names},
            f"the labels are in the {'columns' if one.names[1:] else 'column'} {some(one.names)}",
            not found[0].is_plain,
        )
        for one in found[1:]
    )
    return replace(read_columns_of(tables, names, separator, evidence.paths), source=source, offers=tuple(offers))
