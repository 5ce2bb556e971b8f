"""`sets`: the commands that own `sets.yaml`."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from dl_split.api.listing import Names, count_rows, names_in, view
from dl_split.api.results import SetsResult, SetSummary
from dl_split.api.run import Folders, Run
from dl_split.api.scanning import count_values
from dl_split.core.errors import UsageError
from dl_split.core.paths import PathLike, PathMatcher, absolute, relative
from dl_split.core.phrases import count, some
from dl_split.core.settings import ReadOptions, RunOptions
from dl_split.core.writing import replace_file, sole_writer
from dl_split.manifest.store import is_split_folder
from dl_split.scan.cache import Cache, with_cache
from dl_split.sets.definitions import SetDefinition, read_sets, sets_text
from dl_split.sets.parser import quoted
from dl_split.sets.references import named_sets, refuse_cycles, spelled_set
from dl_split.sets.selector import Selector

Definitions = dict[str, SetDefinition]

_MOST_BUILT_SETS = 1000


def add_set(
    name: str,
    paths: Sequence[PathLike] = (),
    *,
    where: str = "",
    dry_run: bool = False,
    **options: Unpack[RunOptions],
) -> SetsResult:
    """Define a set by a filter, or add images to it one by one. A new filter replaces the old."""
    if not name.strip() or not (paths or where):
        raise UsageError("A set needs a name, and images.", "Give paths, - to read them from stdin, or --where.")

    def change(definitions: Definitions, file: Path) -> list[str]:
        old = definitions.get(name, SetDefinition())
        added = {_as_stored(path, file) for path in paths}
        without = tuple(path for path in old.without if not any(_same(path, one) for one in added))
        definitions[name] = SetDefinition(where or old.where, tuple(sorted({*old.paths, *added})), without)
        for token in named_sets(where):
            spelled_set(token.value, definitions)
        return [name]

    return _rewrite(Run.of(options), change, dry_run)


def remove_set(
    name: str, paths: Sequence[PathLike] = (), *, dry_run: bool = False, **options: Unpack[RunOptions]
) -> SetsResult:
    """Take these images out of a set or, with no paths, remove the set."""

    def change(definitions: Definitions, file: Path) -> list[str]:
        known = spelled_set(name, definitions)
        old = definitions[known]
        if not paths:
            if users := [
                user
                for user, definition in definitions.items()
                if any(token.value == known for token in named_sets(definition.where))
            ]:
                raise UsageError(f"The set '{known}' is used by {some(users)}.", "Change or remove those first.")
            del definitions[known]
            return []
        removed = [_as_stored(path, file) for path in paths]
        matcher = PathMatcher(file.parent, old.paths)
        listed = [matcher.find(path) for path in removed]
        for path, rows in zip(removed, listed, strict=True):
            if len(rows) > 1 or not (rows or old.where):
                raise UsageError(f"{path} is no one image of the set '{known}'.", f"Spell it as {file} does.")
        gone = {old.paths[rows[0]] for rows in listed if rows}
        without = tuple(sorted({*old.without, *removed})) if old.where else ()
        definitions[known] = SetDefinition(old.where, tuple(path for path in old.paths if path not in gone), without)
        return [known]

    return _rewrite(Run.of(options), change, dry_run)


def rename_set(old: str, new: str, *, dry_run: bool = False, **options: Unpack[RunOptions]) -> SetsResult:
    """Rename a set, also where other sets refer to it."""

    def change(definitions: Definitions, file: Path) -> list[str]:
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

    return _rewrite(Run.of(options), change, dry_run)


def build_sets(
    images: Folders | None = None, *, by: Names, dry_run: bool = False, **options: Unpack[ReadOptions]
) -> SetsResult:
    """Define one set for each value of the fields `by`. Images that arrive later join them by themselves."""
    run = Run.of(options)

    def work(cache: Cache) -> SetsResult:
        viewed = view(replace(run, sets_file=None), cache, images, with_groups="group" in names_in(by))
        names = [viewed.values.checked(name, "--by") for name in names_in(by)]
        found = [values for values in count_rows(viewed.values, slice(None), names) if all(values)]
        if not names or not 0 < len(found) <= _MOST_BUILT_SETS:
            raise UsageError(
                f"--by {','.join(names)} would make {count(len(found), 'set')}.",
                f"Name a field that has 1 to {_MOST_BUILT_SETS:,} values, such as the line or the date.",
            )
        built = {
            " ".join(values): SetDefinition(
                " and ".join(f"{n} = {quoted(v)}" for n, v in zip(names, values, strict=True))
            )
            for values in found
        }

        def change(definitions: Definitions, file: Path) -> list[str]:
            if taken := [name for name, new in built.items() if definitions.get(name, new).where != new.where]:
                raise UsageError(f"Other sets are already called {some(taken)}.", "Rename or remove them first.")
            definitions.update(built | definitions)
            return list(built)

        result = _rewrite(run, change, dry_run)
        return replace(result, sets=_summaries(Selector(viewed.values, replace(viewed.sets, definitions=built))))

    return with_cache(work)


def list_sets(target: Folders | None = None, **options: Unpack[ReadOptions]) -> SetsResult:
    """The sets, with their sizes and labels in `target`: by default the config's images, or `splits`."""
    run = Run.of(options)
    default_splits = run.config.output or absolute("splits")
    target = target or run.config.images or (default_splits if is_split_folder(default_splits) else None)
    if not target:
        sets = run.sets()
        return SetsResult(sets.file, tuple(SetSummary(n, _described(d)) for n, d in sets.definitions.items()))

    def work(cache: Cache) -> SetsResult:
        viewed = view(run, cache, target, with_groups=False)
        selector = Selector(viewed.values, viewed.sets)
        return SetsResult(viewed.sets.file, _summaries(selector), tuple(selector.membership()[1]))

    return with_cache(work)


