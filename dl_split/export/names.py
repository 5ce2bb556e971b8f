"""Names for exported files and class folders that are safe, and distinct on every file system."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence

NOT_TEXT = r"[\x00-\x1f\x85\u2028\u2029\\\udc80-\udcff]|^\s|\s$"
"""What a name loses where a JSON, XML or list file has to spell it."""

_MOST_STEM_BYTES = 225
_UNSAFE_IN_FOLDERS = re.compile(r'[\x00-\x1f<>:"/\\|?*\udc80-\udcff]|^[. ]|[. ]$')
_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)", re.IGNORECASE)


def class_folders(labels: Sequence[str]) -> dict[str, str]:
    """A folder name for each label. It is never hidden, and never leads out of its parent."""
    safe = [_UNSAFE_IN_FOLDERS.sub("_", label) for label in labels]
    safe = [f"{device[0]}_{name[device.end() :]}" if (device := _DEVICES.match(name)) else name for name in safe]
    return dict(zip(labels, distinct(safe, [""] * len(safe), labels.__getitem__), strict=True))


def distinct(names: Sequence[str], scopes: Sequence[str], identity_of: Callable[[int], str]) -> list[str]:
    """The names, with a hash of their identity added to those that clash within a scope.

    All that clash get one, so that a name does not depend on which image came first.
    """
    names = [name if len(name) < 50 else _shortened(name) for name in names]
    while True:
        keys = [_caseless(f"{scope}/{name}") for scope, name in zip(scopes, names, strict=True)]
        if len(set(keys)) == len(keys):
            return names
        uses = Counter(keys)
        for at, key in enumerate(keys):
            if uses[key] > 1:
                identity = f"{identity_of(at)}/{names[at]}".encode("utf-8", "surrogatepass")
                names[at] += "-" + hashlib.sha256(identity).hexdigest()[:8]


def _shortened(name: str) -> str:
    name = name[:_MOST_STEM_BYTES]
    while len(name.encode("utf-8", "surrogatepass")) > _MOST_STEM_BYTES:
        name = name[:-1]
    return name


def _caseless(name: str) -> str:
    return name.lower() if name.isascii() else unicodedata.normalize("NFC", name).casefold()
