"""The splits, and the folder names by which other tools spell them."""

import re
from functools import cache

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


def _words(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=train)(?=set|data|im)|(?<=test)(?=set|data|im)", " ", name)
    return [word for word in re.findall(r"[^\W\d_]+", spaced.casefold()) if not _FILLER.fullmatch(word)]
