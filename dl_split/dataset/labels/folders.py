"""Labels from class folders."""

import re
from collections.abc import Collection, Iterator

from dl_split.core.columns import Texts, join_values, per_value
from dl_split.core.phrases import some
from dl_split.dataset.decisions import FolderChoice
from dl_split.dataset.folder_levels import FolderLevels, FolderRole, Level, is_date
from dl_split.dataset.labels.model import Labels
from dl_split.dataset.labels.words import GOOD, VerdictWords
from dl_split.dataset.offers import Offer, UndecidedError

_NO_LABEL = re.compile(r"un(labell?ed|sorted|classified)|no[-_ ]?label", re.IGNORECASE)
_SERIAL = re.compile(r"([^\W\d_]+)[-_# ]?\d+")
_MOST_NUMBERED_CLASSES = 12


def read_class_folders(found: FolderLevels, words: VerdictWords, known: Collection[str] = ()) -> Labels | None:
    """The folders of the `known` classes and their like, or else the level that is likeliest to be classes."""
    offers: list[Offer] = []
    if not (names := _like_known_classes(found.parts, set(known))):
        if not found.classes:
            return None
        # Where one level has a folder of good images, the products above it are not what is to be told apart.
        judging = [level for level in found.classes if any(words.named_by(name) == GOOD for name in level.names)]
        chosen, *others = dict.fromkeys([*judging, *found.classes])
        if repeating := [level for level in others if not judging and _repeats(found, chosen, level)]:
            levels = " or ".join(some(sorted(level.names)) for level in (chosen, repeating[0]))
            raise UndecidedError(
                f"Two levels of folders could be the classes: {levels}.",
                [level_offer(found, one) for one in (chosen, *repeating)],
            )
        names = {place: parts[chosen.depth] for place, parts in found.parts.items() if len(parts) > chosen.depth}
        offers = [level_offer(found, level, is_doubt=not judging and _covers_all(found, level)) for level in others]
        if chosen.may_be_views and not judging:
            why = f"{some(sorted(chosen.names))}, which hold the same names, are views of the same objects"
            offers.insert(0, Offer({"labels": "none", "object_regex": ("([^/]+)$",)}, why, True))
    labels = {place: join_values([name]) for place, name in names.items() if not _NO_LABEL.fullmatch(name)}
    label = per_value(found.folder, lambda place: labels.get(place, ""))
    choice = FolderChoice(tuple(sorted(name for name in set(names.values()) if not _NO_LABEL.fullmatch(name))))
    folders = frozenset(names.values())
    return Labels("folders", "class folders", label, class_folders=folders, folder_choice=choice, offers=tuple(offers))


def passed_over_levels(found: FolderLevels, ids: Texts | None, has_masks: bool) -> Iterator[Offer]:
    """For images that have no labels: the levels that were not taken for classes, but might be."""
    for level in found.levels:
        if level.role == FolderRole.NUMBERED:
            numbers = [int(number) for name in level.names for number in re.findall(r"\d+", name)[-1:]]
            is_id = ids is not None and len(set(ids.tolist())) <= len(level.names)
            if len(level.names) <= _MOST_NUMBERED_CLASSES and not is_id:
                yield level_offer(
                    found, level, not has_masks and ids is None and max(numbers, default=0) <= len(level.names)
                )
        elif level.role in (FolderRole.PLACES, FolderRole.VIEWS):
            yield level_offer(found, level, not has_masks and level.role == FolderRole.PLACES)


def level_offer(found: FolderLevels, level: Level, is_doubt: bool = False) -> Offer:
    places = [
        (place.split("/"), parts[level.depth]) for place, parts in found.parts.items() if len(parts) > level.depth
    ]
    above, below = zip(*((at := names.index(name), len(names) - at) for names, name in places), strict=True)
    if len(set(below)) == 1:
        settings = {"pattern": "{label}" + "/*" * below[0]}
    elif len(set(above)) == 1:
        settings = {"regex": f"^{'[^/]+/' * above[0]}(?P<label>[^/]+)/"}
    else:
        settings = {"regex": f"(?:^|/)(?P<label>{'|'.join(map(re.escape, sorted(level.names)))})/"}
    return Offer(settings, f"the classes are the folders {some(sorted(level.names))}", is_doubt)


def _repeats(found: FolderLevels, upper: Level, lower: Level) -> bool:
    """As `dent` does in `cap/dent` and `lid/dent`."""
    pairs = {(parts[upper.depth], parts[lower.depth]) for parts in found.parts.values() if len(parts) > lower.depth}
    return len(pairs) > len(lower.names)


def _covers_all(found: FolderLevels, level: Level) -> bool:
    return 10 * sum(len(parts) > level.depth for parts in found.parts.values()) >= 9 * len(found.parts)


def _like_known_classes(parts_of: dict[str, tuple[str, ...]], known: set[str]) -> dict[str, str]:
    """Each folder's class: a known one at any depth, or else a new one beside a known one or as deep as they are."""
    depths = {
        place: next(at for at, name in enumerate(parts) if name in known)
        for place, parts in parts_of.items()
        if not known.isdisjoint(parts)
    }
    parents = {parts_of[place][:at] for place, at in depths.items()}
    for place, parts in parts_of.items() if depths else ():
        if place not in depths:
            beside = [at for at in range(len(parts)) if parts[:at] in parents]
            start = beside[-1] if beside else min(map(len, parents))
            later = (at for at in range(start, len(parts)) if not _is_batch(parts[at]))
            depths[place] = next(later, start if beside and any(map(_is_batch, known)) else len(parts))
    return {place: parts_of[place][at] for place, at in depths.items() if at < len(parts_of[place])}


def _is_batch(name: str) -> bool:
    return bool(is_date(name) or _SERIAL.fullmatch(name))
