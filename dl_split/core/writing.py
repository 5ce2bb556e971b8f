"""Writing files so that a crash or a second process cannot leave half of one."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from dl_split.core.errors import InputError

_MUTEX, _SOFT_MUTEX = ".dl-split.lock", ".dl-split.busy"
_PATIENCE_SECONDS = 60


@contextmanager
def sole_writer(folder: Path, is_ours: bool = True) -> Iterator[None]:
    """Keep other runs from writing to a folder, which is made if need be.

    The system's own lock leaves an empty file behind, so in the user's folders a softer one serves.
    """
    import filelock

    folder.mkdir(parents=True, exist_ok=True)
    try:
        with (filelock.FileLock if is_ours else filelock.SoftFileLock)(
            folder / (_MUTEX if is_ours else _SOFT_MUTEX), timeout=_PATIENCE_SECONDS
        ):
            if is_ours and not (folder / ".gitignore").exists():
                (folder / ".gitignore").write_bytes(b".dl-split*\n")
            yield
    except filelock.Timeout:
        raise InputError(f"Another run is still writing {folder}.", "Let it finish, then try again.") from None


def write_durably(file: Path, data: bytes | Iterable[bytes]) -> None:
    with file.open("wb") as stream:
        stream.writelines([data] if isinstance(data, bytes) else data)
        stream.flush()
        os.fsync(stream.fileno())


def replace_file(file: Path, data: bytes | Iterable[bytes]) -> None:
    """Give a file new content in one step."""
    draft = file.with_name(f".{file.name}.{os.getpid()}")
    try:
        write_durably(draft, data)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
