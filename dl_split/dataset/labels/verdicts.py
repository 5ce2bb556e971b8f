"""From the labels as read to the labels as used, and the verdicts that they amount to."""

from collections import Counter, defaultdict
from dataclasses import replace

from dl_split.core.columns import Texts, explode, join_values, per_value, split_values, texts
from dl_split.core.errors import UsageError, suggest
from dl_split.core.findings import Finding, finding
from dl_split.core.phrases import some
from dl_split.core.settings import Settings
from dl_split.core.table import BACKGROUND
from dl_split.dataset.labels.model import Labels
from dl_split.dataset.labels.words import BAD, GOOD, VerdictWords


def words_of(settings: Settings) -> VerdictWords:
    return VerdictWords(settings.good_words, settings.bad_words, settings.replace_words)


def renamed(reading: Labels, settings: Settings, words: VerdictWords, strict: bool) -> Labels:
    """Apply `--map` and `--default-label`. With `strict`, a label that no image has is an error."""
    found = explode(reading.label)[2]
    renaming = {name: settings.map.get(name, name) for name in found}
    # Class folders and annotations keep their spelling; elsewhere OK and NG are simply good and bad.
    keeps_spelling = reading.source in ("folders", "annotations", "masks") or settings.good
    if not keeps_spelling and all(words.named_by(name) for name in found if name not in settings.map):
        for name in set(found) - settings.map.keys():
            renaming[name] = settings.map.get(words.named_by(name), words.named_by(name))
    for name in settings.map if strict else ():
        if name not in found and name not in map(words.named_by, found):
            raise UsageError(f"--map names the label '{name}', which no image has.", suggest(name, found))

    def rename(cell: tuple[str, str]) -> tuple[str, str]:
        names = split_values(cell[0])
        merged: Counter[str] = Counter()
        for name, number in zip(names, split_values(cell[1]) or ["0"] * len(names), strict=True):
            merged[renaming[name]] += int(number)
        kept = sorted(merged.keys() - {""})
        if not kept:
            return (BACKGROUND, "0") if cell[1] else (join_values([settings.default_label]), "")
        return join_values(kept), join_values(str(merged[name]) for name in kept) if cell[1] else ""

    counts = [""] * len(reading.label) if reading.instances is None else reading.instances.tolist()
    cells = list(zip(reading.label.tolist(), counts, strict=True))
    new = {cell: rename(cell) for cell in set(cells)}
    label, instances = (texts(new[cell][part] for cell in cells) for part in (0, 1))
    if reading.annotation is not None:  # What a broken annotation shows is unknown, so no default fits it.
        label[(reading.label == "") & (reading.annotation != "")] = ""
    return replace(reading, label=label, instances=instances, findings=(*reading.findings, *_spellings(label)))


def _spellings(label: Texts) -> list[Finding]:
    by_letters = defaultdict(list)
    for name in explode(label)[2]:
        by_letters[name.casefold()].append(name)
    return [
        finding(
            "label-spelling",
            f"The labels {some(names)} differ only in letter case, and count as separate classes.",
            f'If they are one class, add --map "{names[0]}={names[-1]}".',
        )
        for names in by_letters.values()
        if len(names) > 1
    ]


def verdicts_of(label: Texts, settings: Settings, words: VerdictWords, strict: bool = False) -> Texts:
    """Each image's verdict. Once any class is known to be good, all others are bad."""
    classes = explode(label)[2]
    for name in settings.good if strict else ():
        if name not in classes:
            raise UsageError(f"--good names the label '{name}', which no image has.", suggest(name, classes))
    good = set(settings.good) or {name for name in classes if name == GOOD or words.named_by(name) == GOOD}

    def verdict(cell: str) -> str:
        names = split_values(cell)
        if good and names:
            return GOOD if good.issuperset(names) else BAD
        return BAD if any(name == BAD or words.named_by(name) == BAD for name in names) else ""

    return per_value(label, verdict)
