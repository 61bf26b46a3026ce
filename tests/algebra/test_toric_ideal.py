import numpy as np
import pytest
import sympy

import toricperm as tp
from tests import oracle
from tests.backend_marks import FOURTI2, MACAULAY2

CUBIC = [[1, 1, 1, 1], [0, 1, 2, 3]]
CURVE = [[1, 1, 1, 1, 1], [0, 1, 3, 4, 7]]
# Computed with Macaulay2.
DIMENSION_AND_DEGREE = dict(
    zip(oracle.MODELS, [(18, 64), (12, 808), (15, 256), (11, 632), (10, 352), (7, 180)], strict=True)
)


@pytest.mark.parametrize("name", oracle.MODELS)
def test_dimension_and_degree_for_four_items(name):
    ideal = tp.model(name, 4).ideal()
    assert (ideal.dimension, ideal.degree) == DIMENSION_AND_DEGREE[name]
    series = ideal.hilbert_series()
    assert (len(series.denominator), sum(c for _, c in series.numerator)) == DIMENSION_AND_DEGREE[name]


@pytest.mark.parametrize(("order", "variables"), [("grevlex", None), ("grlex", None), ("lex", [3, 0, 4, 1, 2])])
@pytest.mark.parametrize("backend", ["native", FOURTI2, MACAULAY2])
def test_the_groebner_basis_is_sympys(backend, order, variables):
    ideal = tp.ToricIdeal(CURVE, backend)
    symbols = [ideal.variables[column] for column in variables or range(5)]
    expected = sympy.groebner(ideal.generators.to_sympy(), *symbols, order=order)
    assert set(ideal.groebner_basis(order, variables).to_sympy()) == set(expected.exprs)


def test_the_normal_form_is_the_cheapest_point_of_the_fibre():
    ideal, cost = tp.ToricIdeal(CURVE), [5, 0, 7, 1, 30]
    for fibre in oracle.fibres(CURVE, 4):
        least = ideal.normal_form(fibre[0], cost, variables=[4, 2, 0, 1, 3])
        assert tuple(least) in fibre
        assert least @ cost == min(np.array(fibre) @ cost)


def test_the_normal_form_of_a_polynomial_is_sympys_remainder():
    ideal = tp.ToricIdeal(CUBIC)
    a, b, c, d = ideal.variables
    polynomial = 3 * b**4 - b * c * d / 2 + c**2 + 7
    basis = sympy.groebner([a * c - b**2, b * d - c**2, a * d - b * c], a, b, c, d, order="lex", domain="QQ")
    assert ideal.normal_form(polynomial, "lex") == basis.reduce(polynomial)[1]
    assert ideal.normal_form(ideal.generators[0]) == 0


def test_membership_needs_no_basis():
    ideal = tp.ToricIdeal(CUBIC)
    a, b, c, d = ideal.variables
    assert (a + 2) * (b**2 - a * c) + d * (a * d - b * c) in ideal
    assert b**2 - 2 * a * c not in ideal
    assert [2, -3, 0, 1] in ideal
    assert tp.Binomial.from_move([1, -1, 0, 0]) not in ideal
    assert 0 in ideal
    assert 1 not in ideal
    assert "not computed" in repr(ideal)


def test_the_twisted_cubic_has_its_textbook_series():
    series, t = tp.ToricIdeal(CUBIC).hilbert_series(), sympy.Symbol("t")
    assert repr(series) == "(1 + 2*t) / (1 - t)^2"
    assert series.to_sympy() == (1 + 2 * t) / (1 - t) ** 2


@pytest.mark.parametrize("seed", range(6))
def test_the_hilbert_function_counts_fibres(seed):
    matrix = np.vstack([np.ones(6, int), np.random.default_rng(seed).integers(0, 4, (2, 6))])
    counted = [1] + [len(oracle.fibres(matrix, degree)) for degree in range(1, 7)]
    assert tp.ToricIdeal(matrix).hilbert_series().coefficients(7) == counted


def test_a_numerical_semigroup_has_a_weighted_series():
    ideal = tp.ToricIdeal([[3, 5, 7]])
    assert ideal.hilbert_series().coefficients(9) == [1, 0, 0, 1, 0, 1, 1, 1, 1]
    assert (ideal.dimension, ideal.degree) == (1, 7)


def test_a_hyperbola_has_a_degree_but_no_series():
    ideal = tp.ToricIdeal([[1, -1]])
    assert (ideal.dimension, ideal.degree) == (1, 2)
    with pytest.raises(tp.InputError, match="positive grading"):
        ideal.hilbert_series()


def test_the_zero_ideal_is_the_whole_space():
    ideal = tp.model("L", 3).ideal()
    assert (ideal.degree, len(ideal.groebner_basis()), repr(ideal.hilbert_series())) == (1, 0, "(1) / (1 - t)^6")


@pytest.mark.fourti2
def test_the_graver_basis_of_a_table_is_its_cycles():
    assert tp.table_model((3, 3)).ideal().graver_basis().degrees == {2: 9, 3: 6}


@pytest.mark.parametrize(
    ("ask", "cause"),
    [
        (lambda ideal: ideal.groebner_basis("revlex"), "no term order"),
        (lambda ideal: ideal.groebner_basis("lex", ties="4ti2"), "ties must be"),
        (lambda ideal: ideal.groebner_basis([1, 1]), "4 columns"),
        (lambda ideal: ideal.groebner_basis(variables=[1, 2, 3, 4]), "from 0 to 3"),
        (lambda ideal: sympy.Symbol("y") in ideal, "y is not one of"),
        (lambda ideal: 1 / ideal.variables[0] in ideal, "not a polynomial"),
        (lambda ideal: ideal.normal_form([1, -1, 0, 0]), "negative exponent"),
    ],
)
def test_a_bad_question_is_named(ask, cause):
    with pytest.raises(tp.InputError, match=cause):
        ask(tp.ToricIdeal(CUBIC))
