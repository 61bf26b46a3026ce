from itertools import permutations
from math import factorial

import numpy as np
import pytest

import toricperm as tp
from tests import oracle
from toricperm_backends.budget import Budget
from toricperm_backends.native.symmetry.classes import move_classes
from toricperm_backends.native.symmetry.search import column_symmetries
from toricperm_backends.sparse_rows import SparseRows


def symmetries(matrix):
    return column_symmetries(SparseRows.from_dense(matrix), Budget())


def keeps_the_row_space(matrix, permutation):
    return np.linalg.matrix_rank(np.vstack([matrix, matrix[:, permutation]])) == np.linalg.matrix_rank(matrix)


def test_the_group_is_the_one_that_brute_force_finds():
    for seed in range(25):
        matrix = np.random.default_rng(seed).integers(-(seed % 2), 2, (1 + seed % 4, 5))
        found = symmetries(matrix)
        assert all(keeps_the_row_space(matrix, generator) for generator in found.generators)
        assert found.order == sum(keeps_the_row_space(matrix, list(p)) for p in permutations(range(5)))


@pytest.mark.parametrize(
    "matrix, order",
    [
        (oracle.ranking_matrix("birkhoff", 5), 2 * factorial(5) ** 2),
        (oracle.table_matrix((3, 4, 4), [(0, 1), (0, 2), (1, 2)]), 2 * factorial(3) * factorial(4) ** 2),
        (np.ones((1, 30), int), factorial(30)),
    ],
)
def test_known_groups_have_their_orders(matrix, order):
    assert symmetries(matrix).order == order


def test_columns_that_differ_below_rounding_are_not_swapped():
    assert symmetries([[10**15, 10**15 + 1, 10**15]]).order == 2


def test_3x3x3_tables_have_one_class_of_quartics_and_one_of_sextics():
    basis = tp.markov_basis(oracle.table_matrix((3, 3, 3), [(0, 1), (0, 2), (1, 2)]))
    classes = move_classes(basis.design, basis.moves, Budget())
    assert abs(classes.moves.to_dense()).sum(axis=1).tolist() == [8, 12]
    assert classes.sizes.tolist() == [27, 54]
