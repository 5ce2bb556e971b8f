"""The groups that links form. A group is numbered by its first row."""

import hashlib
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from dl_split.core.columns import Bools, Ints, Texts, first_rows, texts
from dl_split.core.table import ImageTable
from dl_split.groups.links import SimilarLinks
from dl_split.groups.objects import roboflow_sources

_NAME_DIGITS = 12


def components(count: int, first: Ints, second: Ints) -> Ints:
    """For each node, the lowest node that the edges connect it to."""
    lowest = np.arange(count)
    while (apart := lowest[first] != lowest[second]).any():
        first, second = first[apart], second[apart]
        ends = lowest[first], lowest[second]
        np.minimum.at(lowest, np.maximum(*ends), np.minimum(*ends))
        while not np.array_equal(lowest, further := lowest[lowest]):
            lowest = further
    return lowest


@dataclass(frozen=True, slots=True)
class Links:
    """Every link of a table. For the kinds that are never cut, each row points at its first partner."""

    copy: Ints
    objects: tuple[Ints, ...]
    similar: SimilarLinks

    @classmethod
    def of(cls, table: ImageTable, similar: SimilarLinks, with_ids: bool = True) -> Self:
        ids = [roboflow_sources(table.path)]
        if with_ids and "object" in table.fields:
            ids.append(texts(map(str.casefold, table.fields["object"].tolist())))
        return cls(first_rows(table.sha256), tuple(first_rows(one) for one in ids if one.any()), similar)

    def units(self, cut: Bools | None = None) -> Ints:
        """The groups that `object` and `copy` links form. A row that is `cut` joins none."""
        rows = np.arange(len(self.copy))
        kept = rows if cut is None else rows[~cut]
        partners = []
        for partner in (self.copy, *self.objects):
            first_kept = rows.copy()
            first_kept[partner[kept[::-1]]] = kept[::-1]
            partners.append(first_kept[partner[kept]])
        return components(len(rows), np.tile(kept, len(partners)), np.concatenate(partners))

    def uncut(self, cut: Bools) -> SimilarLinks:
        return self.similar.take(~cut[self.similar.first] & ~cut[self.similar.second])

    def groups(self, cut: Bools | None = None) -> Ints:
        units, similar = self.units(cut), self.similar if cut is None else self.uncut(cut)
        return components(len(units), units[similar.first], units[similar.second])[units]


def content_keys(table: ImageTable) -> NDArray[np.uint64]:
    """A number for each image that no rename changes: the start of its hash."""
    starts = [
        (sha256 or hashlib.sha256(path.encode("utf-8", "surrogateescape")).hexdigest())[:_NAME_DIGITS]
        for path, sha256 in zip(table.path.tolist(), table.sha256.tolist(), strict=True)
    ]
    padding = "0" * (16 - _NAME_DIGITS)
    return np.frombuffer(bytes.fromhex(padding.join(["", *starts])), ">u8").astype(np.uint64)


def group_names(group: Ints, keys: NDArray[np.uint64], old_names: Texts) -> Texts:
    """Each group is named after a member's hash. It keeps its name while that member stays."""
    own = texts(f"g{key:0{_NAME_DIGITS}x}" for key in keys.tolist())
    order = np.lexsort((keys, own != old_names))[::-1]
    namer = np.arange(len(group))
    namer[group[order]] = order
    names: Texts = own[namer[group]]
    return names
