from fractions import Fraction

import numpy as np
import pandas
import pandas as pd
import pytest
import sympy
from scipy import sparse

import toricperm as tp
from tests import oracle

TWO_WAY = [(0, 1), (0, 2), (1, 2)]
CUBIC = [[1, 1, 1, 1], [0, 1, 2, 3]]


@pytest.mark.parametrize(
    ("shape", "margins", "zeros"),
    [
        ((2, 3), [(0,), (1,)], []),
        ((2, 3, 2), TWO_WAY, []),
        ((2, 3, 2), TWO_WAY, [(0, 0, 0), (0, 0, 1), (1, 2, 1)]),
        ((4,), [()], [(2,)]),
    ],
)
def test_a_table_model_has_the_rows_of_its_margins(shape, margins, zeros):
    model = tp.table_model(shape, margins, zeros)
    expected = oracle.table_matrix(shape, margins, zeros)
    assert sorted(model.matrix.toarray().tolist(), reverse=True) == expected.tolist()
    assert list(model.outcomes) == [cell for cell in np.ndindex(shape) if cell not in zeros]
    assert model.rank == np.linalg.matrix_rank(expected)


def test_statistics_are_the_margins_that_they_name():
    table = np.array([[0, 2, 3], [4, 5, 6]])
    model = tp.table_model(table.shape, structural_zeros=table == 0)
    totals = dict(zip(model.statistics, model.matrix @ table[model.cells], strict=True))
    assert totals == {"0,+": 5, "1,+": 15, "+,0": 4, "+,1": 7, "+,2": 9}


def test_a_3x3_table_without_its_diagonal_needs_one_cubic():
    basis = tp.table_model((3, 3), structural_zeros=np.eye(3, dtype=bool)).markov_basis()
    assert set(str(basis[0]).split(" - ")) == {"x[0,1]*x[1,2]*x[2,0]", "x[0,2]*x[1,0]*x[2,1]"}
    assert len(basis) == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (((2, 0),), "positive sizes"),
        (((2, 2), [(1, 2)]), "outside 0 to 1"),
        (((2, 2), []), "needs a margin"),
        (((2, 2), None, [(2, 0)]), "outside the table"),
        (((2, 2), None, np.ones((2, 2), bool)), "every cell"),
        (((2, 2), None, np.ones((3, 2), bool)), "has shape"),
        (((2, 2), None, [0, 1]), "2 indices each"),
    ],
)
def test_a_bad_table_is_named(arguments, cause):
    with pytest.raises(tp.InputError, match=cause):
        tp.table_model(*arguments)


def test_a_huge_table_is_refused():
    with pytest.raises(tp.TooLarge, match="1,000,000,000,000 columns"):
        tp.table_model([10] * 12).markov_basis()


@pytest.mark.parametrize(
    "form", [list, np.array, pd.DataFrame, sympy.Matrix, sparse.csc_array, lambda rows: np.array(rows, np.float32)]
)
def test_a_matrix_may_come_in_any_usual_form(form):
    assert tp.matrix_model(form(CUBIC)).matrix.toarray().tolist() == CUBIC


@pytest.mark.parametrize("big", [2**53 + 1, 2**63 + 1, 10**30])
def test_large_integers_are_not_rounded(big):
    assert tp.matrix_model([[big, -1, 2.0]]).design.to_dense().tolist() == [[big, -1, 2]]


@pytest.mark.parametrize(
    ("matrix", "cause"),
    [
        ([[1, 2], [3]], "differ in length"),
        ([[1, 2.5]], "2.5"),
        ([[1, Fraction(1, 2)]], "integers"),
        ([[1, float("nan")]], "nan"),
        ([[1, 1e30]], "too large for a float"),
        ([["a", 1]], "'a'"),
        ([1, 2, 3], "list of rows"),
        ([[]], "no columns"),
    ],
)
def test_a_bad_matrix_is_named(matrix, cause):
    with pytest.raises(tp.InputError, match=cause):
        tp.matrix_model(matrix)


def test_a_model_keeps_its_matrix_when_the_caller_changes_theirs():
    given = np.array(CUBIC)
    model = tp.matrix_model(given)
    given[0, 0] = model.matrix.data[0] = 9
    assert model.design.to_dense().tolist() == CUBIC


def test_labels_must_fit_the_matrix():
    with pytest.raises(tp.InputError, match="4 columns, but 2"):
        tp.matrix_model(CUBIC, "ab")
    with pytest.raises(tp.InputError, match="same name"):
        tp.matrix_model(CUBIC, "abca")


def test_counts_named_by_outcome_are_fitted_to_those_outcomes():
    model = tp.matrix_model([[1, 1, 1], [0, 1, 2]], "pqr")
    for named in ({"r": 9, "p": 1}, pandas.Series([9, 0, 1], index=list("rqp")), pandas.Series([1, 0, 9])):
        assert tp.fit(model, named).data.tolist() == [1, 0, 9]
    with pytest.raises(tp.InputError, match='"s" has a count'):
        tp.fit(model, {"p": 1, "s": 2})
