"""How many images each split should get."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from dl_split.core.columns import Bools, Floats, Ints, factorize
from dl_split.core.errors import ImpossibleRequestError, UsageError
from dl_split.core.phrases import count
from dl_split.core.sizes import Counts, Ratio, Sizes, largest_remainder
from dl_split.core.splits import EXCLUDED, TEST, VAL
from dl_split.core.table import ImageTable


@dataclass(frozen=True, slots=True)
class Target:
    """The sizes asked for. Images fall into pools, each with its own sizes: usually there is one."""

    pool: Ints
    """For each image, its pool, or -1 if it does not count towards the sizes."""
    sizes: tuple[Sizes, ...]
    """For each pool."""

    @property
    def counted(self) -> Bools:
        return self.pool >= 0

    @property
    def quotas(self) -> Ints:
        """Pools by bins: how many images each bin should hold."""
        images = np.bincount(self.pool[self.counted], minlength=len(self.sizes)).tolist()
        return np.array([sizes.quotas(number) for sizes, number in zip(self.sizes, images, strict=True)])

    @property
    def shares(self) -> Floats:
        """Pools by bins: the quotas as parts of 1, before any rounding."""
        if ratios := [[*map(float, sizes.shares), 0] for sizes in self.sizes if isinstance(sizes, Ratio)]:
            return np.array(ratios)
        quotas = self.quotas
        shares: Floats = quotas / np.maximum(quotas.sum(axis=1, keepdims=True), 1)
        return shares

    @property
    def slack(self) -> Floats:
        """For each bin, its part of any difference that a full or closed bin leaves."""
        sizes = self.sizes[0]
        if isinstance(sizes, Ratio):
            return np.array([*map(float, sizes.shares), 0])
        rest = (*sizes.numbers, None).index(None)
        return np.array([float(split == rest) for split in range(EXCLUDED + 1)])

    def whole_sizes(self, reached: Floats) -> Ints:
        """The sizes that `reachable` gave for all images, rounded. If they are as wished, they are the quotas."""
        quotas = self.quotas
        if np.allclose(reached, quotas.sum(axis=1) @ self.shares, rtol=1e-9, atol=1e-6):
            return np.asarray(quotas.sum(axis=0))
        weights = [Fraction(max(size, 0)).limit_denominator(10**6) for size in reached.tolist()]
        return np.array(largest_remainder(int(quotas.sum()), weights))

    def without(self, rows: Bools) -> Target:
        return Target(np.where(rows, -1, self.pool), self.sizes)

    def amounts(self, rows: Ints, stratum: Ints, amount: Ints, strata: int) -> Floats:
        """Bins by strata: what the bins should hold of entries of counted rows."""
        pool = self.pool[rows]
        return np.array([np.bincount(stratum, amount * shares[pool], strata) for shares in self.shares.T], float)


def target_of(table: ImageTable, sizes: Sizes, counted: Bools, barred_from_train: Bools) -> Target:
    """The last bin of a target takes the images that a `--count` leaves over."""
    pool, pools = np.zeros(len(table), np.int64), [sizes]
    if isinstance(sizes, Counts) and sizes.per_class:
        pool, classes = factorize(table.label)
        pools = [sizes] * len(classes)
    elif isinstance(sizes, Ratio) and barred_from_train.any():
        val, test = sizes.shares[VAL], sizes.shares[TEST]
        shared = (val / (val + test), test / (val + test)) if val + test else (Fraction(0), Fraction(1))
        pool, pools = barred_from_train.astype(np.int64), [sizes, Ratio((Fraction(0), *shared))]
    return Target(np.where(counted, pool, -1), tuple(pools))


def equal_target(counted: Bools, bins: int) -> Target:
    return Target(np.where(counted, 0, -1), (Ratio((Fraction(1, bins),) * bins),))


def refuse_too_few(table: ImageTable, sizes: Sizes, counted: Bools, barred_from_train: Bools) -> None:
    """Refuse a `--count` that these images cannot fill."""
    if not isinstance(sizes, Counts):
        return
    needed = sizes.fixed + (sizes.numbers[0] is None)
    classes, names = factorize(table.label[counted])
    if sizes.per_class and len(table.take(counted).label_entries()[0]) > len(classes):
        raise UsageError("--per-class cannot be used on images with several labels.", "Leave --per-class out.")
    pools = zip(names, np.bincount(classes), strict=True) if sizes.per_class else [("", len(classes))]
    for name, images in pools:
        if images < needed:
            whose = f"the class '{name}' has" if name else "there are"
            raise ImpossibleRequestError(
                f"--count needs {count(needed, 'image')}, but {whose} only {images:,} to draw from.",
                "Lower the counts, or use --ratio.",
            )
    barred = int(np.sum(barred_from_train & counted))
    if barred and sizes.numbers[0] is None and (sizes.per_class or barred > sizes.fixed):
        raise ImpossibleRequestError(
            f"--train-on keeps {count(barred, 'image')} out of train, and --count has no room for them.",
            "Give train a number and let test take the rest, as in --count 200/50/rest, or use --ratio.",
        )


def reachable(wished: Floats, held: Floats, is_open: Bools, slack: Floats) -> Floats:
    """Bins by strata: the targets, once closed and overfull bins are taken as they are."""
    fixed = np.broadcast_to(~is_open[:, None], wished.shape)
    targets = wished
    for _ in range(len(wished)):
        difference = np.where(fixed, wished - held, 0).sum(axis=0)
        weights = slack[:, None] * ~fixed
        weights = np.where(weights.any(axis=0), weights, (wished + 1e-9) * ~fixed)
        total = weights.sum(axis=0)
        targets = np.where(fixed, held, wished + difference * weights / np.where(total, total, 1))
        fixed = fixed | (held > targets + 1e-9)
    return targets