def _summaries(selector: Selector) -> tuple[SetSummary, ...]:
    summaries = []
    for name, definition in selector.sets.definitions.items():
        try:
            labels = selector.values.table.label[selector.members(name)]
        except UsageError:  # `membership` reports why the set does not fit these images.
            summaries.append(SetSummary(name, _described(definition)))
        else:
            summaries.append(SetSummary(name, _described(definition), len(labels), count_values(labels)))
    return tuple(summaries)


def _described(definition: SetDefinition) -> str:
    listed = count(len(definition.paths), "path") if definition.paths else ""
    described = " or ".join(filter(None, (definition.where, listed)))
    return f"{described}, without {count(len(definition.without), 'path')}" if definition.without else described


def _rewrite(run: Run, change: Callable[[Definitions, Path], list[str]], dry_run: bool) -> SetsResult:
    """Apply a change to the definitions in the sets file. `change` returns the sets that it touched."""
    file = run.sets_file or run.usual_sets_file

    def changed() -> tuple[Definitions, list[str]]:
        definitions = read_sets(file).definitions if file.exists() else {}
        names = change(definitions, file)
        refuse_cycles(definitions)
        return definitions, names

    definitions, names = changed()
    if not dry_run:
        with sole_writer(file.parent, is_ours=False):
            definitions, names = changed()  # Again, in case another run has written the file meanwhile.
            replace_file(file, sets_text(definitions).encode())
    return SetsResult(file, tuple(SetSummary(name, _described(definitions[name])) for name in names), (), dry_run)


def _as_stored(path: PathLike, file: Path) -> str:
    """A file on disk as seen from the sets file; any other path is taken to be spelled as in the manifest."""
    if os.path.isdir(path):
        raise UsageError(f"{path} is a folder.", f"Select its images with --where \"path glob '{Path(path).name}/*'\".")
    return relative(absolute(path), file.parent) if os.path.isfile(path) else os.fspath(path).replace("\\", "/")


def _same(one: str, other: str) -> bool:
    return f"/{one}".endswith(f"/{other}") or f"/{other}".endswith(f"/{one}")
