"""Which of a data set's files may be tables about its images."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from dl_split.core.paths import file_name, folder_of, stem
from dl_split.core.splits import NOWHERE, split_named

TABLE_EXTENSIONS = (
    ".csv",
    ".tsv",
    ".tab",
    ".txt",
    ".json",
    ".jsonl",
    ".ndjson",
    ".dat",
    ".lst",
    ".xlsx",
    ".xls",
    ".ods",
)
_MOST_OF_A_KIND = 100
_ANNOTATION_KEYS = re.compile(rb'"(annotations|categories|shapes|supercategory)"\s*:')


def table_files(root: Path, other_files: Sequence[str], stems: Sequence[str]) -> list[str]:
    """Not the files that are about one image each: those are named after it, or fill their folder."""
    files = [file for file in other_files if file.lower().endswith(TABLE_EXTENSIONS) and not file.startswith("../")]
    crowds = Counter((folder_of(file), file.rpartition(".")[2]) for file in files)
    files = [
        file
        for file in files
        if crowds[folder_of(file), file.rpartition(".")[2]] <= _MOST_OF_A_KIND
        or split_named(stem(file)) != NOWHERE
        or stem(file).casefold() == "labels"
    ]
    taken = set(stems) if files else set()
    # VOC's lists for each class name images too, but say nothing that its annotations don't.
    files = [file for file in files if stem(file) not in taken and "imagesets/" not in file.lower()]
    return [file for file in files if not (file.lower().endswith(".json") and _holds_annotations(root / file))]


def with_fellows(root: Path, known: Sequence[str], other_files: Sequence[str]) -> list[str]:
    """The tables that were found before, and new ones like them: `test/_classes.csv`, or `val.txt` after
    `train.txt`."""

    def kind(file: str) -> str:
        return file.rpartition(".")[2] if split_named(stem(file)) != NOWHERE else file_name(file)

    kinds, extensions = set(map(kind, known)), tuple({file.rpartition(".")[2] for file in known})
    return [
        file for file in other_files if file.endswith(extensions) and kind(file) in kinds and (root / file).is_file()
    ]


def tables_beside(root: Path) -> list[Path]:
    """Those in the folder above, which may be anyone's."""
    try:
        return sorted(file for file in root.parent.iterdir() if file.suffix.lower() in (".csv", ".tsv", ".xlsx"))[:20]
    except OSError:
        return []


def _holds_annotations(file: Path) -> bool:
    with suppress(OSError), file.open("rb") as stream:
        start = stream.read(65536).replace(b"\0", b"")
        return bool(_ANNOTATION_KEYS.search(start) or (b'"file_name"' in start and b'"images"' in start))
    return False
