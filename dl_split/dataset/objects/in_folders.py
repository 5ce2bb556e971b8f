"""Candidates for the object id among the folders."""

from collections.abc import Iterator

import numpy as np

from dl_split.core.columns import Ints
from dl_split.dataset.folder_levels import FolderLevels, FolderRole
from dl_split.dataset.objects.candidate import Belief, Candidate, recur
from dl_split.dataset.tokens import FEW, Tokens, are_serials, distinct, joined, spanning

_SMALL_FOLDER = 16


def folder_candidates(tokens: Tokens, rows: Ints, levels: FolderLevels) -> Iterator[Candidate]:
    for depth, level in enumerate(tokens.levels):
        for role in (FolderRole.NUMBERED, FolderRole.OBJECTS, FolderRole.CLASSES):
            names = levels.names_with(role)
            if len(own := rows[level.each(names.__contains__, rows)]) and len(level.among(own)) > 2:
                yield _level(tokens, own, depth, role)
    stem = joined(tokens.stem.codes[rows])
    if 2 * np.sum(spanning(stem, tokens.folder.codes[rows])) >= len(rows) and stem.max() >= FEW:
        is_sure = bool(levels.names_with(FolderRole.VIEWS)) and not levels.classes
        belief = Belief.LIKELY if is_sure else Belief.POSSIBLE
        yield Candidate(rows, stem, belief, "the name that files in several folders share", "([^/]+)$")


def _level(tokens: Tokens, rows: Ints, depth: int, role: FolderRole) -> Candidate:
    level = tokens.levels[depth]
    names, own = level.among(rows), level.codes[rows]
    numbers = {name: max(tokens.number.findall(name), key=len, default="0") for name in names}
    is_serial = are_serials(list(numbers.values()), 1 / len(names))
    below = joined(tokens.stem.codes[rows], *(deeper.codes[rows] for deeper in tokens.levels[depth + 1 :]))
    family, with_above = joined(own), joined(own, *(above.codes[rows] for above in tokens.levels[:depth]))
    # One name under two parents is two objects if both hold the same files, or if many names do so.
    crossings = distinct(with_above) - distinct(family)
    collide = 2 * (distinct(with_above, below) - distinct(family, below)) >= crossings
    restarts = crossings and not is_serial and (collide if recur(family, below) else 2 * crossings >= len(names) / 2)
    family = with_above if restarts else family
    has_views, typical = recur(family, below), np.median(np.bincount(family))
    sample = rows[:: 1 + len(rows) // 200].tolist()
    folders: list[str] = [level.values[code] for code in level.codes[sample].tolist()]
    is_echoed = all(numbers[folder] in tokens.stems[row] for folder, row in zip(folders, sample, strict=True))
    if role == FolderRole.CLASSES:  # Small folders with names of words, inside the classes, may be people or parts.
        is_plausible = depth > 0 and typical <= _SMALL_FOLDER and len(names) > FEW and not crossings
        belief = Belief.PLAUSIBLE if is_plausible else Belief.POSSIBLE
    else:  # Large folders of unrelated names are just portions of a download.
        is_likely = has_views or is_serial or is_echoed or typical <= _SMALL_FOLDER
        belief = Belief.LIKELY if is_likely else Belief.POSSIBLE
    above = "" if not depth else "[^/]+/" if depth == 1 else f"(?:[^/]+/){{{depth}}}"
    name = r"[^/]*\d[^/]*" if all(map(tokens.number.search, names)) else "[^/]+"
    regex = f"^({above}{name})/" if restarts else f"^{above}({name})/"
    return Candidate(
        rows,
        family,
        belief,
        f"the folder, such as {names[0]}",
        regex,
        values=len(names),
        is_serial=is_serial,
        has_views=has_views,
        may_be_classes=role == FolderRole.CLASSES,
    )
