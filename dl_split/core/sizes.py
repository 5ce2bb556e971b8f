"""The sizes that were asked for, in exact arithmetic."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from dl_split.core.errors import UsageError
from dl_split.core.phrases import flag
from dl_split.core.settings import DEFAULT_RATIO, Settings

_NUMBER = r"\d{1,12}(?:\.\d{0,20})?|\.\d{1,20}"


def largest_remainder(total: int, weights: Sequence[Fraction | int]) -> list[int]:
    """Whole numbers in the proportion of `weights` that add up to `total`. Ties go to the earlier."""
    whole = sum(weights)
    parts = [divmod(total * weight, whole) for weight in weights]
    shares = [int(share) for share, _ in parts]
    for index in sorted(range(len(parts)), key=lambda at: -parts[at][1])[: total - sum(shares)]:
        shares[index] += 1
    return shares


@dataclass(frozen=True, slots=True)
class Ratio:
    """Shares of train, val and test that add up to 1."""

    shares: tuple[Fraction, ...]
    val_from_train: bool = False

    def quotas(self, images: int) -> list[int]:
        """How many images go to train, val, test and nowhere."""
        if not self.val_from_train:
            return [*largest_remainder(images, self.shares), 0]
        trained, test = largest_remainder(images, [sum(self.shares[:2]), self.shares[2]])
        return [*largest_remainder(trained, self.shares[:2]), test, 0]


@dataclass(frozen=True, slots=True)
class Counts:
    """Numbers of images for train, val and test. `None` takes the rest."""

    numbers: tuple[int | None, ...]
    per_class: bool

    @property
    def fixed(self) -> int:
        return sum(number or 0 for number in self.numbers)

    def quotas(self, images: int) -> list[int]:
        """How many images go to train, val, test and nowhere."""
        if images < self.fixed:
            return largest_remainder(images, [*(number or 0 for number in self.numbers), 0])
        rest = images - self.fixed
        return [*(rest if n is None else n for n in self.numbers), 0 if None in self.numbers else rest]


Sizes = Ratio | Counts


def sizes_of(settings: Settings) -> Sizes:
    if settings.count:
        return Counts(_parse_count(settings.count), settings.per_class)
    if settings.train_percent:
        trained = _parse_percent("train_percent", settings.train_percent)
        val = _parse_percent("val_of_train", settings.val_of_train or "0")
        if trained == 0 or val == 1:
            raise UsageError("These percentages leave train empty.", "Try --train-percent 80 --val-of-train 20.")
        return Ratio((trained * (1 - val), trained * val, 1 - trained), val_from_train=True)
    return Ratio(_parse_ratio(settings.ratio or DEFAULT_RATIO))


def _parts(text: str) -> list[str]:
    """The numbers of `70/20/10`, `70:20:10` or `70,20,10`. Beside another separator, a comma is decimal."""
    if re.search("[/:]", text):
        text = text.replace(",", ".")
    return [part.strip(" %") for part in re.split("[/:,]", text)]


def _parse_ratio(text: str) -> tuple[Fraction, ...]:
    parts = _parts(text)
    if len(parts) != 3 or not all(re.fullmatch(_NUMBER, part) for part in parts):
        raise UsageError(
            f"--ratio {text} is not three numbers.",
            "Give train, val and test, as in --ratio 70/20/10. A 0 leaves a split empty: --ratio 80/0/20.",
        )
    numbers = [Fraction(part) for part in parts]
    total = sum(numbers, Fraction(0))
    # Thirds cannot be written out, so 33.3/33.3/33.3 is near enough.
    if not any(abs(total - whole) <= Fraction(whole, 1000) for whole in (1, 100)):
        raise UsageError(
            f"--ratio {text} adds up to {float(total):g}.",
            "Make it add up to 100 or to 1, as in 70/20/10 or 0.7/0.2/0.1.",
        )
    return tuple(number / total for number in numbers)


def _parse_count(text: str) -> tuple[int | None, ...]:
    parts = _parts(text.casefold())
    if len(parts) != 3 or parts.count("rest") > 1 or not all(re.fullmatch(r"rest|\d{1,12}", p) for p in parts):
        raise UsageError(
            f"--count {text} is not three numbers of images.",
            "Give train, val and test, as in --count rest/200/100. One of them may be 'rest'.",
        )
    return tuple(None if part == "rest" else int(part) for part in parts)


def _parse_percent(setting: str, text: str) -> Fraction:
    number = text.strip(" %").replace(",", ".")
    if not re.fullmatch(_NUMBER, number) or Fraction(number) > 100:
        raise UsageError(f"{flag(setting)} {text} is not a percentage.", "Give a number from 0 to 100.")
    return Fraction(number) / 100
