"""The index finds near vectors in any orientation, with far less work than comparing all pairs."""

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from dl_split.groups.similar.frames import index
from dl_split.groups.similar.frames.orientation import ORIENTATIONS, orient_vectors
from dl_split.groups.similar.frames.products import Products, parts_of, turnable_parts_of
from dl_split.groups.similar.frames.vectors import LENGTH, unit_vectors
from dl_split.scan.signature import FREQUENCIES


@pytest.fixture(autouse=True)
def one_blas_thread():
    """As in `find_similar`. On a busy machine BLAS's threads spend their time waiting for each other."""
    with threadpool_limits(1, user_api="blas"):
        yield


def twins(count: int) -> tuple[np.ndarray, np.ndarray]:
    """Random vectors, then a disturbed twin of each; and the orientations that were applied to the twins."""
    random = np.random.default_rng(3)
    originals = random.normal(size=(count, FREQUENCIES**2))
    copies = originals + random.normal(scale=0.3, size=originals.shape)
    orientations = random.integers(ORIENTATIONS, size=count)
    for each in range(ORIENTATIONS):
        copies[orientations == each] = orient_vectors(copies[orientations == each], each)
    return np.rint(LENGTH * unit_vectors(np.vstack([originals, copies]))).astype(np.int8), orientations


@pytest.mark.parametrize("count", [3, 300, 5000])
@pytest.mark.parametrize("every", [1, 10])
def test_the_nearest_neighbour_is_the_twin_in_its_orientation(count, every):
    vectors, orientations = twins(count)
    is_query = np.arange(2 * count) % every == 0
    found = index.nearest(vectors, is_query, 8, jobs=2)
    queries = np.flatnonzero(is_query)
    is_found = found.row[:, 0] == (queries + count) % (2 * count)
    assert is_found.mean() > 0.99
    is_twin = is_found & (queries >= count) & (found.distance[:, 0] < 0.5)  # a few meet by chance, wrongly turned
    assert np.array_equal(found.orientation[is_twin, 0], orientations[queries[is_twin] - count])
    assert (np.diff(found.distance) >= 0).all()
    for query, line in zip(queries.tolist(), found.row.tolist(), strict=True):
        assert len(set(line) - {query, -1}) == min(8, 2 * count - 1)


def test_products_by_parity_equal_those_of_all_eight_orientations():
    fixed, turnable = np.split(twins(20)[0], [25])
    plain = np.array([fixed.astype(int) @ orient_vectors(turnable, each).T for each in range(ORIENTATIONS)])
    products = Products(parts_of(fixed), turnable_parts_of(turnable))
    assert np.array_equal(products.best(), plain.max(axis=0))
    assert np.array_equal(products.orientations(np.indices(plain.shape[1:], np.int32)[1]), plain.argmax(axis=0))


@pytest.mark.parametrize("identical", [False, True])
def test_work_grows_far_slower_than_the_number_of_pairs(monkeypatch, identical):
    closest, products = index._closest, []

    def counted(table, *rest):
        products[-1] += table.size
        return closest(table, *rest)

    monkeypatch.setattr(index, "_closest", counted)
    for count in (1000, 8000):
        vectors, _ = twins(count)
        if identical:
            vectors[:] = vectors[0]
        products.append(0)
        assert (index.nearest(vectors, np.ones(len(vectors), bool), 8, jobs=1).row >= 0).all()
    assert products[1] < 24 * products[0]  # all pairs would be 64 times as many
