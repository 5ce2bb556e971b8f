"""The fields of images: those that a pattern reads from their paths, and their object ids."""

from collections import Counter
from dataclasses import replace

import numpy as np

from dl_split.core.columns import Texts, texts
from dl_split.core.errors import UsageError
from dl_split.core.findings import Finding, finding
from dl_split.core.phrases import count, some
from dl_split.core.settings import Settings
from dl_split.core.table import STATE_COLUMNS, ImageTable
from dl_split.dataset.labels.verdicts import words_of
from dl_split.dataset.object_ids import combined_ids, guess_depth, guessed_ids, roboflow_sources
from dl_split.dataset.patterns import Pattern, match_path, read_part
from dl_split.dataset.values import VALUES, Values


def read_fields(pattern: Pattern, paths: Texts) -> tuple[dict[str, Texts], list[Finding]]:
    """A column for each field. A path that the pattern does not match has empty fields."""
    names = list(pattern.regex.groupindex)
    columns: dict[str, list[str]] = {name: [] for name in names}
    matched = np.zeros(len(paths), bool)
    for row, path in enumerate(paths.tolist()):
        values = match_path(pattern, path)
        matched[row] = bool(values)
        for name in names:
            columns[name].append(values.get(name, ""))
    if not matched.any():
        tried = [read_part(pattern, path) for path in paths[:4]]
        raise UsageError(
            f"{pattern.option} matches none of the {count(len(paths), 'path')}.",
            f"It is tried on text such as: {', '.join(tried)}. The extension is not part of it.",
        )
    findings = []
    if not matched.all():
        missed = paths[~matched].tolist()
        findings.append(
            finding(
                "pattern-unmatched",
                f"{pattern.option} does not match {count(len(missed), 'path')}, such as {some(missed, 1)}.",
                "Their fields are empty. Widen the pattern, or rename the files.",
                missed,
            )
        )
    return {name: texts(values) for name, values in columns.items()}, findings


def free_name(field: str) -> str:
    """A field cannot take the name of one of dl-split's own columns."""
    name = "object" if field.casefold() == "object" else field
    return f"{name}_field" if name.casefold() in (*VALUES, *STATE_COLUMNS) else name


def with_object_ids(table: ImageTable, settings: Settings, depth: int) -> tuple[ImageTable, int, str]:
    """The table with its `object` field, how deep a guess reads the names, and how the ids were found."""
    named = [name for name in settings.object if name.casefold() != "none"]
    if named:
        values = Values(table)
        columns = [values.column(values.before_draw(_field_or_value(name, table), "--object")) for name in named]
        ids, depth, how = combined_ids(columns), 0, f"from {', '.join(named)}"
    elif "object" in table.fields:
        return table, 0, "from the object field"
    elif not settings.object and (depth := depth or guess_depth(table.path, table.label, words_of(settings))):
        ids = guessed_ids(table.path, depth)
        example = Counter(filter(None, ids[:5000].tolist())).most_common(1)
        how = f"guessed from names{''.join(f', such as {name}' for name, _ in example)}; --object none turns this off"
    elif (ids := roboflow_sources(table.path)).any():
        depth, how = 0, "the names before Roboflow's .rf."
    else:
        return table, 0, ""
    return replace(table, fields=table.fields | {"object": ids}), depth, how


def _field_or_value(name: str, table: ImageTable) -> str:
    return free_name(name) if free_name(name) in table.fields else name
