import numpy as np
import pytest

import toricperm as tp
from tests import oracle


def matrices():
    yield from (oracle.ranking_matrix(name, 4) for name in oracle.MODELS)
    yield oracle.table_matrix((3, 3, 3), [(0, 1), (0, 2), (1, 2)])
    for seed in range(15):
        yield np.random.default_rng(seed).integers(1, 4, (1 + seed % 3, 7))


@pytest.mark.parametrize("matrix", list(matrices()))
def test_listing_fibres_gives_the_low_moves_of_the_whole_basis(matrix):
    whole = tp.markov_basis(matrix, "native").to_array()
    for degree in 1, 2, 3, 4, 12:
        found = tp.markov_basis(matrix, "native", max_degree=degree)
        low = whole[whole.clip(0) @ found.grading <= degree]
        assert found.to_array().tolist() == low.tolist()
        assert found.max_degree == degree
        assert not found.complete or len(low) == len(whole)


@pytest.mark.parametrize(
    "name, n, degrees",
    [
        ("birkhoff", 5, {2: 1050, 3: 28840}),
        ("bi-L", 5, {2: 498, 3: 32, 4: 10176}),
        ("S", 5, {2: 270, 3: 5280}),
        ("bi-L", 6, {2: 22502}),
        ("inversion", 6, {2: 130377}),
    ],
)
def test_ranking_models_have_their_known_low_degree_counts(name, n, degrees):
    found = tp.markov_basis(tp.model(name, n).design, "native", max_degree=max(degrees))
    assert found.degrees == degrees
    assert not found.complete


def test_a_matrix_without_a_grading_has_no_degree_to_stop_at():
    with pytest.raises(tp.InputError, match="no positive grading"):
        tp.markov_basis([[1, -1, 2]], max_degree=3)
