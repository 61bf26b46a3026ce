from math import comb, factorial

import numpy as np
import pytest

import toricperm as tp
from tests import oracle
from tests.inference.exact.brute_force import null_law
from toricperm.algebra.fibres.two_way import routes, two_way_layout
from toricperm_backends.budget import UNLIMITED
from toricperm_backends.external import barvinok
from toricperm_backends.sparse_rows import SparseRows

needs_barvinok = pytest.mark.skipif(not barvinok.installed(), reason="barvinok is not installed")
HAIR, EYES = [220, 215, 93, 64], [108, 286, 71, 127]


def tables_with(rows, columns):
    return tp.fibre(tp.table_model((len(rows), len(columns))), statistic=[*rows, *columns])


@pytest.mark.parametrize(
    ("rows", "columns", "number"),
    [
        (HAIR, EYES, 1_225_914_276_768_514),
        ([65, 25, 45], [10, 62, 13, 11, 39], 239_382_173),
        ([1] * 25, [1] * 25, factorial(25)),
        ([500] * 3, [500] * 3, comb(502, 2) + 3 * comb(503, 4)),
        ([10**9, 2 * 10**9], [10**9] * 3, comb(10**9 + 2, 2)),
        ([3, 0, 4], [0, 2, 5], 3),
        ([3, 4], [2, 6], 0),
    ],
)
def test_two_way_tables_have_their_known_numbers(rows, columns, number):
    assert tables_with(rows, columns).count("native") == number


@pytest.mark.parametrize("seed", range(15))
def test_every_route_counts_what_brute_force_lists(seed):
    rng = np.random.default_rng(seed)
    shape = rng.integers(2, 5), rng.integers(2, 7)
    table = np.zeros(shape, int)
    table[np.arange(6) % shape[0], np.arange(6) % shape[1]] = 1
    np.add.at(table, (rng.integers(shape[0], size=2), rng.integers(shape[1], size=2)), 1)
    wanted = len(null_law(oracle.table_matrix(shape, [(0,), (1,)]), table.ravel()))
    assert {route.count(UNLIMITED) for route in routes(table.sum(1).tolist(), table.sum(0).tolist())} == {wanted}


def test_routes_agree_on_a_number_that_needs_several_primes():
    (number,) = {route.count(UNLIMITED) for route in routes([7] * 5, [3] * 10 + [5]) if route.work < 10**9}
    assert number > 2**40


def test_the_layers_of_a_conditional_independence_are_counted_apart():
    table = np.stack([np.diag([500] * 3), np.diag([400] * 3)], axis=2)
    first, second = (comb(n + 2, 2) + 3 * comb(n + 3, 4) for n in (500, 400))
    assert tp.fibre(tp.table_model((3, 3, 2), [(0, 2), (1, 2)]), table).count("native") == first * second


@pytest.mark.parametrize(
    "matrix",
    [
        tp.table_model((3, 3), structural_zeros=[(0, 0)]).matrix.toarray(),
        oracle.table_matrix((2, 2, 2), [(0,), (1,)]),
        [[1, 1, 0], [0, 1, 1], [1, 0, 1]],
        2 * oracle.table_matrix((2, 2), [(0,), (1,)]),
    ],
)
def test_other_matrices_are_no_two_way_tables(matrix):
    assert two_way_layout(SparseRows.from_dense(matrix)) is None


def test_without_barvinok_a_refusal_says_how_to_get_it(monkeypatch, tmp_path):
    monkeypatch.setenv(barvinok.VARIABLE, str(tmp_path))
    large = tp.fibre(tp.table_model((3, 3, 3), [(0, 1), (0, 2), (1, 2)]), np.full(27, 50))
    with pytest.raises(tp.TooLarge, match="conda install"):
        large.count()
    with pytest.raises(tp.Unsupported, match="barvinok was not found"):
        large.count("barvinok")
    with pytest.raises(tp.InputError, match="no backend"):
        large.count("latte")


@needs_barvinok
@pytest.mark.parametrize("seed", range(5))
def test_barvinok_counts_what_a_search_visits(seed):
    rng = np.random.default_rng(seed)
    matrix = np.vstack([rng.integers(-2, 4, (2, 7)), rng.integers(1, 3, 7)])
    points = tp.fibre(matrix, rng.integers(0, 6, 7))
    assert points.count("barvinok") == len(points.points())


@needs_barvinok
def test_barvinok_takes_over_where_there_are_too_many_points_to_visit():
    assert tables_with(HAIR, EYES).count("barvinok") == 1_225_914_276_768_514
    assert tables_with([10**7] * 3, [10**7] * 3).count() == comb(10**7 + 2, 2) + 3 * comb(10**7 + 3, 4)
    assert tp.fibre([[1] * 6], statistic=[10**6]).count() == comb(10**6 + 5, 5)
    assert tp.fibre([[2, 4]], statistic=[7]).count("barvinok") == 0


@needs_barvinok
def test_barvinok_agrees_on_a_table_whose_middle_columns_are_multiplied_in():
    points = tables_with([310, 270, 420], [150, 240, 180, 200, 130, 100])
    assert points.count("native") == points.count("barvinok")
