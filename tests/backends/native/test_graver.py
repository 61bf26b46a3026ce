"""The completion itself: its criteria, its symmetries, its threads and its arithmetic."""

from itertools import permutations
from math import comb, factorial

import numpy as np
import pytest

import toricperm as tp
from tests.diophantine_oracle import as_set, both_signs, magic_squares
from toricperm_backends.native.graver import completion, lift

THREE_WAY = [(0, 1), (0, 2), (1, 2)]


@pytest.fixture
def eager(monkeypatch):
    """Use symmetries and threads on the smallest lifts too."""
    monkeypatch.setattr(completion, "PAIRS_FOR_SYMMETRY", 1)
    monkeypatch.setattr(lift, "PAIRS_FOR_THREADS", 200)
    monkeypatch.setattr(lift, "SEARCHES_FOR_THREADS", 50)


@pytest.mark.parametrize(("n", "size"), [(10, 2465), (12, 9285), (14, 33269)])
def test_the_primitive_partition_identities_are_as_many_as_4ti2_finds(n, size):
    assert len(tp.graver_basis([range(1, n + 1)])) == size


@pytest.mark.parametrize(("shape", "size"), [((3, 3, 3), 795), ((3, 3, 4), 19722)])
def test_three_way_tables_have_the_known_graver_bases_in_any_column_order(shape, size):
    matrix = tp.table_model(shape, THREE_WAY).design.to_dense()
    order = np.random.default_rng(0).permutation(matrix.shape[1])
    basis = tp.graver_basis(matrix).to_array()
    assert len(basis) == size
    assert both_signs(tp.graver_basis(matrix[:, order])) == both_signs(basis[:, order])


def test_the_graver_basis_of_a_two_way_table_is_its_cycles(eager):
    cycles = {k: comb(4, k) * comb(5, k) * factorial(k) * factorial(k - 1) // 2 for k in (2, 3, 4)}
    assert tp.graver_basis(tp.table_model((4, 5)), threads=3).degrees == cycles


def test_semi_magic_squares_are_sums_of_permutation_matrices(eager):
    matrices = [np.eye(5, dtype=int)[list(order)].ravel() for order in permutations(range(5))]
    assert as_set(tp.hilbert_basis(magic_squares(5, diagonals=False), threads=2)) == as_set(matrices)


@pytest.mark.parametrize(("side", "size"), [(3, 5), (4, 20), (5, 4828)])
def test_magic_squares_have_the_known_hilbert_bases(side, size, eager):
    assert len(tp.hilbert_basis(magic_squares(side), threads=2)) == size


def test_a_symmetry_is_not_used_if_it_moves_the_bounds(eager):
    model, upper = tp.table_model((3, 3, 3), THREE_WAY), np.random.default_rng(1).choice([1, 1, 2], 27)
    whole = np.array(list(both_signs(tp.graver_basis(model))))
    bounded = tp.graver_basis(model, lower=-1, upper=upper)
    assert both_signs(bounded) == both_signs(whole[((whole >= -1) & (whole <= upper)).all(axis=1)])


@pytest.mark.fourti2
@pytest.mark.parametrize("seed", range(4))
def test_a_symmetry_of_the_span_is_not_used_if_it_moves_the_lattice(seed, eager):
    lattice = tp.Lattice(np.random.default_rng(seed).integers(-2, 3, (4, 4)))
    for basis in tp.graver_basis, tp.hilbert_basis:
        assert basis(lattice, "native").moves == basis(lattice, "4ti2").moves


@pytest.mark.fourti2
@pytest.mark.parametrize("seed", range(24))
def test_random_systems_agree_with_4ti2(seed):
    rng = np.random.default_rng(seed)
    rows, width, largest = [(1, 4, 90), (1, 6, 12), (2, 5, 9), (2, 7, 3), (4, 9, 1), (3, 6, 3)][seed % 6]
    matrix, signs = rng.integers(-largest, largest + 1, (rows, width)), rng.choice([1, 1, -1, 2, 2, 0], width)
    for basis in tp.graver_basis, tp.hilbert_basis:
        assert basis(matrix, "native").moves == basis(matrix, "4ti2").moves
    rhs, upper = rng.integers(-9, 10, rows), rng.choice([None, None, 20], width)
    ours, theirs = (tp.integer_solutions(matrix, rhs, each, signs=signs, upper=upper) for each in ("native", "4ti2"))
    for part in "minimal", "homogeneous", "free":
        assert getattr(ours, part).tolist() == getattr(theirs, part).tolist()


def test_entries_may_outgrow_the_narrow_type_within_a_lift():
    lattice = tp.Lattice([[1, 16001, 1], [0, 0, 5]])
    assert as_set(tp.hilbert_basis(lattice)) == {(0, 0, 5), *((k, 16001 * k, k % 5) for k in (1, 5))}


def test_large_entries_are_exact():
    basis = tp.graver_basis([[70001, -1, 0], [0, 70001, -1]], "native")
    assert basis.to_array().tolist() == [[1, 70001, 4900140001]]


@pytest.mark.parametrize("scale", [2**14 // 7, 2**31 + 11, 2**50])
def test_scaling_a_column_of_a_lattice_scales_its_graver_basis(scale):
    generators, scales = np.array([[2, -1, 0, 5], [3, 0, -1, -4], [1, 1, 3, 0]]), np.array([1, scale, 1, scale])
    plain = tp.graver_basis(tp.Lattice(generators)).to_array()
    assert both_signs(tp.graver_basis(tp.Lattice(generators * scales), "native")) == both_signs(plain * scales)


def test_numbers_past_the_native_range_are_refused():
    with pytest.raises(tp.Unsupported, match="below 2\\^60"):
        tp.graver_basis([[1, 2**70]], "native")


@pytest.mark.fourti2
def test_numbers_past_the_native_range_go_to_4ti2():
    basis = tp.graver_basis([[1, 2**70]])
    assert (basis.backend, basis.to_array().tolist()) == ("4ti2", [[2**70, -1]])
