"""`init`: a commented `dl-split.yaml` that fits a data set."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

import msgspec

from dl_split.api.results import InitResult
from dl_split.api.run import Folders, Run
from dl_split.api.scanning import count_values
from dl_split.api.subjects import Looked
from dl_split.api.survey import Survey
from dl_split.core.config import CONFIG_FILE, LABEL_SOURCES
from dl_split.core.errors import InputError
from dl_split.core.paths import absolute, relative, stem
from dl_split.core.phrases import count, printable, some
from dl_split.core.settings import DEFAULT_RATIO, CheckSettings, ReadOptions
from dl_split.core.text_files import to_yaml
from dl_split.core.writing import replace_file
from dl_split.scan.cache import with_cache


def init(images: Folders, *, dry_run: bool = False, **options: Unpack[ReadOptions]) -> InitResult:
    """Write `dl-split.yaml`, or the file that `config` names. An existing one is never replaced."""
    file = absolute(options.pop("config", "") or CONFIG_FILE)
    if file.exists():
        raise InputError(f"{file} exists, and dl-split never rewrites it.", "Edit it, or remove it first.")
    run = Run.of(options)
    run = replace(run, config=replace(run.config, settings={}))
    folders = run.folders(images)
    found = with_cache(lambda cache: Looked.at(folders, run, cache).found)
    text = _config_text(found, folders, file.parent, run.given)
    if not dry_run:
        replace_file(file, text.encode())
    return InitResult(file, text, dry_run)


def _config_text(found: Survey, folders: Sequence[Path], here: Path, given: dict[str, Any]) -> str:
    source, table, limits = found.reading.source, found.table, CheckSettings()
    classes = [f"{name} ({number:,})" for name, number in count_values(table.label).items()]
    example = classes[0].rpartition(" (")[0] if classes else "good"

    def note(text: str) -> str:
        return f"# {printable(text)}\n"

    def setting(name: str, value: Any, is_example: bool = False) -> str:
        text = to_yaml({name.replace("_", "-"): msgspec.to_builtins(given.get(name, value))})
        return "".join(f"# {line}\n" for line in text.splitlines()) if is_example and name not in given else text

    sections = (
        note("Settings for dl-split. A flag outranks this file, and paths are relative to it.")
        + setting("images", [relative(folder, here) for folder in folders])
        + setting("output", "splits"),
        note(f"{count(len(table), 'image')}. Labels: {found.read.labels}.")
        + (note(f"Classes: {some(classes, 8)}.") if classes else "")
        + to_yaml({"labels": source if source in LABEL_SOURCES else relative(Path(source), here)})
        + setting("default_label", example, is_example=True)
        + setting("good", [example], is_example=True)
        + setting("map", {example: "another-name"}, is_example=True)
        + setting("good_words", ["fine"], is_example=True)
        + setting("bad_words", ["scrap"], is_example=True)
        + "".join(setting(name, None) for name in ("columns", "regex", "max_pixels") if name in given),
        note(f"Fields are read from names such as {stem(table.path[0])}.")
        + note(f"Object ids: {found.read.objects or 'none found; a field called object gives them'}.")
        + setting("pattern", "{object}_{view}_{label}", is_example=True)
        + setting("object", "none", is_example=True),
        note("Images that look like one picture or one object stay together.")
        + setting("similar", "on")
        + setting("distinct", [table.path[[0, -1]].tolist()], is_example=True),
        note("Train, val and test. New images wait in test, or are placed by 'balance' or 'train'.")
        + setting("ratio", DEFAULT_RATIO)
        + setting("seed", 0)
        + setting("new", "test"),
        note("What `dl-split check` tolerates. A severity is error, warning, info or off.")
        + setting(
            "check",
            {
                "tolerance": limits.tolerance,
                "min-per-class": limits.min_per_class,
                "severity": {"unlisted": "warning"},
            },
        ),
    )
    return "\n".join(sections)
