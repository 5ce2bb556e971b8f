"""Which files are masks, and of which images.

A mask is painted, and has an image of its size that its name, its folder's name or its place points to.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from dl_split.core.columns import Texts
from dl_split.core.paths import folder_of, stem
from dl_split.dataset.masks.affixes import Affixes, pairs_by_name, plain
from dl_split.dataset.tokens import FEW

NO_MASKS = "none"
_MASK_WORD = re.compile(
    r"(?<![a-z])(?:masks?|ground[-_ ]?truths?|gt|labels?|annotations?"
    r"|seg|segmentation(?:s|class|object)?|trimaps)(?![a-z])"
)
_IMAGE_WORD = re.compile(r"(?:jpeg)?images?|imgs?")
_HIGHEST_INDEX = 32

Owners = dict[int, list[int]]
"""Each mask's row, with the rows of its images."""


@dataclass(frozen=True)
class MaskFinder:
    """Every array has one entry for each picture file."""

    paths: Texts
    measured: NDArray[np.void]
    painted: Mapping[int, tuple[int, ...]]
    """The values of each file that looks painted."""
    declared: Collection[int] | None = None
    """The files that `--masks` names. They are masks however they look, and no others are."""

    def owners(self) -> Owners:
        if not (self._masks and self._images):
            return {}
        by_name, by_folder = self._by_name(), self._by_folder_name()
        # `ground_truth/011/000.png` is no mask of `000.png`, though its name fits: that would pile all onto one image.
        both = by_name.keys() & by_folder.keys()
        spread = [len({owners[mask][0] for mask in both}) for owners in (by_name, by_folder)]
        owners = by_name | by_folder if spread[1] > spread[0] else by_folder | by_name
        owners |= self._by_place([mask for mask in self._masks if mask not in owners])
        return {mask: images for mask, images in sorted(owners.items()) if owners.keys().isdisjoint(images)}

    @cached_property
    def _masks(self) -> list[int]:
        if self.declared is not None:
            return sorted(self.declared)
        # With no word for it in its path, a mask has to show an empty background, be all foreground or hold indices.
        return [
            row
            for row, values in self.painted.items()
            if self._is_marked(row) or 0 in values or values == (255,) or max(values) <= _HIGHEST_INDEX
        ]

    @cached_property
    def _images(self) -> dict[str, list[int]]:
        """By plain stem. A painted file, such as a drawing, can only be the image of a mask that is called one."""
        rows = defaultdict(list)
        is_any_marked = self.declared is not None or any(map(self._is_marked, self._masks))
        for row in range(len(self.paths)):
            if row not in (self.declared or ()) and (
                row not in self.painted or (is_any_marked and not self._is_marked(row))
            ):
                rows[self._stems[row]].append(row)
        return dict(rows)

    def _by_name(self) -> Owners:
        rows_of = defaultdict(list)
        for row in self._masks:
            rows_of[self._stems[row]].append(row)
        owners: Owners = {}
        # A mask may be named like a photo in another folder, and still belong to one that has an affix.
        photos = [
            stem
            for stem, rows in self._images.items()
            if stem not in rows_of or any(row not in self.painted or row not in rows_of[stem] for row in rows)
        ]
        for rule, pairs in pairs_by_name(rows_of, photos):
            found = self._nearest(
                {mask: self._images[image] for stem, image in pairs.items() for mask in rows_of[stem]}
            )
            is_plain = rule.image == Affixes()
            for kind, masks in self._by_kind(found).items():
                is_called_one = self.declared is not None or self._is_marked(masks[0])
                is_constant = len(pairs) > 1 or (is_plain and (is_called_one or rule.mask == Affixes()))
                if is_constant and (is_called_one or self._are_all_masks(kind, rule.mask)):
                    owners |= {mask: found[mask] for mask in masks}
        # In a drawer of odd pictures, a few pair up by chance. Among true masks, few are left over.
        unpaired = Counter(self._folders[mask] for mask in self._masks if mask not in owners)
        paired = Counter(self._folders[mask] for mask in owners)

        def is_chance(mask: int) -> bool:
            is_sure = (
                self.declared is not None or self._is_marked(mask) or self._stems[mask] == self._stems[owners[mask][0]]
            )
            return not is_sure and 2 * unpaired[self._folders[mask]] > paired[self._folders[mask]]

        return {mask: images for mask, images in owners.items() if not is_chance(mask)}

    def _by_folder_name(self) -> Owners:
        """As in `ground_truth/011/000.png` and `011/masks/a.png`, for `011.png`."""
        named = {}
        for mask in self._masks:
            names = map(_plain_name, self._folders[mask].split("/")[:-3:-1])
            if images := next((self._images[name] for name in names if name in self._images), None):
                named[mask] = images
        found = self._nearest(named, above=True)
        pure = {folder for folder in {self._folders[mask] for mask in found} if self._is_all_painted(folder)}
        found = {mask: images for mask, images in found.items() if self._folders[mask] in pure}
        is_rule = len({images[0] for images in found.values()}) > 1
        return {mask: images for mask, images in found.items() if is_rule or self._is_marked(mask)}

    def _by_place(self, masks: Sequence[int]) -> Owners:
        """As in `case7/photo.png` and `case7/outline.png`, where many folders hold just such a pair."""
        photos = defaultdict(list)
        for row in (row for rows in self._images.values() for row in rows if row not in self.painted) if masks else ():
            photos[self._folders[row]].append(row)
        found = {mask: self._fitting(mask, photos.get(self._folders[mask], [])[: FEW + 1]) for mask in masks}
        stems = Counter(self._stems[mask] for mask, images in found.items() if images)
        return {
            mask: images
            for mask, images in found.items()
            if 0 < len(images) <= (FEW if self._is_marked(mask) else 1)
            and stems[self._stems[mask]] > 1
            and self._stem_uses[self._stems[mask]] <= 1.25 * stems[self._stems[mask]]
            and (self._is_marked(mask) or self.declared is not None or len(self.painted[mask]) > 1)
        }

    def _nearest(self, namesakes: Owners, above: bool = False) -> Owners:
        """Of each mask's namesakes, those whose folder is most like its own: `test/crack` for `ground_truth/crack`."""
        unlikeness = {}
        for mask, images in namesakes.items():
            wanted = _telling_words(folder_of(self._folders[mask]) if above else self._folders[mask])
            near = self._fitting(mask, images if len(images) < FEW else self._likest(wanted, images))
            unlikeness[mask] = {row: _unlikeness(wanted, self._folders[row]) for row in near}
        # A mask whose own image is gone does not take a namesake from further away than its neighbours do.
        usual: dict[str, int] = {}
        for mask, ways in unlikeness.items():
            for lacking, _ in ways.values():
                usual[self._folders[mask]] = min(lacking, usual.get(self._folders[mask], lacking))
        least = {mask: min(ways.values()) for mask, ways in unlikeness.items() if ways}
        return {
            mask: [row for row, how in unlikeness[mask].items() if how == best]
            for mask, best in least.items()
            if best[0] == usual[self._folders[mask]]
        }

    def _likest(self, wanted: frozenset[str], images: list[int]) -> list[int]:
        """A shortcut for a name that thousands of folders hold."""
        index = self._by_words.setdefault(id(images), {})
        for row in () if index else images:
            index.setdefault(_telling_words(self._folders[row]), []).append(row)
        return index.get(wanted, images)

    def _fitting(self, mask: int, images: Sequence[int]) -> list[int]:
        """The mask of an image that cannot be read is still no sample."""
        if self.declared is not None:
            return list(images)
        is_marked, sizes = self._is_marked(mask), (self._sizes[mask], (0, 0))
        return [
            row
            for row in images
            if row != mask and self._sizes[row] in sizes and (is_marked or row not in self.painted)
        ]

    def _by_kind(self, masks: Iterable[int]) -> dict[tuple[str, str], list[int]]:
        kinds = defaultdict(list)
        for mask in masks:
            kinds[self._kind(mask)].append(mask)
        return kinds

    def _are_all_masks(self, kind: tuple[str, str], affixes: Affixes) -> bool:
        """Two black frames of a camera are painted too, but that camera's other frames are not."""
        alike = [row for row in self._of_kind[kind] if affixes.core(self._stems[row])]
        painted = [row for row in alike if row in self.painted]
        is_blank = affixes != Affixes() and all(len(self.painted[row]) == 1 for row in painted)
        return len(painted) >= 0.8 * len(alike) and not (is_blank and len(self._of_kind) == 1)

    def _is_all_painted(self, folder: str) -> bool:
        return self.declared is not None or folder not in self._photo_folders

    def _is_marked(self, row: int) -> bool:
        return _has_mask_word(self._folders[row]) or bool(_MASK_WORD.search(self._stems[row]))

    def _kind(self, row: int) -> tuple[str, str]:
        return self._folders[row], self.paths[row].rpartition(".")[2].lower()

    @cached_property
    def _of_kind(self) -> dict[tuple[str, str], list[int]]:
        return self._by_kind(range(len(self.paths)))

    @cached_property
    def _by_words(self) -> dict[int, dict[frozenset[str], list[int]]]:
        return {}

    @cached_property
    def _photo_folders(self) -> set[str]:
        return {folder for row, folder in enumerate(self._folders) if row not in self.painted}

    @cached_property
    def _stem_uses(self) -> Counter[str]:
        return Counter(self._stems)

    @cached_property
    def _stems(self) -> list[str]:
        return plain("/".join(map(stem, self.paths.tolist()))).split("/")

    @cached_property
    def _folders(self) -> list[str]:
        return list(map(folder_of, self.paths.tolist()))

    @cached_property
    def _sizes(self) -> list[tuple[int, int]]:
        return list(zip(self.measured["width"].tolist(), self.measured["height"].tolist(), strict=True))


_plain_name = cache(plain)


@cache
def _has_mask_word(folder: str) -> bool:
    return bool(
        _MASK_WORD.search(re.sub("(?<=[a-z])(?=[A-Z])", " ", folder).lower()) or _MASK_WORD.search(folder.lower())
    )


@cache
def _telling_words(folder: str) -> frozenset[str]:
    words = re.findall(r"[^\W_]+", _MASK_WORD.sub(" ", folder.casefold()))
    return frozenset(word for word in words if not _IMAGE_WORD.fullmatch(word))


def _unlikeness(wanted: frozenset[str], folder: str) -> tuple[int, int]:
    return len(wanted - _telling_words(folder)), len(_telling_words(folder) - wanted)
