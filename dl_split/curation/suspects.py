"""Labels that are likely wrong: those that linked images contradict, and those that a model is sure to be."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from dl_split.checks.population import some_of
from dl_split.core.columns import Bools, Floats, Ints, any_in_group, factorize, least_in_group, rows_by_code
from dl_split.core.phrases import count
from dl_split.curation.looks import looks_of, squared_distances
from dl_split.groups.components import components
from dl_split.manifest.target import Opened
from dl_split.scores.models_word import ModelsWord

_NEIGHBOURS = 15
_MOST_VOTERS = 5000


class Suspect(NamedTuple):
    row: int
    doubt: float
    suggested: str
    why: str
    witnesses: tuple[int, ...] = ()
    """The linked images."""


def suspects(target: Opened, verdict_of_model: ModelsWord | None = None) -> list[Suspect]:
    """The most doubtful first."""
    found = {one.row: one for one in _contradicted(target)}
    if said := verdict_of_model:
        for row in np.flatnonzero(said.is_wrong & target.usable & ~(said.doubt > 0.5)).tolist():
            sure = 1 - float(np.nan_to_num(said.doubt[row], nan=0.5))
            by_links = found.get(row)
            why = f"the model says {said.predicted[row]}" + (f", and {by_links.why}" if by_links else "")
            doubt = 1 - (1 - 0.9 * sure) * (1 - by_links.doubt if by_links else 1)
            found[row] = Suspect(row, doubt, said.predicted[row], why, by_links.witnesses if by_links else ())
    return sorted(found.values(), key=lambda one: (-one.doubt, one.row))


def _contradicted(target: Opened) -> Iterator[Suspect]:
    """Views of one object may differ in label, so only copies and similar images are asked."""
    table, links = target.table, target.links
    labelled, label = target.usable & (table.label != ""), factorize(table.label)[0]
    kin = components(len(table), links.copy[links.similar.first], links.copy[links.similar.second])[links.copy]
    torn = labelled & any_in_group(labelled & (label != least_in_group(label, kin, labelled, 0)), kin)
    if not len(rows := np.flatnonzero(torn)):
        return
    hint = dict(
        zip(rows.tolist(), _unlike_its_class(target, rows, np.flatnonzero(labelled & ~torn), label), strict=True)
    )
    near = defaultdict(set)
    for one, other in zip(*(links.copy[end].tolist() for end in links.similar.ends), strict=True):
        near[one].add(other)
        near[other].add(one)
    for members in (rows[positions] for positions in rows_by_code(kin[rows])):
        of_content = defaultdict(list)
        for row in members.tolist():
            of_content[links.copy[row]].append(row)
        for row in members.tolist():
            fellows = [other for content in _outwards(near, links.copy[row]) for other in of_content.get(content, ())]
            fellows = [other for other in fellows if other != row][:_NEIGHBOURS]
            # In a long chain, such as a video, the label may well change along the way.
            against = [other for other in fellows if label[other] != label[row]]
            is_direct = any(links.copy[other] in (links.copy[row], *near[links.copy[row]]) for other in against)
            if against and (is_direct or 2 * len(against) >= len(fellows)):
                # Of two that disagree, the one that looks less like its class is likelier wrong.
                odds = (
                    3.0 ** (2 * len(against) - len(fellows) - 1)
                    * hint[row]
                    / np.mean([hint[other] for other in against])
                )
                suggested = Counter(table.label[against].tolist()).most_common(1)[0][0]
                why = (
                    f"{len(against)} of {count(len(fellows), 'linked image')}"
                    f" {'says' if len(against) == 1 else 'say'} {suggested}"
                )
                yield Suspect(
                    row,
                    float(odds / (1 + odds)),
                    suggested,
                    why,
                    (*against, *(one for one in fellows if one not in against)),
                )


def _outwards(near: Mapping[int, set[int]], start: int) -> list[int]:
    """The contents that the fewest links lead to. Only enough links to join a group are recorded."""
    reached = [start]
    for content in reached:
        if len(reached) > _NEIGHBOURS:
            break
        reached += sorted(near[content].difference(reached))
    return reached


def _unlike_its_class(target: Opened, rows: Ints, voters: Ints, label: Ints) -> Floats:
    """For each row, the share of the images that look most like it that have another label."""
    if len(voters := some_of(voters, _MOST_VOTERS)) <= _NEIGHBOURS:
        return np.ones(len(rows))
    points = looks_of(target.pictures, target.values.measured, np.concatenate([rows, voters]))
    shares = []
    for start in range(0, len(rows), 2048):
        block = rows[start : start + 2048]
        nearest = np.argpartition(
            squared_distances(points[start : start + len(block)], points[len(rows) :]), _NEIGHBOURS
        )
        neighbours: Ints = voters[nearest[:, :_NEIGHBOURS]]
        differs: Bools = label[neighbours] != label[block, None]
        shares.append((differs.sum(axis=1) + 2) / (_NEIGHBOURS + 4))
    return np.concatenate(shares)
