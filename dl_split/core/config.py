"""Reading settings from flags, `dl-split.yaml` and a split folder, and deciding which of them holds."""

import os
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Literal, get_origin

import msgspec

from dl_split.core.codes import CODES, FORMER_CODES
from dl_split.core.delimited import header_name
from dl_split.core.errors import UsageError, suggest
from dl_split.core.paths import PathLike, absolute
from dl_split.core.phrases import flag
from dl_split.core.settings import (
    ABOUT,
    LABEL_SOURCES,
    NO_TABLE,
    TYPES,
    CheckSettings,
    Role,
    Settings,
    settings_of,
    spelled,
)
from dl_split.core.sizes import sizes_of
from dl_split.core.yaml_files import read_yaml

CONFIG_FILE, SETS_FILE = "dl-split.yaml", "sets.yaml"

_RUN_KEYS = ("images", "output", "sets", "corrections", "jobs", "scheduler", "check")
_SWITCH_WORDS = {"yes": True, "on": True, "true": True, "no": False, "off": False, "false": False}
_ALTERNATIVES = (
    (("ratio",), ("count", "per_class"), ("train_percent", "val_of_train")),
    (("pattern",), ("regex",)),
    (("object",), ("object_regex",)),
)
_NEEDS = {"per_class": "count", "val_of_train": "train_percent"}
_CLASHES = {
    ("ratio", "count"): "both set the sizes",
    ("ratio", "train_percent"): "both set the sizes",
    ("count", "train_percent"): "both set the sizes",
    ("pattern", "regex"): "both read the fields",
    ("object", "object_regex"): "both give the object id",
    ("train_on", "folds"): "every fold is trained on in turn",
    ("order_by", "folds"): "folds would train on later images than they validate on",
    ("order_by", "stratify"): "an order leaves nothing to balance",
    ("order_by", "per_class"): "one order runs through all classes",
    **{("adopt", other): "an adopted split is not drawn" for other in ("count", "from_set", "order_by")},
}


@dataclass(frozen=True, slots=True)
class Config:
    """What `dl-split.yaml` says. Its paths are relative to its folder."""

    file: Path | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    check: CheckSettings = field(default_factory=CheckSettings)
    images: tuple[Path, ...] = ()
    output: Path | None = None
    sets: Path | None = None
    corrections: Path | None = None
    jobs: int = 0
    scheduler: str = ""


def load_config(named: PathLike | None) -> Config:
    """The config that was named, or the one in the working folder, or an empty one."""
    file = absolute(named or CONFIG_FILE)
    if named is None and not file.exists():
        return Config()
    content = _known_keys(read_yaml(file), (*ABOUT, *_RUN_KEYS), str(file))
    # An empty value clears a setting that can be empty, and otherwise leaves the default.
    may_be_empty = [name for name, default in asdict(Settings()).items() if default in ("", (), {})]
    content = {key: "" if value in ("null", "~") else value for key, value in content.items()}
    content = {key: value for key, value in content.items() if value != "" or key in may_be_empty}

    def path(written: Any, key: str) -> Path:
        return absolute(file.parent / Path(_convert(written, str, key, file).replace("\\", "/")).expanduser())

    return Config(
        file=file,
        settings=typed_settings({k: v for k, v in content.items() if k in ABOUT}, file.parent, file),
        check=_check_settings(content.get("check", {}), file),
        images=tuple(path(folder, "images") for folder in _as_list(content.get("images", []))),
        output=path(content["output"], "output") if "output" in content else None,
        sets=path(content["sets"], "sets") if "sets" in content else None,
        corrections=path(content["corrections"], "corrections") if "corrections" in content else None,
        jobs=_convert(content.get("jobs", 0), int, "jobs", file),
        scheduler=_convert(content.get("scheduler", ""), str, "scheduler", file),
    )


def typed_settings(given: Mapping[str, Any], folder: Path, file: Path | None = None) -> dict[str, Any]:
    """Settings as flags, keyword arguments or a YAML `file` spell them, in the types of `Settings`."""
    typed: dict[str, Any] = {}
    for name, value in _known_keys(given, ABOUT, str(file or "the options")).items():
        typed[name] = _convert(_respell(name, value, TYPES[name]), TYPES[name], name, file)
    if (source := typed.get("labels")) is not None:
        is_source = source.casefold() in LABEL_SOURCES
        typed["labels"] = source.casefold() if is_source else str(absolute(folder / source.replace("\\", "/")))
    if "table" in typed:
        typed["table"] = tuple(
            NO_TABLE if table.casefold() == NO_TABLE else str(absolute(folder / table.replace("\\", "/")))
            for table in typed["table"]
        )
    if "label_column" in typed:
        typed["label_column"] = tuple(map(header_name, typed["label_column"]))
    return typed


def overlay(settings: Settings, given: Mapping[str, Any]) -> Settings:
    """`settings` with the given ones on top. Giving one way to set the sizes drops the other ways."""
    defaults = asdict(Settings())
    dropped = {
        name: defaults[name]
        for ways in _ALTERNATIVES
        for way in ways
        if not any(given.get(name) for name in way) and any(given.get(other[0]) for other in ways)
        for name in way
    }
    return replace(settings, **(dropped | dict(given)))


