"""The other readings of a data set: gathering them, and spelling each as options."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from dl_split.core.config import overlay
from dl_split.core.errors import UnclearLabelsError
from dl_split.core.findings import Finding, finding
from dl_split.core.phrases import argument
from dl_split.core.settings import ABOUT, Role, Settings, as_arguments, settings_of
from dl_split.core.summaries import Reading

MOST_READINGS = 5


@dataclass(frozen=True, slots=True)
class Offer:
    """Another way to read one thing."""

    settings: dict[str, Any]
    why: str
    is_doubt: bool = False
    """Whether it is about as likely as the way that was taken."""


class UndecidedError(Exception):
    """Several offers are as likely as one another, and a wrong one would give wrong labels."""

    def __init__(self, cause: str, offers: Sequence[Offer]) -> None:
        super().__init__(cause)
        self.cause = cause
        self.offers = offers


def best_offers(of_labels: Sequence[Offer], of_objects: Sequence[Offer]) -> list[Offer]:
    """Doubts first, by turns. Where both the labels and the ids are in doubt, both may be wrong at once."""
    offers = [offer for pair in zip_longest(of_labels, of_objects) for offer in pair if offer]
    offers.sort(key=lambda offer: not offer.is_doubt)
    if all(any(offer.is_doubt for offer in kind) for kind in (of_labels, of_objects)):
        one, other = (next(offer for offer in kind if offer.is_doubt) for kind in (of_labels, of_objects))
        offers.insert(2, Offer(one.settings | other.settings, f"{one.why}, and {other.why}", True))
    return list({repr(offer.settings): offer for offer in reversed(offers)}.values())[::-1][:MOST_READINGS]


def as_readings(offers: Sequence[Offer], given: Mapping[str, Any]) -> tuple[Reading, ...]:
    """Each with those of the options `given` that it does not replace."""

    def options(offer: Offer) -> tuple[str, ...]:
        merged = overlay(overlay(Settings(), given), offer.settings)
        names = [name for name in settings_of(Role.READING) if name in given or name in offer.settings]
        return tuple(
            word
            for name in names
            if ABOUT[name].help and getattr(merged, name)
            for word in as_arguments(name, getattr(merged, name))
        )

    return tuple(Reading(options(offer), offer.why) for offer in offers)


def doubt_findings(offers: Sequence[Offer]) -> tuple[Finding, ...]:
    def remedy(offer: Offer) -> str:
        words = (word for name, value in offer.settings.items() for word in as_arguments(name, value))
        return (
            f"If so, add {' '.join(map(argument, words))}, and --redraw if the split is drawn. `dl-split scan`"
            " lists the readings."
        )

    doubts = [offer for offer in offers if offer.is_doubt][:2]
    return tuple(finding("other-reading", f"Perhaps {offer.why}.", remedy(offer)) for offer in doubts)


def unclear_labels(undecided: UndecidedError, given: Mapping[str, Any]) -> UnclearLabelsError:
    readings = as_readings(undecided.offers[:MOST_READINGS], given)
    choices = [f"  {' '.join(map(argument, one.options))}   if {one.why}" for one in readings]
    return UnclearLabelsError(undecided.cause, "\n".join(["Add one of:", *choices]), readings)


def unclear_finding(unclear: UnclearLabelsError) -> Finding:
    choices = " or ".join(" ".join(map(argument, one.options)) for one in unclear.readings)
    return finding("labels-unclear", f"The labels were left out. {unclear.cause}", f"Add {choices}.")
