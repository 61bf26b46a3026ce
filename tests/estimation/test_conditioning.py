"""The fit of a matrix depends only on its row space."""

from math import log

import numpy as np
import pytest

import toricperm as tp
from tests import ballot_oracle as brute

DOSES = [0, 1, 10, 100, 1000, 10_000, 100_000]


def powers(first):
    return [[(first + step) ** power for step in range(5)] for power in range(3)]


@pytest.mark.parametrize("digits", [3, 5, 6, 7, 8, 20, 90])
def test_a_far_cell_does_not_hide_a_geometric_law(digits):
    fit = tp.fit([[1, 1, 1, 1], [0, 1, 2, 10**digits]], [400, 200, 100, 0])
    assert fit.expected() == pytest.approx([400, 200, 100, 0])
    assert fit.parameters()["estimate"].tolist() == pytest.approx([-log(2)])


def test_entries_too_far_apart_for_floating_point_are_refused():
    with pytest.raises(tp.TooLarge, match="times others"):
        tp.fit([[0, 1, 2, 10**400]], [400, 200, 100, 0])


def test_a_dose_response_table_has_the_deviance_of_logistic_regression():
    """statsmodels gives 0.02272."""
    matrix = np.vstack([np.hstack([np.eye(7, dtype=int)] * 2), [1] * 7 + [0] * 7, DOSES + [0] * 7])
    fit = tp.fit(matrix, [10, 14, 73, 100, 100, 100, 100, 90, 86, 27, 0, 0, 0, 0])
    assert (fit.deviance, fit.df) == (pytest.approx(0.02272, abs=5e-6), 5)


@pytest.mark.parametrize("first", [0, 1_700_000_000])
def test_a_quadratic_trend_does_not_depend_on_the_origin_of_time(first):
    assert tp.fit(powers(first), [3, 5, 9, 12, 30]).deviance == pytest.approx(0.603, abs=5e-4)
    on_a_face = tp.fit(powers(first), [0, 4, 7, 0, 0])
    assert (on_a_face.deviance, on_a_face.facial_set_size) == (pytest.approx(0, abs=1e-9), 2)


@pytest.mark.parametrize(("far", "counts", "size"), [(10**10, [0, 5, 0, 0], 4), (3000, [5, 0, 0, 0], 1)])
def test_only_an_end_of_a_segment_is_a_face_of_it(far, counts, size):
    assert tp.fit([[1, 1, 1, 1], [0, 1, 2, far]], counts).facial_set_size == size


@pytest.mark.parametrize("largest", [1, 4])
def test_scaling_shifting_and_mixing_rows_changes_nothing(largest):
    rng = np.random.default_rng(largest)
    for _ in range(40):
        rows, width = rng.integers(1, 5), rng.integers(3, 10)
        matrix, counts = rng.integers(0, largest + 1, (rows, width)), rng.poisson(2, width) * rng.integers(0, 2, width)
        counts[0] += 1
        mixing = np.tril(rng.integers(-9, 10, (rows, rows)), -1) + np.diag(10 ** rng.integers(0, 13, rows))
        mixed = mixing.astype(object) @ matrix + rng.integers(0, 10**15, (rows, 1)).astype(object)
        plain, fit = tp.fit(matrix, counts), tp.fit(mixed[rng.permutation(rows)], counts)
        assert ((fit.expected() > 0) == brute.facial_set(np.vstack([matrix, np.ones(width)]), counts)).all()
        assert matrix @ fit.expected() == pytest.approx(matrix @ counts)
        assert (fit.expected(), fit.df) == (pytest.approx(plain.expected(), rel=1e-6), plain.df)


def test_a_fit_expects_the_observed_statistics_whatever_the_spread_of_the_entries():
    rng = np.random.default_rng(0)
    for _ in range(60):
        matrix = rng.integers(-3, 4, (3, 7)) * 10 ** (rng.integers(0, 16, (3, 7)) * (rng.random((3, 7)) < 0.4))
        counts = rng.poisson(10 ** rng.uniform(0, 6, 7)) * (rng.random(7) < 0.7) + (np.arange(7) == 0)
        expected = tp.fit(matrix, counts).expected()
        assert (abs(matrix @ (expected - counts)) <= 1e-8 * (abs(matrix) @ (expected + counts)) + 1e-100).all()


def test_a_matrix_of_zeros_and_ones_that_floating_point_takes_for_singular_keeps_its_rank():
    """The triangle has determinant 1, and the entries of its inverse grow as Fibonacci's numbers do."""
    gaps = np.subtract.outer(np.arange(70), np.arange(70))
    triangle = ((gaps == 0) | ((gaps > 0) & (gaps % 2 == 1))).astype(int)
    counts = np.arange(1, 72)
    fit = tp.fit(np.column_stack([triangle, np.zeros(70, int)]), counts)
    assert (fit.df, fit.expected()) == (0, pytest.approx(counts))
