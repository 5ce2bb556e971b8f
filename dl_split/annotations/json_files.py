"""The JSON that COCO and LabelMe are written in."""

import json
import math
from collections.abc import Callable
from typing import Any

from dl_split.annotations.model import BrokenError, text_of
from dl_split.core.text import as_number
from dl_split.core.text_files import CodePage

Json = dict[str, Any]


def parse_json(data: bytes, code_page: CodePage, replace: Callable[[Json], Any] | None = None) -> Any:
    """`replace` gets each object as soon as it is complete, so that it need not stay in memory."""
    try:
        text = data.decode(json.detect_encoding(data), "surrogatepass")
    except UnicodeDecodeError:
        text = text_of(data, code_page)
    del data
    try:
        return json.loads(text, object_hook=replace)
    except json.JSONDecodeError as error:
        raise BrokenError(f"it is not valid JSON ({error.msg})", f"line {error.lineno}") from None
    except RecursionError, ValueError:
        raise BrokenError("its JSON is nested too deeply, or has an endless number") from None


def is_numbers(values: Any) -> bool:
    return isinstance(values, list) and all(
        type(value) is int or (type(value) is float and math.isfinite(value)) for value in values
    )


def name_in(entry: Any, key: str) -> str:
    """A name or an id as text, since tools write the same one as `7`, `7.0` and `"7"`."""
    name = entry.get(key) if isinstance(entry, dict) else None
    if isinstance(name, float) and name.is_integer():
        name = int(name)
    return str(name).strip() if isinstance(name, str | int | float) else ""


def with_numbers(value: Any) -> Any:
    """Lists in which numbers that were written as text are numbers again."""
    if isinstance(value, list):
        return list(map(with_numbers, value))
    return number if isinstance(value, str) and (number := as_number(value.strip())) is not None else value
