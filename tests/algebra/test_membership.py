from fractions import Fraction
from itertools import combinations, product
from math import prod

import numpy as np
import pytest
import sympy

from toricperm import InputError, model
from toricperm.algebra.closedness import closedness, facet_matrix, maximal_representation
from toricperm.algebra.membership import is_feasible, locate
from toricperm.algebra.polyhedra import cones
from toricperm.algebra.probabilities import product_is_one
from toricperm_backends.linalg.row_space import RowSpace

INDEPENDENCE = [[1, 1, 0, 0], [0, 0, 1, 1], [1, 0, 1, 0], [0, 1, 0, 1]]
# The same positive distributions, but no parameter can empty the first row or column.
CORNERED = [[0, 0, 1, 1], [0, 1, 0, 1]]
HARDY_WEINBERG = [[2, 1, 0], [0, 1, 2]]


def rebuilt(found, matrix):
    return [found.constant * prod(map(pow, found.parameters, column)) for column in np.array(matrix).T.tolist()]


def random_matrix(seed, width=6):
    return np.random.default_rng(seed).integers(0, 3, (2 + seed % 2, width))


def faces_by_brute_force(matrix):
    functionals = np.array(list(product(range(-8, 9), repeat=len(matrix)))) @ matrix
    return set(map(tuple, (functionals == functionals.min(axis=1, keepdims=True)).tolist()))


def test_the_feasible_sets_of_independence_are_the_rectangles():
    subsets = [s for size in range(1, 5) for s in combinations((1, 2, 3, 4), size)]
    rectangles = [(1,), (2,), (3,), (4,), (1, 2), (1, 3), (2, 4), (3, 4), (1, 2, 3, 4)]
    assert [s for s in subsets if is_feasible(INDEPENDENCE, s)] == rectangles


def test_outcomes_of_a_model_go_by_name():
    assert is_feasible(model("L", 4), ["1234", (1, 2, 4, 3)])
    assert not is_feasible(model("L", 4), ["1234", "2143"])
    assert locate(model("L", 4), {"1234": 1, (2, 1, 4, 3): "1/3"}).status == "outside"
    with pytest.raises(InputError, match=r"1235.* is not one of the outcomes"):
        is_feasible(model("L", 4), ["1235"])


def test_one_distribution_is_in_one_model_and_at_the_edge_of_another():
    p = [0, 0, Fraction(1, 3), Fraction(2, 3)]
    assert rebuilt(locate(INDEPENDENCE, p), INDEPENDENCE) == p
    limit = locate(CORNERED, p)
    assert (limit.status, limit.forced, limit.parameters) == ("closure", 1, None)
    assert limit.exposing.tolist() == [1, 1, 0, 0]


def test_rational_input_is_exact_and_floats_have_a_tolerance():
    p = [3, 6, 5, 10 + Fraction(1, 10**40)]
    found = locate(INDEPENDENCE, p)
    assert found.status == "outside"
    assert found.binomial.evaluate(p) != 0
    rounded = locate(INDEPENDENCE, [0.3, 0.6, 0.5, 1.0])
    assert (rounded.status, rounded.exact) == ("model", False)
    assert rebuilt(rounded, INDEPENDENCE) == pytest.approx([3 / 24, 6 / 24, 5 / 24, 10 / 24])
    assert locate(INDEPENDENCE, [0.3, 0.6, 0.5, 1.00001]).status == "outside"


def test_parameters_may_be_radicals():
    found = locate(HARDY_WEINBERG, [1, 2, 4])
    assert [sympy.simplify(p) for p in rebuilt(found, HARDY_WEINBERG)] == [sympy.Rational(k, 7) for k in (1, 2, 4)]


def test_the_normalising_constant_counts_as_a_row():
    """Read to the letter, X_M for M = (1 2) has x1^2 = x2, which (1/2, 1/2) in F(M) violates."""
    assert locate([[1, 2]], [1, 1]).status == "model"


