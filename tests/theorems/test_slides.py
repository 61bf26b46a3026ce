from dataclasses import replace

import pytest

from tests.poset_oracle import SLIDES
from toricperm import ConjunctiveNetwork, Poset
from toricperm.theorems import slides
from toricperm_backends.budget import Budget

NETWORK = ConjunctiveNetwork(Poset(SLIDES, [1, 2, 3, 4]))


@pytest.mark.parametrize(
    "statement",
    [
        pytest.param(s, id=s.name, marks=[pytest.mark.macaulay2] if "elimination" in s.name else [])
        for s in slides.STATEMENTS
    ],
)
def test_every_statement_of_the_slides_holds(statement):
    assert [statement.check(n, Budget()).holds for n in statement.sizes] == [True]


def test_the_chain_has_another_ideal_when_indexed_as_printed():
    assert slides.markov_chain("XYZ", Budget()).holds is False


def test_another_poset_has_other_probabilities():
    assert slides.four_events(Poset([(1, 3), (2, 3), (1, 4)], [1, 2, 3, 4])).holds is False


def test_a_lattice_represents_no_other_poset():
    vee = Poset([("a", "b"), ("a", "c")])
    assert not slides.represents(vee.ideal_lattice(), vee.dual())
    assert not slides.represents(Poset([pair for x in "abc" for pair in ((0, x), (x, 1))]), Poset([], "abc"))


def test_swapped_probabilities_do_not_become_monomials():
    p = NETWORK.parametrisation()
    first, second = list(p)[:2]
    assert not slides.makes_monomials(NETWORK, p | {first: p[second], second: p[first]})


def test_hibis_basis_fails_with_a_binomial_dropped_or_turned():
    first, *others = NETWORK.hibi_basis()
    assert not slides.is_reduced_toric_basis(NETWORK, others)
    assert not slides.is_reduced_toric_basis(NETWORK, [-first, *others])


def test_the_basis_in_p_fails_with_a_quadric_dropped_or_nudged():
    basis = NETWORK.groebner_basis()
    *kept, last = basis.polynomials
    assert not slides.has_stated_form(NETWORK, replace(basis, polynomials=tuple(kept)))
    assert not slides.has_stated_form(NETWORK, replace(basis, polynomials=(*kept, last | {(0,) * 8: 1})))


@pytest.mark.macaulay2
def test_the_basis_as_printed_is_not_the_reduced_one():
    assert not slides.is_eliminated_basis(NETWORK, NETWORK.groebner_basis(reduced=False), Budget())
