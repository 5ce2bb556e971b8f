"""`corrections.csv`: one sorted line for each correction."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum
from itertools import product
from pathlib import Path
from typing import NamedTuple

from dl_split.core.config import usual_sets_file
from dl_split.core.conflicts import sides_of
from dl_split.core.delimited import to_csv
from dl_split.core.errors import InputError, suggest
from dl_split.core.options import Options
from dl_split.core.own_tables import read_columns
from dl_split.core.text_files import read_bytes, with_unix_line_ends
from dl_split.core.writing import replace_file, sole_writer

CORRECTIONS_FILE = "corrections.csv"


class Kind(StrEnum):
    LABEL = "label"
    EXCLUDE = "exclude"
    LINK = "link"
    UNLINK = "unlink"


class Named(NamedTuple):
    """An image, in every way that it may be recognised later."""

    path: str = ""
    sha256: str = ""
    alike: str = ""
    """`copy` or `similar` if it had such a link. Then its pixels alone might lead to the other image."""
    fingerprint: str = ""


class Correction(NamedTuple):
    kind: Kind
    image: Named
    value: str = ""
    """The label, or the reason to exclude."""
    was: str = ""
    """The label that the source gave."""
    source: str = ""
    """How the labels were read. Only under the same reading can `was` show that the source has changed."""
    other: Named = Named()

    @property
    def images(self) -> tuple[Named, ...]:
        return (self.image, self.other) if self.other.path else (self.image,)


@dataclass(frozen=True, slots=True)
class Corrections:
    entries: tuple[Correction, ...] = ()
    file: Path | None = None
    """Where they are kept, or are to be."""


_COLUMNS = ("path", "kind", "value", "other", "was", "source")
_SIGNS = Named._fields[1:]


def corrections_file(options: Options, recorded: Path | None = None, sets_file: Path | None = None) -> Path:
    """The one that was named or recorded, or else the one beside the sets."""
    usual = (options.sets_file or sets_file or usual_sets_file(options.config)).with_name(CORRECTIONS_FILE)
    is_recorded = recorded and (recorded.exists() or not usual.exists())
    return options.corrections_file or (recorded if is_recorded else None) or usual


def current_corrections(
    options: Options, recorded: Corrections | None = None, sets_file: Path | None = None
) -> Corrections:
    """Those in the file. Where it is absent, those that a split folder has `recorded`."""
    recorded = recorded or Corrections()
    file = corrections_file(options, recorded.file, sets_file)
    if not file.exists():
        return Corrections(recorded.entries, file)
    entries = parse_corrections(read_bytes(file), file)
    # A format 1 split folder has no file yet, and keeps its own until they have moved into this one.
    known = {(one.kind, sign) for one in entries for sign in one.image[:2]}
    own = (
        ()
        if recorded.file
        else [one for one in recorded.entries if known.isdisjoint(product([one.kind], one.image[:2]))]
    )
    return Corrections((*entries, *own), file)


def parse_corrections(data: bytes, file: Path) -> tuple[Correction, ...]:
    """Of a file that git could not merge, both sides count."""
    entries = []
    for side in filter(bytes.strip, sides_of(data)):
        optional = (*_COLUMNS, *_SIGNS, *(f"other_{name}" for name in _SIGNS))
        columns = read_columns(side, file, _COLUMNS[:2], optional)
        for cells in zip(*columns.values(), strict=True):
            row = defaultdict(str, zip(columns, map(str.strip, cells), strict=True)) | {
                "path": cells[list(columns).index("path")]
            }
            if (kind := row["kind"].casefold()) not in tuple(Kind):
                raise InputError(f"In {file}, the kind of {row['path']} is '{kind}'.", suggest(kind, Kind))
            if not row["path"] or bool(row["other"]) != (kind in (Kind.LINK, Kind.UNLINK)):
                remedy = "Every row needs a path. A link or unlink needs the other image too, and nothing else has one."
                raise InputError(f"In {file}, the {kind} of {row['path'] or 'a row'} is incomplete.", remedy)
            image, other = (
                Named(
                    row[name].replace("\\", "/") if not row[f"{prefix}sha256"] else row[name],
                    *(row[prefix + sign] for sign in _SIGNS),
                )
                for name, prefix in (("path", ""), ("other", "other_"))
            )
            entries.append(Correction(Kind(kind), image, row["value"], row["was"], row["source"], other))
    return tuple(dict.fromkeys(entries))


def corrections_bytes(entries: Iterable[Correction]) -> bytes:
    ordered = sorted(set(entries), key=lambda one: (one.image.path, one))
    rows = [
        (one.image.path, one.kind, one.value, one.other.path, one.was, one.source, *one.image[1:], *one.other[1:])
        for one in ordered
    ]
    names = (*_COLUMNS, *_SIGNS, *(f"other_{name}" for name in _SIGNS))
    return to_csv({name: [row[at] for row in rows] for at, name in enumerate(names)}, paths=("path", "other"))


@contextmanager
def written(before: Corrections, after: Corrections) -> Iterator[None]:
    """Make the file hold the change, and take it back if what follows fails. Others' changes meanwhile are kept."""
    assert after.file
    file = after.file
    with sole_writer(file.parent, is_ours=False):
        old = read_bytes(file) if file.exists() else None
        now = set(parse_corrections(old or b"", file))
        removed = set(before.entries) - set(after.entries)
        data = corrections_bytes((now | set(after.entries)) - removed)
        if data != with_unix_line_ends(old or b"") and (old is not None or after.entries or before.entries):
            replace_file(file, data)
        try:
            yield
        except BaseException:
            file.unlink(missing_ok=True) if old is None else replace_file(file, old)
            raise
