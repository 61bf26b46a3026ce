from itertools import product
from math import comb

import networkx as nx
import numpy as np
import pytest

from tests import oracle
from toricperm import InputError, TooLarge, model
from toricperm.algebra.fibres.fibre import fibre
from toricperm.algebra.fibres.size import log10_gaussian_size
from toricperm_backends.sparse_rows import SparseRows


def listed(found):
    return sorted(map(tuple, found.points().to_dense().tolist()))


def two_way(size):
    return oracle.table_matrix((size, size), [[0], [1]])


@pytest.mark.parametrize("seed", range(25))
def test_a_fibre_is_what_brute_force_lists(seed):
    rng = np.random.default_rng(seed)
    grading = rng.integers(1, 4, 5)
    matrix = np.vstack([grading, rng.integers(-2 * (seed % 2), 3, (seed % 3, 5))])
    matrix[0] -= (seed % 2) * matrix[1:].sum(axis=0)
    point = rng.integers(0, 2, 5)
    box = np.array(list(product(*(range(grading @ point // weight + 1) for weight in grading))))
    expected = sorted(map(tuple, box[(box @ matrix.T == matrix @ point).all(axis=1)].tolist()))
    assert listed(fibre(matrix, point)) == expected
    assert listed(fibre(matrix, statistic=matrix @ point)) == expected
    assert fibre(matrix, point).count() == len(expected)


@pytest.mark.parametrize("name", oracle.MODELS)
def test_fibres_of_the_ranking_models(name):
    for points in sorted(oracle.fibres(oracle.ranking_matrix(name, 4), 3), key=len)[-5:]:
        assert listed(fibre(model(name, 4), points[0])) == sorted(points)


def test_magic_squares_are_counted_by_macmahons_formula():
    total = 45
    squares = fibre(two_way(3), statistic=[total] * 6)
    expected = comb(total + 2, 2) + 3 * comb(total + 3, 4)
    assert squares.count() == len(squares.points()) == expected
    assert squares.estimated_size() == pytest.approx(expected, rel=0.2)
    columns = SparseRows.from_dense(two_way(3).T)
    assert log10_gaussian_size(columns, squares.statistic) == pytest.approx(np.log10(expected), abs=0.5)


def test_a_search_gives_up_at_either_limit():
    squares = fibre(two_way(4), statistic=[1] * 8)
    assert len(squares.points_within(24)) == 24
    assert squares.points_within(23) is None
    assert squares.points_within(24, max_steps=50) is None


@pytest.mark.parametrize(("matrix", "image"), [([[2, 4]], [3]), ([[1, 1]], [-1]), ([[1, -1], [1, 1]], [0, 1])])
def test_a_statistic_that_no_counts_have_gives_an_empty_fibre(matrix, image):
    assert fibre(matrix, statistic=image).count() == 0


def test_the_fibre_of_zero_is_one_point():
    assert listed(fibre([[1, 2]], [0, 0])) == [(0, 0)]


@pytest.mark.parametrize("matrix", [[[1, -1]], [[1, 0]]])
def test_an_infinite_fibre_is_refused(matrix):
    with pytest.raises(InputError, match="infinite"):
        fibre(matrix, [1, 1]).count()


@pytest.mark.parametrize(
    "huge", [(two_way(8), [10] * 64), (model("bi-L", 5), [40] * 120), (model("inversion", 6), ([1] + [0] * 17) * 40)]
)
def test_a_huge_fibre_is_refused_with_its_size(huge):
    for action in ("points", "count"):
        with pytest.raises(TooLarge, match=r"e\+\d\d+ points"):
            getattr(fibre(*huge), action)()


def test_basic_moves_make_the_permutation_matrices_a_complete_bipartite_graph():
    rows = np.eye(3, dtype=int)
    differences = [rows[0] - rows[1], rows[0] - rows[2], rows[1] - rows[2]]
    moves = [np.outer(a, b).ravel() for a in differences for b in differences]
    squares = fibre(two_way(3), rows.ravel())
    assert nx.is_isomorphic(squares.graph(moves), nx.complete_bipartite_graph(3, 3))
    assert squares.graph([]).number_of_edges() == 0
    assert squares.graph([[1] + [0] * 8]).number_of_edges() == 0
