import numpy as np
import pytest
import sympy
from scipy.optimize import linprog
from sympy.matrices.normalforms import invariant_factors

from toricperm_backends.linalg.flag import find_flag
from toricperm_backends.linalg.lattice import in_kernel, kernel_basis, positive_grading, rank
from toricperm_backends.sparse_rows import SparseRows


def random_matrix(seed, largest=4):
    rng = np.random.default_rng(seed)
    return rng.integers(-2 * (seed % 2), largest, (rng.integers(1, 4), rng.integers(1, 7)))


@pytest.mark.parametrize("largest", [4, 10**12])
def test_kernel_basis_spans_a_saturated_lattice_of_the_right_rank(largest):
    for seed in range(40):
        matrix = random_matrix(seed, largest).astype(object)
        rows = SparseRows.from_dense(matrix)
        basis = kernel_basis(rows, reduced=seed % 3 == 0).to_dense().astype(object)
        assert rank(rows) == sympy.Matrix(matrix).rank() == matrix.shape[1] - len(basis)
        assert not (basis @ matrix.T).any()
        if len(basis):
            assert set(invariant_factors(sympy.Matrix(basis))) == {1}


def test_a_variable_is_unbounded_exactly_if_a_non_negative_relation_holds_it():
    for seed in range(60):
        matrix = random_matrix(seed)
        flag = find_flag(SparseRows.from_dense(matrix))
        for position, column in enumerate(flag.columns):
            cost = -np.eye(matrix.shape[1])[column]
            most = -linprog(cost, A_eq=matrix, b_eq=np.zeros(len(matrix)), bounds=(0, 1)).fun
            assert (most > 1e-9) == (position >= flag.bounded)
        grading = positive_grading(SparseRows.from_dense(matrix))
        assert (grading is None) == (flag.bounded < matrix.shape[1])
        if grading is not None:
            assert (grading > 0).all()
            assert np.linalg.matrix_rank(np.vstack([matrix, grading])) == np.linalg.matrix_rank(matrix)


def test_the_grading_is_all_ones_where_the_rows_span_it():
    assert positive_grading(SparseRows.from_dense([[3, 2, 1], [0, 2, 4]])).tolist() == [1, 1, 1]


def test_the_kernel_check_is_not_fooled_by_wrapping_or_carries():
    assert not in_kernel(SparseRows.from_dense([[2**32, 0]]), SparseRows.from_dense([[2**32, 1]]))[0]
    moves = np.array([[a, b] for a in range(-9, 10) for b in range(-9, 10)])
    inside = in_kernel(SparseRows.from_dense(np.eye(2, dtype=int)), SparseRows.from_dense(moves))
    assert moves[inside].tolist() == [[0, 0]]
