"""YAML in which every scalar stays text, and the format versions that dl-split's own files carry."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from dl_split.core.errors import InputError
from dl_split.core.text_files import read_text

MAX_YAML_ALIASES = 20
MAX_YAML_NESTING = 20


def read_yaml(file: Path) -> dict[str, Any]:
    return parse_yaml(read_text(file), file)


def parse_yaml(text: str, file: Path) -> dict[str, Any]:
    """A YAML mapping whose scalars all stay text, since YAML would turn `no`, `010` and `70:20:10` into
    other things. A repeated key is an error, because one of its values would be lost."""
    import yaml  # Slow to load, and a folder of images may have no YAML.

    # The fast loader rejects the escapes that stand for a name's undecodable bytes.
    loader = yaml.BaseLoader if "\\uDC" in text else yaml.CBaseLoader
    try:
        _refuse_unsafe(yaml.parse(text, loader), file)
        content = yaml.load(text, loader) or {}
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise InputError(
            f"{file}{f', line {mark.line + 1}' if mark else ''}: {getattr(error, 'problem', error)}.",
            "Mend the YAML: indent with spaces, and put text with special characters in 'single quotes'.",
        ) from None
    if not isinstance(content, dict):
        raise InputError(f"{file} does not hold settings.", "Write one `key: value` on each line.")
    return content


def _refuse_unsafe(events: Iterable[Any], file: Path) -> None:
    """Refuse YAML that would swell or recurse without bound when it is built, or lose a repeated key's value."""
    aliases = 0
    open_nodes: list[list[str | None] | None] = []  # For a mapping: its keys so far, with None for each value.
    for event in events:
        kind = type(event).__name__
        if kind.endswith("EndEvent"):
            open_nodes.pop()
            continue
        if open_nodes and (items := open_nodes[-1]) is not None:
            key = getattr(event, "value", None) if len(items) % 2 == 0 else None
            if key is not None and key in items:
                raise InputError(f"{file}, line {event.start_mark.line + 1}: '{key}' is given twice.", "Keep one.")
            items.append(key)
        if kind.endswith("StartEvent"):
            open_nodes.append([] if kind == "MappingStartEvent" else None)
        aliases += kind == "AliasEvent"
        if aliases > MAX_YAML_ALIASES or len(open_nodes) > MAX_YAML_NESTING:
            raise InputError(
                f"{file} has more than {MAX_YAML_ALIASES} YAML aliases or {MAX_YAML_NESTING} levels of nesting.",
                "Write the values out.",
            )


def to_yaml(content: dict[str, Any]) -> str:
    import yaml

    return yaml.safe_dump(content, sort_keys=False, allow_unicode=True, width=1000)


def check_format(written: object, newest: int, file: Path) -> None:
    """Refuse a file whose format version this program does not know."""
    if str(written) not in map(str, range(1, newest + 1)):
        raise InputError(
            f"{file} has format version {written}, and this dl-split knows versions up to {newest}.",
            "Upgrade dl-split.",
        )
