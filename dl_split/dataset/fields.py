"""The fields that a pattern reads from paths."""

import numpy as np

from dl_split.core.columns import Texts, texts
from dl_split.core.errors import UsageError
from dl_split.core.findings import Finding, finding
from dl_split.core.phrases import count, some
from dl_split.dataset.patterns import Pattern, match_path, read_part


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
