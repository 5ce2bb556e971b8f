"""The splits, and the folder names by which other tools spell them."""

import re
from functools import cache
from itertools import accumulate
from unicodedata import normalize

TRAIN, VAL, TEST, EXCLUDED = range(4)
NOWHERE = -1
"""The split of an image that has not been placed."""

SPLITS = ("train", "val", "test")
SPLIT_NAMES = (*SPLITS, "excluded")

_SPLIT_WORDS = {
    **dict.fromkeys(("train", "training"), TRAIN),
    **dict.fromkeys(("val", "valid", "validation", "validate", "dev"), VAL),
    **dict.fromkeys(("test", "testing", "eval", "evaluation"), TEST),
}
# A split word counts only beside these, so that the classes `test_tube` and `bullet_train` stay classes.
_FILLER = re.compile(r"images?|imgs?|data|sets?|dataset|split|files|photos|pics|seg|det|cls|raw|final|v")


@cache
def split_named(folder: str) -> int:
    """The split that a folder name such as `valid`, `train2017` or `Test_Images` stands for, or NOWHERE."""
    words = _words(folder)
    return _SPLIT_WORDS.get(words[0], NOWHERE) if len(words) == 1 else NOWHERE


@cache
def split_mentioned(folder: str) -> int:
    """The one split whose word a longer name such as `casting_train` holds, or NOWHERE."""
    mentioned = {_SPLIT_WORDS[word] for word in _words(folder) if word in _SPLIT_WORDS}
    return mentioned.pop() if len(mentioned) == 1 else NOWHERE


def split_folders(folders: set[str]) -> dict[str, int]:
    """Which of a data set's folder names are splits.

    A longer name counts only where it has a counterpart, as `casting_train` has in `casting_test`.
    """
    found = {name: split_named(name) for name in folders if split_named(name) != NOWHERE}
    counterparts: dict[tuple[str, ...], dict[str, int]] = {}
    for name in folders - found.keys():
        if (split := split_mentioned(name)) != NOWHERE:
            rest = tuple(word for word in _words(name) if word not in _SPLIT_WORDS)
            counterparts.setdefault(rest, {})[name] = split
    for names in counterparts.values():
        if len(set(names.values())) > 1:
            found |= names
    return found


def split_places(folders: set[str]) -> dict[str, int]:
    """Which of the folders that hold images, and of those above them, are splits. All are whole paths.

    A lone `train` that holds images beside `bus` and `car` is a class like them.
    """
    children: dict[str, set[str]] = {}
    for names in (folder.split("/") for folder in folders if folder):
        for depth, name in enumerate(names):
            children.setdefault("".join(f"{above}/" for above in names[:depth]), set()).add(name)
    splits = split_folders(set[str]().union(*children.values()))
    places: dict[str, int] = {}
    for parent, below in children.items():
        named = below & splits.keys()
        fellows = sum(parent + name in folders for name in below - named)
        if not (len(named) == 1 and parent + min(named) in folders and fellows >= 2):
            places |= {parent + name: splits[name] for name in named}
    return places


def folders_along(folder: str) -> list[str]:
    """`a` and `a/b` for `a/b`."""
    return list(accumulate(folder.split("/"), "{}/{}".format)) if folder else []


def _words(name: str) -> list[str]:
    spaced = re.sub(
        r"(?<=[a-z])(?=[A-Z])|(?<=train)(?=set|data|im)|(?<=test)(?=set|data|im)", " ", normalize("NFKC", name)
    )
    return [word for word in re.findall(r"[^\W\d_]+", spaced.casefold()) if not _FILLER.fullmatch(word)]
