"""The object ids of a format 1 split folder, which says only how many of a name's numbers they take in."""

import re

from dl_split.core.columns import Texts, texts
from dl_split.core.paths import file_name, folder_of, stem
from dl_split.dataset.objects.origins import roboflow_sources

# A day or a minute is no object, though the second in which several cameras fired may be.
_DAY = r"(?:(?:19|20)\d\d[-_.]?[01]\d[-_.]?[0-3]\d|[0-3]\d[-_.]?[0-3]\d[-_.]?20\d\d|[12]\d[01]\d[0-3]\d(?=\D))"
_NUMBER = re.compile(
    rf"(?<!\d)(?:{_DAY}(?:[-_ T]|[-_ ]at[-_ ])?[0-2]\d[-_.:]?[0-5]\d[-_.:]?[0-5]\d(?!\d)|(?P<day>{_DAY})(?!\d)|\d+)"
    r"(?![^\W_]*\d[^\W\d_]+\d)"
)
_VIEW = r"(?:cam(?:era)?|view)[-_ ]?\d{1,2}|top|side|bottom|left|right|front|back"
_VIEW_FIRST = re.compile(rf"({_VIEW})[-_ ]+", re.IGNORECASE)
_NO_ID = re.compile(r"\D*(\d\d?)?\D*")
_SERIAL_FOLDER = re.compile(r"[^\W\d]*[-# ]?\d{3,}|(?:p|part|sn|unit)[-_# ]?\d+", re.IGNORECASE)


def ids_by_depth(paths: Texts, depth: int) -> Texts:
    """Each name up to the end of its `depth`th number."""

    def prefix(path: str, roboflow_source: str) -> str:
        name = _name(folder_of(path), roboflow_source or stem(path))
        ends = [number.end() for number in _NUMBER.finditer(name) if not number["day"]]
        return name[: ends[depth - 1]] if len(ends) >= depth else ""

    return texts(map(prefix, paths.tolist(), roboflow_sources(paths, with_extension=False).tolist(), strict=True))


def _name(folder: str, name: str) -> str:
    """The name with the object first: `p7_cam1` for `cam1_p7.png`, and for `p7/cam1.png` too."""
    if _NO_ID.fullmatch(name) and _SERIAL_FOLDER.fullmatch(parent := file_name(folder)):
        return f"{parent}_{name}"
    return f"{name[view.end() :]}_{view[1]}" if (view := _VIEW_FIRST.match(name)) else name
