"""Changing `sets.yaml`. Each change alters the definitions in place, and returns the sets that it touched."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from dl_split.core.errors import UsageError
from dl_split.core.paths import PathLike, PathMatcher, absolute, relative
from dl_split.core.phrases import count, some
from dl_split.core.summaries import SetSummary
from dl_split.core.writing import replace_file, sole_writer
from dl_split.dataset.values import Values
from dl_split.sets.definitions import SetDefinition, read_sets, sets_text
from dl_split.sets.listing import count_rows
from dl_split.sets.parser import quoted
from dl_split.sets.references import named_sets, refuse_cycles, spelled_set

Definitions = dict[str, SetDefinition]
_MOST_BUILT_SETS = 1000


def rewrite(file: Path, change: Callable[[Definitions], list[str]], dry_run: bool) -> tuple[SetSummary, ...]:
    def changed() -> tuple[Definitions, list[str]]:
        definitions = read_sets(file).definitions if file.exists() else {}
        names = change(definitions)
        refuse_cycles(definitions)
        return definitions, names

    definitions, names = changed()
    if not dry_run:
        with sole_writer(file.parent, is_ours=False):
            definitions, names = changed()  # Again, in case another run has written the file meanwhile.
            replace_file(file, sets_text(definitions).encode())
    return tuple(SetSummary(name, str(definitions[name])) for name in names)


def add(name: str, paths: Sequence[PathLike], where: str, file: Path, definitions: Definitions) -> list[str]:
    if not name.strip() or not (paths or where):
        raise UsageError("A set needs a name, and images.", "Give paths, - to read them from stdin, or --where.")
    old = definitions.get(name, SetDefinition())
    added = {_as_stored(path, file) for path in paths}
    without = tuple(path for path in old.without if not any(_same(path, one) for one in added))
    definitions[name] = SetDefinition(where or old.where, tuple(sorted({*old.paths, *added})), without)
    for token in named_sets(where):
        spelled_set(token.value, definitions)
    return [name]


def remove(name: str, definitions: Definitions) -> list[str]:
    known = spelled_set(name, definitions)
    if users := [
        user for user, one in definitions.items() if known in (token.value for token in named_sets(one.where))
    ]:
        raise UsageError(f"The set '{known}' is used by {some(users)}.", "Change or remove those first.")
    del definitions[known]
    return []


def take_out(name: str, paths: Sequence[PathLike], file: Path, definitions: Definitions) -> list[str]:
    known = spelled_set(name, definitions)
    old, removed = definitions[known], [_as_stored(path, file) for path in paths]
    matcher = PathMatcher(file.parent, old.paths)
    listed = [matcher.find(path) for path in removed]
    for path, rows in zip(removed, listed, strict=True):
        if len(rows) > 1 or not (rows or old.where):
            raise UsageError(f"{path} is no one image of the set '{known}'.", f"Spell it as {file} does.")
    gone = {old.paths[rows[0]] for rows in listed if rows}
    without = tuple(sorted({*old.without, *removed})) if old.where else ()
    definitions[known] = SetDefinition(old.where, tuple(path for path in old.paths if path not in gone), without)
    return [known]


def rename(old: str, new: str, definitions: Definitions) -> list[str]:
    known = spelled_set(old, definitions)
    if new in definitions or not new.strip():
        raise UsageError(f"The name '{new}' is not free.", "Choose another name.")
    definitions[new] = definitions.pop(known)
    for name, definition in definitions.items():
        where = definition.where
        for token in reversed(named_sets(where)):
            if token.value == known:
                where = where[: token.at] + quoted(new) + where[token.end :]
        definitions[name] = replace(definition, where=where)
    return [new]


def add_all(new: Definitions, definitions: Definitions) -> list[str]:
    if taken := [name for name, one in new.items() if definitions.get(name, one).where != one.where]:
        raise UsageError(f"Other sets are already called {some(taken)}.", "Rename or remove them first.")
    definitions.update(new | definitions)
    return list(new)


def sets_by_value(values: Values, by: list[str]) -> Definitions:
    """One set for each combination of values that the columns `by` have."""
    names = [values.checked(name, "--by") for name in by]
    found = [cells for cells in count_rows(values, slice(None), names) if all(cells)]
    if not names or not 0 < len(found) <= _MOST_BUILT_SETS:
        raise UsageError(
            f"--by {','.join(names)} would make {count(len(found), 'set')}.",
            f"Name a field that has 1 to {_MOST_BUILT_SETS:,} values, such as the line or the date.",
        )
    return {
        " ".join(cells): SetDefinition(" and ".join(f"{n} = {quoted(v)}" for n, v in zip(names, cells, strict=True)))
        for cells in found
    }


def _as_stored(path: PathLike, file: Path) -> str:
    """A file on disk as seen from the sets file; any other path is taken to be spelled as in the manifest."""
    if os.path.isdir(path):
        raise UsageError(f"{path} is a folder.", f"Select its images with --where \"path glob '{Path(path).name}/*'\".")
    return relative(absolute(path), file.parent) if os.path.isfile(path) else os.fspath(path).replace("\\", "/")


def _same(one: str, other: str) -> bool:
    return f"/{one}".endswith(f"/{other}") or f"/{other}".endswith(f"/{one}")
