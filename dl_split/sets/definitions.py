"""Named sets as `sets.yaml` defines them."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from dl_split.core.errors import InputError
from dl_split.core.text_files import check_format, read_yaml, to_yaml

SETS_FILE = "sets.yaml"
FORMAT = 1


@dataclass(frozen=True, slots=True)
class SetDefinition:
    """The images that match `where`, and those in `paths`, but not those in `without`."""

    where: str = ""
    paths: tuple[str, ...] = ()
    without: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Sets:
    definitions: dict[str, SetDefinition] = field(default_factory=dict)
    file: Path | None = None
    """Paths are as in the manifest, or relative to this file."""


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
