"""Connected components, numbered by their first row and named by their contents."""

import hashlib
from collections import deque
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from dl_split.core.columns import Ints, texts
from dl_split.core.table import ImageTable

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


def content_keys(table: ImageTable) -> NDArray[np.uint64]:
    """A number for each image that no rename changes: the start of its hash."""
    starts = [
        (sha256 or hashlib.sha256(path.encode("utf-8", "surrogateescape")).hexdigest())[:_NAME_DIGITS]
        for path, sha256 in zip(table.path.tolist(), table.sha256.tolist(), strict=True)
    ]
    padding = "0" * (16 - _NAME_DIGITS)
    return np.frombuffer(bytes.fromhex(padding.join(["", *starts])), ">u8").astype(np.uint64)


def with_group_names(table: ImageTable, group: Ints, keys: NDArray[np.uint64] | None = None) -> ImageTable:
    """Each group is named after a member's hash. It keeps its name while that member stays."""
    keys = content_keys(table) if keys is None else keys
    own = texts(f"g{key:0{_NAME_DIGITS}x}" for key in keys.tolist())
    order = np.lexsort((keys, own != table.group))[::-1]
    namer = np.arange(len(group))
    namer[group[order]] = order
    return replace(table, group=own[namer[group]])


def walk(count: int, first: Ints, second: Ints, start: int) -> Iterator[tuple[int, int, int]]:
    """Breadth first: each node, the one that it is reached from, and by which link. Links taken backwards follow."""
    ways: list[list[tuple[int, int]]] = [[] for _ in range(count)]
    for link, (one, other) in enumerate(zip(np.append(first, second), np.append(second, first), strict=True)):
        ways[one].append((int(other), link))
    seen, queue = {start}, deque([start])
    while queue:
        for node, link in ways[source := queue.popleft()]:
            if node not in seen:
                seen.add(node)
                queue.append(node)
                yield node, source, link
