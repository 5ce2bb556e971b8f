"""Named sets as `sets.yaml` defines them."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from dl_split.core.config import usual_sets_file
from dl_split.core.errors import InputError
from dl_split.core.options import Options
from dl_split.core.phrases import count
from dl_split.core.yaml_files import check_format, read_yaml, to_yaml

FORMAT = 1


@dataclass(frozen=True, slots=True)
class SetDefinition:
    """The images that match `where`, and those in `paths`, but not those in `without`."""

    where: str = ""
    paths: tuple[str, ...] = ()
    without: tuple[str, ...] = ()

    def __str__(self) -> str:
        listed = count(len(self.paths), "path") if self.paths else ""
        described = " or ".join(filter(None, (self.where, listed)))
        return f"{described}, without {count(len(self.without), 'path')}" if self.without else described


@dataclass(frozen=True, slots=True)
class Sets:
    definitions: dict[str, SetDefinition] = field(default_factory=dict)
    file: Path | None = None
    """Paths are as in the manifest, or relative to this file."""


def current_sets(options: Options, recorded: Sets | None = None) -> Sets:
    """The sets of the file that was named, recorded or is in the working folder; else the recorded ones."""
    if options.sets_file and not options.sets_file.exists() and options.sets_file != options.config.sets:
        raise InputError(f"{options.sets_file} does not exist.", "Create it with `dl-split sets add`.")
    for file in (options.sets_file, recorded and recorded.file, usual_sets_file(options.config)):
        if file and file.is_file() and (sets := read_sets(file)).definitions:
            return sets
        if file and file.is_file() and recorded and file == recorded.file:
            return Sets()
    return recorded or Sets()


def read_sets(file: Path) -> Sets:
    content = read_yaml(file)
    check_format(content.pop("format", FORMAT), FORMAT, file)
    if content.keys() - {"sets"}:
        raise InputError(f"{file} has keys other than 'format' and 'sets'.", "Indent the sets under 'sets:'.")
    return Sets(parse_definitions(content.get("sets") or {}, file), file)


def parse_definitions(content: Any, file: Path) -> dict[str, SetDefinition]:
    remedy = "Under each set's name, give 'where' (a filter), 'paths' or 'without' (lists)."
    try:
        definitions = msgspec.convert(content, dict[str, SetDefinition])
    except msgspec.ValidationError as error:
        raise InputError(f"The sets in {file} are malformed: {error}.", remedy) from None
    for name, keys in content.items():
        for key in keys.keys() - {"where", "paths", "without"}:
            raise InputError(f"Unknown key '{key}' in the set '{name}' of {file}.", remedy)
    return definitions


def plain_definitions(definitions: dict[str, SetDefinition]) -> dict[str, dict[str, Any]]:
    return {
        name: {key: value for key, value in msgspec.to_builtins(definition).items() if value}
        for name, definition in sorted(definitions.items())
    }


def sets_text(definitions: dict[str, SetDefinition]) -> str:
    return to_yaml({"format": FORMAT, "sets": plain_definitions(definitions)})
