"""Object ids: given by a field, carried in Roboflow's names, or guessed."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from statistics import median

from dl_split.core.columns import Texts, blank, texts
from dl_split.core.paths import without_extension
from dl_split.dataset.labels.words import VerdictWords

_ROBOFLOW = re.compile(r"(?:_(?:jpe?g|png|bmp|tiff?|webp))*\.rf\.[0-9a-f]{32}", re.IGNORECASE)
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
_MOST_NUMBERS = 6
_SMALL_FAMILY = 8
_TYPICAL_FAMILY_LIMIT = 64
_SAMPLE = 20_000


def roboflow_sources(paths: Texts) -> Texts:
    """The name that each image had before Roboflow made augmented copies of it, or nothing."""
    if ".rf." not in "".join(paths.tolist()):
        return blank(len(paths))
    pieces = (_ROBOFLOW.split(path.rpartition("/")[2], maxsplit=1) for path in paths.tolist())
    return texts(parts[0] if len(parts) > 1 else "" for parts in pieces)


def combined_ids(columns: Sequence[Texts]) -> Texts:
    """One id from several fields. An image that lacks one of them has none."""
    return texts("/".join(values) if all(values) else "" for values in zip(*columns, strict=True))


def guess_depth(paths: Texts, labels: Texts, words: VerdictWords) -> int:
    """How many of a name's numbers the object id takes in, or 0 if the names show no objects."""
    rows = sorted(zip(map(_name, paths.tolist()), labels.tolist(), strict=True))
    # Sorted names keep families together, so that stretches of them are a fair sample.
    stretch = _SAMPLE // 20
    stride = max(stretch, len(rows) // 20)
    sample = [row for start in range(0, len(rows), stride) for row in rows[start : start + stretch]]
    ends = [_number_ends(name) for name, _ in sample]
    classes = len({label for _, label in sample} - {""})

    @cache
    def view(rest: str, label: str) -> str:
        """What follows the id, less the label: `p1_good` and `p1_bad` are two parts, each numbered in its class."""
        return words.without_verdicts(rest).replace(words.without_verdicts(label), "").strip()

    chosen = 0
    for depth in range(1, min(_MOST_NUMBERS, max(map(len, ends), default=0)) + 1):
        families = defaultdict(list)
        for (name, label), name_ends in zip(sample, ends, strict=True):
            if len(name_ends) >= depth:
                end = name_ends[depth - 1]
                families[name[:end]].append(view(name[end:], label))
        # `p017_cam1` is part of an object, since few numbers follow many prefixes; `lot3_p017` is one.
        last_numbers = {re.sub(r".*\D", "", prefix) for prefix in families}
        is_new_numbering = not chosen or len(last_numbers) > max(_SMALL_FAMILY, len(families) // 2)
        if is_new_numbering and _look_like_objects(list(families.values()), len(sample), classes):
            chosen = depth
    return chosen


def guessed_ids(paths: Texts, depth: int) -> Texts:
    """Each name up to the end of its `depth`th number."""

    def prefix(name: str) -> str:
        ends = _number_ends(name)
        return name[: ends[depth - 1]] if len(ends) >= depth else ""

    return texts(map(prefix, map(_name, paths.tolist())))


def _name(path: str) -> str:
    """The name with the object first: `p7_cam1` for `cam1_p7.png`, and for `p7/cam1.png` too."""
    folder, _, name = without_extension(path).rpartition("/")
    name = _ROBOFLOW.split(name, maxsplit=1)[0] if ".rf." in name else name
    if _NO_ID.fullmatch(name) and _SERIAL_FOLDER.fullmatch(parent := folder.rpartition("/")[2]):
        return f"{parent}_{name}"
    return f"{name[view.end() :]}_{view[1]}" if (view := _VIEW_FIRST.match(name)) else name


def _number_ends(name: str) -> list[int]:
    return [number.end() for number in _NUMBER.finditer(name) if not number["day"]]


def _look_like_objects(families: list[list[str]], images: int, classes: int) -> bool:
    """Many small families, more than there are classes, of which enough show several views."""
    with_views = [family for family in families if len(set(family)) > 1]
    if not with_views:
        return False
    # Where a few words such as `top` and `side` end all names, one family with both is sign enough.
    has_view_words = len({view for family in families for view in family}) <= _SMALL_FAMILY
    enough = has_view_words or (len(with_views) >= 3 and 10 * sum(map(len, with_views)) >= images)
    typical, largest = median(map(len, with_views)), max(map(len, families))
    many = len(families) >= max(4 if largest <= _SMALL_FAMILY else 8, 2 * classes)
    return enough and many and typical <= _TYPICAL_FAMILY_LIMIT and largest <= max(_SMALL_FAMILY, images // 6)
