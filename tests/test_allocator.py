"""The draw, on arrays alone, so that it can be tried thousands of times."""

from itertools import product
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.model_selection import StratifiedGroupKFold

from dl_split.core.columns import texts
from dl_split.core.settings import Settings
from dl_split.core.sizes import sizes_of
from dl_split.core.splits import NOWHERE
from dl_split.core.table import ImageTable
from dl_split.selection.draw import Draw, Strata
from dl_split.selection.targets import target_of

SHARES = np.array([0.7, 0.2, 0.1])


def draw(labels, groups, seed=0, ratio="70/20/10", keys=None):
    _, first, group = np.unique(groups, return_index=True, return_inverse=True)
    count = len(group)
    table = ImageTable.of(Path(), texts(map(str, range(count))), label=texts(map(str, labels)))
    target = target_of(table, sizes_of(Settings(ratio=ratio)), np.ones(count, bool), np.zeros(count, bool))
    keys = np.arange(count, dtype=np.uint64) if keys is None else keys
    plan = Draw(Strata.of(table), target, keys, np.full(count, NOWHERE), np.ones((count, 4), bool), seed)
    return plan.run(first[group])


def worst_deviation(labels, splits):
    return max(
        np.abs(np.bincount(splits[labels == c], minlength=3) / np.sum(labels == c) - SHARES).max() for c in set(labels)
    )


def uneven_groups(seed):
    """2,000 images in 150 uneven groups, each mostly of one of 8 skewed classes."""
    random = np.random.default_rng(seed)
    skew = 0.62 ** np.arange(8)
    weights = random.lognormal(0, 0.8, 150)
    groups = np.concatenate([np.arange(150), random.choice(150, 1850, p=weights / weights.sum())])
    main, other = (random.choice(8, size, p=skew / skew.sum()) for size in (150, 2000))
    return np.where(random.random(2000) < 0.7, main[groups], other), groups


@pytest.mark.filterwarnings("ignore:The least populated class")
def test_per_class_error_is_at_most_a_quarter_of_scikit_learns():
    ours, theirs = [], []
    for seed in range(10):
        labels, groups = uneven_groups(seed)
        merged = np.zeros(len(labels), int)
        folds = StratifiedGroupKFold(10, shuffle=True, random_state=seed).split(labels, labels, groups)
        for fold, (_, rows) in enumerate(folds):
            merged[rows] = (fold >= 7) + (fold >= 9)
        theirs.append(worst_deviation(labels, merged))
        ours.append(worst_deviation(labels, draw(labels, groups, seed)))
    assert np.mean(ours) <= np.mean(theirs) / 4


def coverage(labels, splits):
    """What the design ranks first: classes in train, then in val and test, then splits that are not empty."""
    cells = set(zip(labels, splits, strict=True))
    return sum(s == 0 for _, s in cells), sum(s > 0 for _, s in cells), len(set(splits))


@settings(max_examples=150)
@given(st.lists(st.lists(st.sampled_from("abcd"), min_size=1, max_size=5), min_size=1, max_size=6), st.integers(0, 99))
def test_class_coverage_is_the_best_that_any_assignment_has(contents, seed):
    labels = [label for group in contents for label in group]
    groups = np.array([number for number, group in enumerate(contents) for _ in group])
    best = max(
        coverage(labels, np.array(choice)[groups].tolist()) for choice in product(range(3), repeat=len(contents))
    )
    assert coverage(labels, draw(labels, groups, seed).tolist()) == best


@settings(max_examples=60)
@given(st.lists(st.integers(10, 60), min_size=1, max_size=8), st.integers(0, 99))
def test_single_images_meet_the_totals_exactly_and_each_class_closely(sizes, seed):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    splits = draw(labels, np.arange(len(labels)), seed)
    assert np.bincount(splits).tolist() == sizes_of(Settings()).quotas(len(labels))[:3]
    for label, size in enumerate(sizes):
        assert np.abs(np.bincount(splits[labels == label]) - size * SHARES).max() < 1.5


def test_large_groups_reach_test_about_as_often_as_small_ones():
    sizes = np.array([12] * 12 + [4] * 30 + [1] * 136)
    groups = np.repeat(np.arange(len(sizes)), sizes)
    splits = np.array([draw(groups % 2, groups, seed) for seed in range(200)])
    for size in (12, 4, 1):
        assert np.mean(splits[:, sizes[groups] == size] == 2) == pytest.approx(0.1, abs=0.02)
    assert np.mean(splits == 2, axis=0).min() > 0.02


def test_the_order_of_the_rows_does_not_matter():
    labels, groups = uneven_groups(0)
    order = np.random.default_rng(1).permutation(len(labels))
    shuffled = draw(labels[order], groups[order], keys=order.astype(np.uint64))
    assert shuffled.tolist() == draw(labels, groups)[order].tolist()


def test_a_thousand_classes_each_reach_every_split():
    labels = np.repeat(np.arange(1000), 11)
    splits = draw(labels, np.arange(len(labels)))
    assert np.bincount(splits).tolist() == [7700, 2200, 1100]
    assert len(set(zip(labels, splits, strict=True))) == 3000
