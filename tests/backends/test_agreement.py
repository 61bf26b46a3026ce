"""Every backend gives the published counts, and the same canonical basis."""

from fractions import Fraction

import numpy as np
import pytest

import toricperm as tp
from tests import oracle
from tests.backend_marks import EVERY, EXTERNAL, FOURTI2, MACAULAY2
from toricperm_backends import selection
from toricperm_backends.budget import Budget

# Computed with 4ti2. Those of L, and of bi-L 4, are also in Csiszár's thesis.
DEGREES = {
    ("L", 3): {},
    ("S", 3): {3: 1},
    ("bi-L", 3): {},
    ("bi-S", 3): {3: 1},
    ("birkhoff", 3): {3: 1},
    ("inversion", 3): {2: 2},
    ("L", 4): {2: 6},
    ("S", 4): {2: 6, 3: 64, 4: 93},
    ("bi-L", 4): {2: 10, 4: 8},
    ("bi-S", 4): {2: 10, 3: 104, 4: 33},
    ("birkhoff", 4): {2: 18, 3: 160},
    ("inversion", 4): {2: 81},
    ("L", 5): {2: 270},
}


def check_counts(name, n, backend):
    basis = tp.model(name, n).markov_basis(backend)
    assert (basis.degrees, basis.complete, basis.minimal) == (DEGREES[name, n], True, True)
    assert not (oracle.ranking_matrix(name, n) @ basis.to_array().T).any()
    if backend != "auto":
        assert basis.backend == backend
        assert basis.moves == tp.model(name, n).markov_basis("native").moves


@pytest.mark.parametrize(("name", "n"), DEGREES)
@pytest.mark.parametrize("backend", ["auto", "native", FOURTI2, MACAULAY2])
def test_ranking_models_have_the_known_counts(backend, name, n):
    check_counts(name, n, backend)


@pytest.mark.parametrize("name", ["L", "bi-L"])
def test_sympy_finds_the_known_counts(name):
    check_counts(name, 4, "sympy")


def up_to_sign(moves):
    return sorted(max(move, [-entry for entry in move]) for move in moves)


@pytest.mark.parametrize(
    ("matrix", "expected"),
    [
        pytest.param([[1, 0], [1, 1]], [], id="trivial kernel"),
        pytest.param([[1, -1]], [[1, 1]], id="no grading"),
        pytest.param([[0, 2, 2], [0, -4, -4]], [[1, 0, 0], [0, 1, -1]], id="zero and repeated columns"),
        pytest.param([[3, 4, 5]], [[3, -1, -1], [1, -2, 1], [2, 1, -2]], id="monomial curve"),
    ],
)
@pytest.mark.parametrize("backend", EVERY)
def test_unusual_matrices_are_ordinary_input(backend, matrix, expected):
    assert up_to_sign(tp.markov_basis(matrix, backend).to_array().tolist()) == up_to_sign(expected)


@pytest.mark.parametrize("backend", ["native", FOURTI2, MACAULAY2])
def test_a_matrix_without_rows_has_a_move_for_each_column(backend):
    basis = tp.markov_basis(np.zeros((0, 2), int), backend)
    assert up_to_sign(basis.to_array().tolist()) == [[0, 1], [1, 0]]


@pytest.mark.parametrize("backend", [FOURTI2, MACAULAY2])
def test_a_wide_matrix_has_its_kernel_found_in_a_child(backend):
    matrix = np.column_stack([np.eye(160, dtype=int), np.eye(160, dtype=int)[0]])
    assert up_to_sign(tp.markov_basis(matrix, backend).to_array().tolist()) == [[1, *[0] * 159, -1]]


@pytest.mark.parametrize("backend", ["auto", FOURTI2, "sympy"])
def test_integers_beyond_64_bits_are_exact(backend):
    big = 10**12 + 1
    basis = tp.markov_basis([[big, -1, 0], [0, big, -1]], backend)
    assert up_to_sign(basis.to_array().tolist()) == [[1, big, big**2]]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("backend", [FOURTI2, MACAULAY2])
def test_moves_connect_the_fibres_of_a_random_matrix(backend, seed):
    matrix = np.vstack([np.ones(6, int), np.random.default_rng(seed).integers(-2, 3, (2, 6))])
    moves = tp.markov_basis(matrix, backend).to_array()
    assert all(oracle.connects(moves, fibre) for degree in (2, 4, 6) for fibre in oracle.fibres(matrix, degree))


@pytest.mark.parametrize("backend", EXTERNAL)
def test_groebner_bases_agree_on_a_matrix_without_a_grading(backend):
    matrix, weights = [[1, -2, 3, 0, 1], [0, 1, -1, 0, 2]], [0, 2, 0, 1, 0]
    found, native = (tp.ToricIdeal(matrix, name).groebner_basis(weights) for name in (backend, "native"))
    assert (found.backend, found.moves) == (backend, native.moves)


@pytest.mark.parametrize("backend", EXTERNAL)
def test_groebner_bases_agree_where_many_terms_tie(backend):
    model = tp.table_model((2, 2, 2))
    found, native = (model.ideal(name).groebner_basis() for name in (backend, "native"))
    assert found.moves == native.moves


@pytest.mark.parametrize("backend", [MACAULAY2, "sympy"])
def test_elimination_finds_a_parabola(backend):
    x_is_2t = {(0, 1, 0): Fraction(1), (1, 0, 0): Fraction(-2)}
    y_is_t2_over_3 = {(0, 0, 1): Fraction(1), (2, 0, 0): Fraction(-1, 3)}
    found, used = selection.eliminate([x_is_2t, {}, y_is_t2_over_3], 3, 1, Budget(), backend)
    assert (found, used.name) == ([{(2, 0): 1, (0, 1): -12}], backend)