def test_huge_exponents_are_never_taken():
    assert locate([[0, 1, 10**18]], [1, 2, 3]).status == "outside"
    assert product_is_one([Fraction(4, 9), Fraction(27, 8)], [3 * 10**18, 2 * 10**18])


@pytest.mark.parametrize("by_floats", [True, False])
@pytest.mark.parametrize("seed", range(4))
def test_a_uniform_distribution_is_a_limit_exactly_on_a_face(seed, by_floats, monkeypatch):
    if not by_floats:
        monkeypatch.setattr(cones, "escaping_move", lambda *_: None)
        monkeypatch.setattr(cones, "exposing_vector", lambda *_: None)
    matrix = random_matrix(seed)
    faces = faces_by_brute_force(matrix)
    for support in list(product((False, True), repeat=6))[1:]:
        found = locate(matrix, np.array(support, int))
        assert (found.status != "outside") == (support in faces)
        if found.status == "outside":
            move = found.binomial.to_array()
            assert not (matrix @ move).any() and not move.sum() and found.binomial.evaluate(found.probabilities)
        elif found.status == "closure":
            assert (np.sign(found.exposing) == ~np.array(support)).all()
        else:
            assert all(
                sympy.simplify(a - b) == 0 for a, b in zip(rebuilt(found, matrix), found.probabilities, strict=True)
            )


@pytest.mark.parametrize("chains", [0, 4])
@pytest.mark.parametrize("seed", range(12))
def test_a_model_is_closed_exactly_if_each_face_is_feasible(seed, chains, monkeypatch):
    monkeypatch.setattr("toricperm.algebra.closedness._CHAINS_OF_FACES", chains)
    matrix = random_matrix(seed, 2 + seed % 5)
    found = closedness(matrix)
    assert found.is_closed == all(is_feasible(matrix, np.flatnonzero(f) + 1) for f in faces_by_brute_force(matrix))
    assert found.is_closed or found.witness.status == "closure"
    assert closedness(facet_matrix(matrix)) and closedness(maximal_representation(matrix))


@pytest.mark.parametrize("seed", range(12))
def test_m_max_is_the_hilbert_basis_that_brute_force_finds(seed):
    matrix = np.random.default_rng(seed).integers(0, 3, (1 + seed % 2, 4 + seed % 3 // 2))
    rows = maximal_representation(matrix)
    normals = np.array([v.T.tolist()[0] for v in sympy.Matrix([*matrix.tolist(), [1] * len(matrix.T)]).nullspace()])
    box = np.array(list(product(range(max(rows.max(), 4) + 2), repeat=len(matrix.T))))[1:]
    inside = box[(abs(box @ normals.T.astype(float)) < 1e-9).all(axis=1)]
    irreducible = [v.tolist() for v in inside if (inside <= v).all(axis=1).sum() == 1]
    assert sorted(rows.tolist()) == sorted(irreducible)


def test_m_max_restores_the_four_margins_of_independence():
    assert sorted(maximal_representation(CORNERED).tolist()) == sorted(INDEPENDENCE)


def test_the_linear_ordering_polytope_of_five_items_has_forty_facets():
    assert len(facet_matrix(model("inversion", 5))) == 40


def test_row_spaces_with_huge_entries_intersect_exactly():
    shared = [10**30, 1, 3, 7]
    first, second = (RowSpace.of(np.array([shared, other], object)) for other in ([1, 0, 0, 0], [0, 0, 1, 10**25]))
    assert first.intersection(second) == RowSpace.of(np.array([shared], object))


@pytest.mark.parametrize(
    ("matrix", "p", "cause"),
    [
        (INDEPENDENCE, [1, 2, 3], "3 entries"),
        (INDEPENDENCE, [1, 2, 3, -1], "negative"),
        (INDEPENDENCE, [0, 0, 0, 0], "positive probability"),
        (INDEPENDENCE, [1, 2, 3, float("nan")], "not a probability"),
        ([[1, -1]], [1, 1], "negative entries"),
    ],
)
def test_bad_input_is_named(matrix, p, cause):
    with pytest.raises(InputError, match=cause):
        locate(matrix, p)
