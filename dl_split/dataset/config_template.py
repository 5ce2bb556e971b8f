"""The text of a commented `dl-split.yaml` that fits a data set."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from dl_split.core.columns import count_values
from dl_split.core.paths import relative, stem
from dl_split.core.phrases import count, printable, some
from dl_split.core.settings import DEFAULT_RATIO, LABEL_SOURCES, CheckSettings, with_tables
from dl_split.core.yaml_files import to_yaml
from dl_split.dataset.decisions import IdGuess
from dl_split.dataset.model import Dataset

_WITH_EXAMPLE = (
    "labels",
    "default_label",
    "good",
    "map",
    "good_words",
    "bad_words",
    "pattern",
    "object",
    "similar",
    "distinct",
)
"""Any other setting is written only if it was given."""


def config_text(dataset: Dataset, folders: Sequence[Path], here: Path, given: dict[str, Any]) -> str:
    source, table, limits = dataset.labels.source, dataset.table, CheckSettings()
    classes = [f"{name} ({number:,})" for name, number in count_values(table.label).items()]
    given = _chosen(dataset) | given | ({"table": tables} if (tables := _tables(dataset, here)) else {})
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
        note(f"{count(len(table), 'image')}. Labels: {dataset.read.labels}.")
        + (note(f"Classes: {some(classes, 8)}.") if classes else "")
        + to_yaml({"labels": source if source in LABEL_SOURCES else relative(Path(source), here)})
        + setting("default_label", example, is_example=True)
        + setting("good", [example], is_example=True)
        + setting("map", {example: "another-name"}, is_example=True)
        + setting("good_words", ["fine"], is_example=True)
        + setting("bad_words", ["scrap"], is_example=True)
        + "".join(setting(name, None) for name in given if name not in _WITH_EXAMPLE),
        note(f"Fields are read from names such as {stem(table.path[0])}.")
        + note(f"Object ids: {dataset.read.objects or 'none found; a field called object gives them'}.")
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


def _chosen(dataset: Dataset) -> dict[str, Any]:
    """The guesses that were made, as settings."""
    guess = dataset.decisions.ids or IdGuess()
    chosen = {
        "label_column": dataset.decisions.label_columns,
        "encoding": dataset.decisions.encoding,
        # A column that is named as the object id would also keep look-alikes apart, which a guess must not.
        "object_regex": () if guess.field else guess.regexes,
    }
    return {name: value for name, value in chosen.items() if value}


def _tables(dataset: Dataset, here: Path) -> list[str]:
    """Tables that are found among the images will be found again, with any that join them."""
    return list(with_tables(dataset.settings, lambda table: relative(table, here)).table)
