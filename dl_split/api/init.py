"""`init`: a commented `dl-split.yaml` that fits a data set."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Unpack

from dl_split.api.command import command
from dl_split.core.config import CONFIG_FILE
from dl_split.core.errors import InputError, UsageError
from dl_split.core.keywords import ReadOptions
from dl_split.core.options import Folders
from dl_split.core.paths import absolute
from dl_split.core.writing import replace_file
from dl_split.dataset.config_template import config_text
from dl_split.dataset.read import read_dataset
from dl_split.groups.search import linked
from dl_split.scan.run import Run


@dataclass(frozen=True, slots=True)
class InitResult:
    file: Path
    text: str
    dry_run: bool = False


def init(images: Folders, *, dry_run: bool = False, **options: Unpack[ReadOptions]) -> InitResult:
    """Write `dl-split.yaml`, or the file that `config` names. An existing one is never replaced.

    >>> "labels: folders" in dl_split.init("images").text
    True
    """
    for name in options.keys() & {"sets", "corrections", "root"}:
        raise UsageError(f"init() has no option '{name}'.", "Add that key to the config once it is written.")
    file = absolute(options.pop("config", "") or CONFIG_FILE)
    if file.exists():
        raise InputError(f"{file} exists, and dl-split never rewrites it.", "Edit it, or remove it first.")
    text = _init(images, file.parent, **options)
    if not dry_run:
        replace_file(file, text.encode())
    return InitResult(file, text, dry_run)


@command
def _init(run: Run, images: Folders, here: Path, **options: Unpack[ReadOptions]) -> str:
    given = replace(run.options, config=replace(run.options.config, settings={}))
    folders = given.folders(images)
    return config_text(linked(read_dataset(run, folders, given.settings()))[0], folders, here, given.given)
