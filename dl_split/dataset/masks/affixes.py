"""Pairing by name: a mask and its image have one core, once each side's constant affixes are taken off."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from itertools import product
from typing import NamedTuple

_TOKEN = re.compile(r"[^\W\d_]+|\d+|[\W_]")
_SAMPLE = 200
_MOST_RIVALS = 50
_ROUNDS = 6


class Affixes(NamedTuple):
    """What stands before and after the core."""

    before: str = ""
    after: str = ""

    def core(self, stem: str) -> str | None:
        is_inside = len(stem) > len(self.before) + len(self.after)
        if is_inside and stem.startswith(self.before) and stem.endswith(self.after):
            return stem[len(self.before) : len(stem) - len(self.after)]
        return None


class Rule(NamedTuple):
    mask: Affixes
    image: Affixes


def plain(stem: str) -> str:
    """In lower case, and with no zeros before its numbers."""
    return re.sub(r"(?<!\d)0+(?=\d)", "", stem.casefold())


def pairs_by_name(masks: Collection[str], images: Collection[str]) -> Iterator[tuple[Rule, dict[str, str]]]:
    """Rules, each with the plain stems that it pairs. Most rules show in a sample, and the rarer ones in the next."""
    left, known, tried = sorted(masks), set(images), set()
    with_token: dict[str, list[str]] = defaultdict(list)
    rules = [Rule(Affixes(), Affixes())]
    for _ in range(_ROUNDS):
        for rule in rules:
            cores = ((stem, rule.mask.core(stem)) for stem in left)
            named = ((stem, f"{rule.image.before}{core}{rule.image.after}") for stem, core in cores if core)
            if pairs := {stem: image for stem, image in named if image in known}:
                yield rule, pairs
                left = [stem for stem in left if stem not in pairs]
        tried.update(rules)
        if left and not with_token:
            for stem in sorted(known):
                for token in set(filter(str.isalnum, _TOKEN.findall(stem))):
                    with_token[token].append(stem)
        votes = Counter(rule for stem in left[:: 1 + len(left) // _SAMPLE] for rule in _proposed(stem, with_token))
        if not (rules := [rule for rule, _ in votes.most_common(_MOST_RIVALS) if rule not in tried]):
            return


def _proposed(mask: str, with_token: Mapping[str, list[str]]) -> list[Rule]:
    """The rules that lead to the images which share the longest run of tokens with a mask, around its rarest."""
    ours = _TOKEN.findall(mask)
    shared = [at for at, token in enumerate(ours) if token in with_token]
    if not shared:
        return []
    rarest = min(shared, key=lambda at: len(with_token[ours[at]]))
    rivals = with_token[ours[rarest]]
    if len(rivals) > _MOST_RIVALS:
        rivals = (
            sorted(set(rivals).intersection(*(with_token[ours[at]] for at in shared if ours[at].isdecimal()))) or rivals
        )
    rules: dict[int, list[Rule]] = defaultdict(list)
    for image in rivals[:_MOST_RIVALS]:
        theirs = _TOKEN.findall(image)
        for here, there in product(
            *([at for at, token in enumerate(side) if token == ours[rarest]] for side in (ours, theirs))
        ):
            left = _agreeing(ours[:here][::-1], theirs[:there][::-1])
            right = _agreeing(ours[here:], theirs[there:])
            sides = (
                Affixes("".join(side[: at - left]), "".join(side[at + right :]))
                for side, at in ((ours, here), (theirs, there))
            )
            rules[sum(map(str.isalnum, ours[here - left : here + right]))].append(Rule(*sides))
    return sorted(rules[max(rules)], key=lambda rule: len("".join(rule.image)))


def _agreeing(one: list[str], other: list[str]) -> int:
    return next(
        (at for at, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1]), min(len(one), len(other))
    )