def validated(settings: Settings) -> Settings:
    """Refuse, by name, the settings that make no sense together."""
    for (first, second), reason in _CLASHES.items():
        if getattr(settings, first) and getattr(settings, second):
            raise UsageError(f"{flag(first)} cannot be used with {flag(second)}: {reason}.", "Leave one of them out.")
    for setting, needed in _NEEDS.items():
        if getattr(settings, setting) and not getattr(settings, needed):
            raise UsageError(f"{flag(setting)} needs {flag(needed)}.", f"Add {flag(needed)}, or leave it out.")
    if settings.order_by and settings.new != "test":
        raise UsageError(
            f"--order-by cannot be used with --new {settings.new}: later images would train before earlier ones.",
            "Use --redraw to order all images again.",
        )
    if settings.folds and not 2 <= settings.folds <= 100:
        raise UsageError(f"--folds {settings.folds} is out of range.", "Ask for 2 to 100 folds.")
    if settings.max_pixels < 1:
        raise UsageError(f"--max-pixels {settings.max_pixels} is out of range.", "Give 1 or more.")
    if settings.label_column and settings.labels in LABEL_SOURCES and settings.labels not in ("auto", "tables"):
        raise UsageError(f"--label-column cannot be used with --labels {settings.labels}.", "Use --labels tables.")
    try:
        "".encode(settings.encoding or "utf-8")
    except LookupError, ValueError:
        remedy = "Name one such as cp1252, cp1251, gbk, big5, shift_jis or cp949."
        raise UsageError(f"--encoding {settings.encoding} is unknown.", remedy) from None
    sizes_of(settings)
    return settings


def differences(first: Settings, second: Settings) -> list[str]:
    """The settings that differ in meaning: `70/20/10` and `0.7:0.2:0.1` do not."""
    same = settings_of(Role.SIZES) if sizes_of(first) == sizes_of(second) else ()
    return [n for n in ABOUT if n not in same and getattr(first, n) != getattr(second, n)]


def spelled_differences(first: Settings, second: Settings) -> dict[str, tuple[str, str]]:
    return {
        name: (spelled(getattr(first, name)), spelled(getattr(second, name))) for name in differences(first, second)
    }


def _known_keys(content: Mapping[str, Any], known: Collection[str], where: str) -> dict[str, Any]:
    renamed = {}
    for key, value in content.items():
        name = key.strip().casefold().replace("-", "_").replace(" ", "_")
        if name not in known:
            choices = [choice.replace("_", "-") for choice in known]
            raise UsageError(f"Unknown key '{key}' in {where}.", suggest(key, choices))
        if name in renamed:
            raise UsageError(f"'{key}' is given twice in {where}.", "Keep one of them.")
        renamed[name] = value
    return renamed


def _respell(name: str, value: Any, wanted: Any) -> Any:
    if ABOUT[name].role == Role.SIZES and isinstance(value, list | tuple):
        return "/".join(str(part) for part in value if not isinstance(part, list | dict))
    if get_origin(wanted) is dict and not isinstance(value, Mapping):
        return dict(_renaming(pair) for pair in _as_list(value) if pair != "")
    if get_origin(wanted) is Literal or wanted is bool:
        word = str(value).casefold() if isinstance(value, str | bool) else ""
        switch = _SWITCH_WORDS.get(word, word)
        return switch if wanted is bool else {True: "on", False: "off"}.get(switch, switch)  # type: ignore[arg-type]
    if ABOUT[name].comma_separated and isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    if get_origin(wanted) is tuple:
        return [os.fspath(item) if isinstance(item, os.PathLike) else item for item in _as_list(value) if item != ""]
    if wanted is str and isinstance(value, int | float | os.PathLike):
        return str(value)
    return value


def _renaming(pair: Any) -> tuple[str, str]:
    old, equals, new = pair.partition("=") if isinstance(pair, str) else ("", "", "")
    if not (old and equals):
        raise UsageError("--map needs an old and a new label.", "Write it as --map OLD=NEW.")
    return old, new


def _as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _convert[T](value: Any, wanted: type[T] | Any, name: str, file: Path | None) -> T:
    try:
        converted: T = msgspec.convert(value, wanted, strict=False)
    except msgspec.ValidationError as error:
        where = f"'{name.replace('_', '-')}' in {file}" if file else flag(name)
        raise UsageError(
            f"{where} has a wrong value: {error}.",
            "Put text that starts with a brace or a star in 'single quotes'; `dl-split split --help` shows"
            " what each setting takes.",
        ) from None
    return converted


def _check_settings(section: Any, file: Path) -> CheckSettings:
    names = tuple(setting.name for setting in fields(CheckSettings))
    content = _known_keys(_convert(section, dict[str, Any], "check", file), names, f"the check section of {file}")
    settings: CheckSettings = _convert(content, CheckSettings, "check", file)
    settings = replace(settings, severity={FORMER_CODES.get(code, code): to for code, to in settings.severity.items()})
    for code in settings.severity.keys() - CODES.keys():
        raise UsageError(f"Unknown finding code '{code}' in {file}.", suggest(code, CODES))
    return settings


def usual_sets_file(config: Config) -> Path:
    """Beside the config, which is in the working folder unless another was named."""
    return (config.file.parent if config.file else Path.cwd()) / SETS_FILE
